"""One fitted network, with all that is known of it."""

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from evonet.calibration.held_out import HeldOut
from evonet.calibration.spread import Spread
from evonet.core.network import Network
from evonet.evolve.config import Outcome
from evonet.evolve.problem import Problem


def _no_rows() -> np.ndarray:
    return np.empty(0, np.intp)


@dataclass(frozen=True, eq=False)
class Fit:
    network: Network
    topology: str
    outcome: Outcome
    spreads: list[Spread] = field(default_factory=list)  # one for each target; classes have none
    temperature: float = 1.0
    least_probability: float = 0.0
    suspects: np.ndarray = field(default_factory=_no_rows)  # whose targets look like gross errors
    outliers: np.ndarray = field(default_factory=_no_rows)  # those that the fit left out
    skills: np.ndarray = field(default_factory=_no_rows)  # as R², on held-out rows
    seed: int | None = None  # of an ensemble's member

    @property
    def interrupted(self) -> bool:
        return self.outcome.stop_reason == "interrupt"

    def outputs(self, X: np.ndarray) -> np.ndarray:
        """One column for each target, or for each class's probability."""
        return self.finished(self.network.predict(X))

    def finished(self, outputs: np.ndarray) -> np.ndarray:
        """A classifier's outputs become probabilities, none of which is near zero."""
        if self.spreads:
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

    def log_error(self, problem: Problem) -> float:
        """The logarithm of the RMSE or the log-loss to expect on new rows. Less is better.

        The error of a target on a log scale is that of a typical row, in the user's units.
        """
        _, actual, sample_weight = problem.rows.take(self.held.rows)
        network, shares = self.fit.network, sample_weight / sample_weight.sum()
        if problem.classes is not None:
            loss = -shares @ np.log((self.outputs * each_class(actual)).sum(axis=1))
            return float(np.log(loss + self.held.optimism + 1e-15)) / 2
        residuals = network.targets.apply(self.outputs) - network.targets.apply(actual)
        logs = np.log(shares @ np.square(residuals) + 1e-15) / 2 + np.log(network.targets.scale)
        for target in network.targets.transforms:
            logs[target] += shares @ np.log(actual[:, target])
        return float(logs.mean()) + self.held.optimism


def each_class(chances: np.ndarray) -> np.ndarray:
    """With a column for each class, where one column stood for two classes."""
    return np.hstack([1 - chances, chances]) if chances.shape[1] == 1 else chances
