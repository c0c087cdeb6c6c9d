"""A planned experiment, judged by the analysis of variance.

Each of its runs may be the only witness of some term, so a fit without a fifth of them says little.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import fdtrc

from evonet.core.rows import count_levels, row_hashes
from evonet.core.scaling import standard_scores
from evonet.core.terms import (
    BALANCED,
    MOST_PLANNED_LEVELS,
    MOST_PLANNED_RUNS,
    estimable,
    quadratic_terms,
    term_values,
)
from evonet.inspection.baselines import LINEAR, OURS, QUADRATIC
from evonet.model import Model
from evonet.tables.design import Design

_MOST_FEATURES = 32
_SETTINGS_PER_TERM = 3  # with more, leaving runs out does little harm
_NUDGE = 1e-6


def is_planned(model: Model, features: np.ndarray) -> bool:
    """Whether each input has a few levels; and those are balanced, replicated, or a mixture's."""
    n_runs, n_features = features.shape
    if model.classes or n_runs > MOST_PLANNED_RUNS or n_features > _MOST_FEATURES:
        return False
    if not 1 < count_levels(features).max() <= min(MOST_PLANNED_LEVELS, n_runs - 1):
        return False
    table = standard_scores(features)
    others = model.owners[:, None] != model.owners
    balanced = np.abs(others * (table.T @ table)).max() < BALANCED * n_runs
    replicated = len(np.unique(row_hashes(features))) < n_runs
    numbers = table[:, (np.bincount(model.owners)[model.owners] == 1) & table.any(axis=0)]
    tied = len(estimable(numbers, [(j,) for j in range(numbers.shape[1])])) < numbers.shape[1]
    return bool(balanced or replicated or (tied and n_runs > n_features))


class PureError(NamedTuple):
    """The scatter of runs that have the same settings, in the same block."""

    squares: float
    freedom: int

    @property
    def deviation(self) -> float:
        return float(np.sqrt(self.squares / self.freedom)) if self.freedom else np.nan


@dataclass(frozen=True, eq=False)
class Runs:
    model: Model
    features: np.ndarray
    targets: np.ndarray  # a column each
    blocks: np.ndarray  # a number for each run's, from 0
    order: np.ndarray | None  # in which they were made, if a column gives it

    @classmethod
    def of(cls, model: Model, X: pd.DataFrame, y: np.ndarray, design: Design) -> Runs | None:
        if design.forward or len(X) > MOST_PLANNED_RUNS:
            return None
        if not is_planned(model, features := np.asarray(model.features(X))):
            return None
        groups = np.zeros(len(y)) if design.groups is None else design.groups
        targets, blocks = y.reshape(len(y), -1).astype(np.float64), pd.factorize(groups)[0]
        return cls(model, features, targets, blocks, design.run_order)

    @cached_property
    def are_few(self) -> bool:
        """Whether they are too few to leave some out, and yet enough to judge the formula by."""
        n_settings, networks = len(np.unique(row_hashes(self.features))), self.model.networks
        if len(networks) > 1 or n_settings >= _SETTINGS_PER_TERM * (len(self._terms) + 1):
            return False
        short = networks[0].structure.n_weights <= self.targets.size
        return short and min(map(self.freedom, self._slopes)) > 0

    @cached_property
    def block_columns(self) -> np.ndarray:
        return np.eye(self.blocks.max() + 1)[self.blocks]

    def freedom(self, columns: np.ndarray) -> int:
        """The degrees of freedom that a fit of these columns, and of the blocks, leaves."""
        return len(columns) - self._basis(columns).shape[1]

    def fitted(self, target: int) -> np.ndarray:
        """The formula's predictions, and each block's offset."""
        outputs = pd.Series(self.model.outputs(self.features)[:, target])
        offsets = (self.targets[:, target] - outputs).groupby(self.blocks).transform("mean")
        return (outputs + offsets * self.blocks.any()).to_numpy()

    def pure_error(self, target: int) -> PureError:
        cells = pd.Series(self.targets[:, target]).groupby([row_hashes(self.features), self.blocks])
        squares = np.square(self.targets[:, target] - cells.transform("mean")).sum()
        return PureError(float(squares), len(self.targets) - cells.ngroups)

    def fits(self, target: int) -> pd.DataFrame:
        """The formula, beside least squares on a line and, if it can be estimated, a quadratic."""
        rows, y = {OURS: self._fit(target, self.fitted(target), self._slopes[target])}, self.targets
        lines = [term for term in self._terms if len(term) == 1]
        for name, terms in (QUADRATIC, self._terms), (LINEAR, lines):
            if estimable(self._table, terms) == terms:
                basis = self._basis(columns := term_values(self._table, terms))
                rows[name] = self._fit(target, basis @ (y[:, target] @ basis), columns)
        return pd.DataFrame.from_dict(rows, "index")

    def _fit(self, target: int, fitted: np.ndarray, columns: np.ndarray) -> dict[str, float]:
        """Predicted R² comes from each run's residual in a fit of the same terms without it."""
        y, pure, spare = self.targets[:, target], self.pure_error(target), self.freedom(columns)
        total = np.square(y - pd.Series(y).groupby(self.blocks).transform("mean")).sum() or np.nan
        left = 1 - np.square(self._basis(columns)).sum(axis=1)
        squares, lacking = np.square(y - fitted).sum(), spare - pure.freedom
        press = np.square((y - fitted) / np.where(left > 1e-3, left, np.nan)).sum()
        variance, chance = squares / spare if spare else np.nan, np.nan
        if lacking > 0 and pure.squares > 1e-24 * (y @ y):
            ratio = max(squares - pure.squares, 0) / lacking / pure.deviation**2
            chance = fdtrc(lacking, pure.freedom, ratio)
        return {
            "terms": self.freedom(columns[:, :0]) - spare + 1,
            "R2": np.maximum(1 - squares / total, 0),
            "adjusted R2": np.maximum(1 - variance / total * self.freedom(columns[:, :0]), 0),
            "predicted R2": 1 - press / total,
            "residual SD": variance**0.5,
            "lack of fit, p": chance,
        }

    def _basis(self, columns: np.ndarray) -> np.ndarray:
        """Orthonormal; of the blocks too."""
        both = np.hstack([self.block_columns, columns])
        axes, sizes, _ = np.linalg.svd(both / (np.linalg.norm(both, axis=0) + 1e-300), False)
        return axes[:, sizes > 1e-6]

    @cached_property
    def _slopes(self) -> np.ndarray:
        """Of the predictions: (targets, runs, weights). For a polynomial, these are its terms."""
        network = self.model.networks[0]

        def moved(change: np.ndarray) -> np.ndarray:
            return replace(network, weights=network.weights + change).predict(self.features)

        nudges = _NUDGE * np.eye(network.structure.n_weights)
        return np.stack([(moved(way) - moved(-way)).T for way in nudges], axis=-1)

    @cached_property
    def _table(self) -> np.ndarray:
        return standard_scores(self.features)

    @cached_property
    def _terms(self) -> list[tuple[int, ...]]:
        return quadratic_terms(self._table)
