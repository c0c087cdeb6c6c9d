"""The graphs that a search starts from: the models that an engineer would try first."""

from collections.abc import Iterator
from itertools import chain, combinations_with_replacement, cycle

import numpy as np

from evonet.core.draft import Draft
from evonet.core.scaling import Log, Warp
from evonet.core.structure import BIAS, Structure
from evonet.evolve.problem import Problem

_SMALL_LAYER, _LAYER, _SOFT_LAYER, _BROAD_LAYER = 3, 10, 24, 32  # units
_ROWS_PER_UNIT, _ROWS_PER_SOFT_UNIT, _ROWS_PER_BROAD_UNIT = 15, 30, 10  # a short table gets fewer
_FEW_INPUTS, _MOST_DESIGNED_INPUTS = 3, 8  # for a quadratic, whose terms grow as their square
_WEIGHTS_PER_ROW, _FEW_WEIGHTS = 4, 1000  # past both, a layer is slow and learns only a line


def founders(problem: Problem, rng: np.random.Generator) -> Iterator[tuple[Structure, np.ndarray]]:
    """Without end, and within the problem's bounds."""
    plans = Plans(problem)
    first = [getattr(Plans, problem.first_founder)] if problem.first_founder else []
    for plan in chain(first, cycle(PLANS)):
        plans.draft = draft = Draft(len(problem.input_scaling.centre))
        if (sources := plan(plans)) is None:
            continue
        # A unit with no bias and one source is the cheapest way to reach the least size.
        shortfall = problem.bounds.sizes[0] - len(draft.kinds)
        padding = [plans.unit([int(rng.choice(plans.columns or [1]))]) for _ in range(shortfall)]
        for _ in range(problem.n_outputs):
            draft.add_output(dict.fromkeys([BIAS, *sources, *padding], 0.0))
            padding = []  # the first output alone gets these
        structure, planned = draft.finish()
        if problem.bounds.allow(structure):
            drawn = structure.initial_deviations * rng.standard_normal(structure.n_weights)
            yield structure, np.where(planned, planned, drawn)


class Plans:
    """Each plan adds its units to the draft and returns the outputs' sources, if it applies."""

    draft: Draft

    def __init__(self, problem: Problem) -> None:
        self.problem, scaling = problem, problem.input_scaling
        varies = np.ptp(problem.data.rows.inputs[:, : problem.n_inputs], axis=0) > 0
        self.columns: list[int] = (np.flatnonzero(varies) + 1).tolist()
        tamed = {
            int(scaling.columns[index]) + 1: index + 1
            for index, transform in scaling.transforms.items()
            if isinstance(transform, Log | Warp)
        }
        self.logs = [tamed.get(column, column) for column in self.columns]

    def constant(self) -> list[int]:
        return []

    def line(self) -> list[int]:
        return self.columns

    def line_in_logs(self) -> list[int] | None:
        return self.logs if self.logs != self.columns else None

    def power_law(self) -> list[int] | None:
        regression = self.problem.classes is None
        if not (regression and self.logs != self.columns and "exp" in self.problem.bounds.kinds):
            return None
        # It starts from a line through the logarithms, of a target that is shifted if it must be.
        inputs, scaled, sample_weight = self.problem.data.rows
        target = self.problem.target_scaling.undo(scaled)[:, 0]
        if target.min() <= 0:
            target = scaled[:, 0] - scaled[:, 0].min() + 1
        logs = inputs[:, np.subtract(self.logs, 1)]
        logs = logs - np.average(logs, axis=0, weights=sample_weight)
        powers = np.linalg.lstsq(
            logs * sample_weight[:, None] ** 0.5, np.log(target) * sample_weight**0.5, 0.01
        )
        return [self.draft.add_unit("exp", dict(zip(self.logs, powers[0].tolist(), strict=True)))]

    def quadratic(self) -> list[int] | None:
        """For a few inputs, or for as few rows as a designed experiment has."""
        n = len(self.columns)
        n_terms = (n + 1) * (n + 2) // 2
        designed = n <= _MOST_DESIGNED_INPUTS and n_terms < self.problem.n_rows < 3 * n_terms
        if "product" not in self.problem.bounds.kinds or not (n <= _FEW_INPUTS or designed):
            return None
        pairs = combinations_with_replacement(self.columns, 2)
        return self.columns + [self.draft.add_product(pair) for pair in pairs]

    def layer(self) -> list[int] | None:
        size = min(max(_LAYER, self.problem.n_outputs), 2 + self.problem.n_rows // _ROWS_PER_UNIT)
        return self._layer(size, self.logs)

    def broad_layer(self) -> list[int] | None:
        """Classes may have intricate borders, which are slow to build unit by unit."""
        size = min(self.problem.n_rows // _ROWS_PER_BROAD_UNIT, _BROAD_LAYER)
        if self.problem.classes is None or size <= _LAYER:
            return None
        return self._layer(size, self.logs)

    def soft_layer(self) -> list[int] | None:
        """For an ensemble. Its units do not level off, so it errs in other places than tanh."""
        size = min(2 + self.problem.n_rows // _ROWS_PER_SOFT_UNIT, _SOFT_LAYER)
        allowed = "softplus" in self.problem.bounds.kinds
        return self._layer(size, self.logs, "softplus" if allowed else None)

    def small_layer(self) -> list[int] | None:
        return self._layer(_SMALL_LAYER, self.columns)

    def unit(self, sources: list[int], kind: str | None = None) -> int:
        return self.draft.add_unit(
            kind or self.problem.bounds.kinds[0], dict.fromkeys(sources, 0.0)
        )

    def _layer(self, size: int, sources: list[int], kind: str | None = None) -> list[int] | None:
        size = min(size, self.problem.bounds.sizes[1])
        if not 0 < size * len(sources) <= max(_WEIGHTS_PER_ROW * self.problem.n_rows, _FEW_WEIGHTS):
            return None
        return [self.unit([BIAS, *sources], kind) for _ in range(size)]


# A population takes the first that apply.
PLANS = [
    Plans.layer,
    Plans.line,
    Plans.constant,
    Plans.power_law,
    Plans.broad_layer,
    Plans.quadratic,
    Plans.line_in_logs,
    Plans.constant,
    Plans.small_layer,
]
