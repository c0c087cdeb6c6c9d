"""One fitted network, with all that is known of it."""

from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np
from msgspec import Struct

from evonet.calibration.held_out import HeldOut
from evonet.calibration.intervals import ErrorModel
from evonet.core.network import Network
from evonet.core.rows import Rows, each_class
from evonet.evolve.config import Log, State


def _no_rows() -> np.ndarray:
    return np.empty(0, np.intp)


class Spread(Struct):
    """Of a network's weights around their fitted values, given its structure."""

    root: np.ndarray  # the S for which S·Sᵀ is their covariance
    freedom: float  # the degrees of freedom of the noise's estimate


class Formula(NamedTuple):
    """A network from the search's archive, for one target or for the classes."""

    network: Network
    error: float  # the RMSE or the log-loss to expect on new rows
    target: int = 0
    chosen: bool = False
    spread: Spread | None = None  # only the chosen one has it, unless it is very long

    @property
    def n_weights(self) -> int:
        return self.network.structure.n_weights


@dataclass(frozen=True, eq=False)
class Fit:
    network: Network
    topology: str
    log: Log
    state: State
    error_models: list[ErrorModel] = field(default_factory=list)  # by target; classes have none
    formulas: list[Formula] = field(default_factory=list)  # for each target, the shortest first
    temperature: float = 1.0
    least_probability: float = 0.0
    suspects: np.ndarray = field(default_factory=_no_rows)  # whose targets look like gross errors
    outliers: np.ndarray = field(default_factory=_no_rows)  # those of them that have had no say
    skills: np.ndarray = field(default_factory=_no_rows)  # as R², on held-out rows
    seed: int | None = None  # of an ensemble's member

    @property
    def classifies(self) -> bool:
        return not self.error_models

    @property
    def interrupted(self) -> bool:
        return self.log.stop_reason == "interrupt"

    def outputs(self, X: np.ndarray) -> np.ndarray:
        """One column for each target, or for each class's probability."""
        return self.finished(self.network.predict(X))

    def shorter_outputs(self, X: np.ndarray, most_weights: int) -> np.ndarray:
        """The same, from each target's best formula of at most this length; or its shortest."""
        best: dict[int, Formula] = {}
        for formula in self.formulas:
            fits = formula.n_weights <= most_weights
            if formula.target not in best or (fits and formula.error < best[formula.target].error):
                best[formula.target] = formula
        return self.finished(np.hstack([formula.network.predict(X) for formula in best.values()]))

    def with_formulas(self, chosen: Formula, others: list[Formula]) -> Fit:
        """Of the others and the present ones, those are kept that beat every shorter one."""
        kept, least = [], np.inf
        for formula in sorted(
            [*others, *self.formulas], key=lambda formula: (formula.n_weights, formula.error)
        ):
            if formula.error < least and formula.n_weights != chosen.n_weights:
                kept.append(formula._replace(chosen=False))
            least = min(least, formula.error)
        formulas = sorted(
            [*kept, chosen._replace(chosen=True)], key=lambda formula: formula.n_weights
        )
        return replace(self, network=chosen.network, formulas=formulas)

    def finished(self, outputs: np.ndarray) -> np.ndarray:
        """A classifier's outputs become probabilities, none of which is near zero."""
        if not self.classifies:
            return outputs
        outputs = np.maximum(each_class(outputs), self.least_probability)
        return outputs / outputs.sum(axis=1, keepdims=True)


class Tested(NamedTuple):
    """A fit, with its scores on held-out rows. Only the fitting needs those."""

    fit: Fit
    held: HeldOut

    @property
    def outputs(self) -> np.ndarray:
        return self.fit.finished(self.fit.network.outputs(self.held.scores))

    def error(self, rows: Rows) -> np.ndarray:
        """To expect on new rows: the RMSE of each target, or the classes' log-loss."""
        _, actual, sample_weight, _ = rows.take(self.held.rows)
        shares, outputs = sample_weight / sample_weight.sum(), self.outputs
        if self.fit.classifies:
            chances = (outputs * each_class(actual)).sum(axis=1, keepdims=True)
            return self.held.optimism - shares @ np.log(chances)
        unit = np.abs(outputs - actual).max(axis=0) + 1e-300  # so that no square overflows
        return (
            unit
            * np.sqrt(shares @ np.square((outputs - actual) / unit))
            * np.exp(self.held.optimism)
        )
