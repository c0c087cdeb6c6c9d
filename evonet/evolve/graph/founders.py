"""The graphs that a search starts from: the models that an engineer would try first."""

from collections.abc import Iterator
from itertools import chain, cycle, islice

import numpy as np

from evonet.core.draft import Draft
from evonet.core.likelihoods.base import Likelihood
from evonet.core.likelihoods.normal import spans_decades
from evonet.core.rows import row_hashes
from evonet.core.scaling import Log, LogLink, Warp
from evonet.core.structure import BIAS, Structure
from evonet.core.terms import MOST_PLANNED_RUNS, Term, estimable
from evonet.evolve.problem import Problem

_N_USUAL = 6
_SMALL_LAYER, _LAYER, _SOFT_LAYER, _BROAD_LAYER = 3, 10, 24, 32  # units
_ROWS_PER_UNIT, _ROWS_PER_SOFT_UNIT, _ROWS_PER_BROAD_UNIT = 15, 30, 10  # a short table gets fewer
_FEW_INPUTS = 3  # for a quadratic, whose terms grow as their square
_WEIGHTS_PER_ROW, _FEW_WEIGHTS = 4, 1000  # past both, a layer is slow and learns only a line

type Founder = tuple[Structure, np.ndarray, Likelihood]


def n_founders(problem: Problem) -> int:
    return _N_USUAL + len(_rivals(problem))


def founders(problem: Problem, rng: np.random.Generator) -> Iterator[Founder]:
    """Without end, and within the problem's bounds."""
    plans, first = Plans(problem), problem.likelihoods[0]

    def made(pairs: Iterator[tuple[str, Likelihood]]) -> Iterator[Founder]:
        return filter(None, (plans.founder(*pair, rng) for pair in pairs))

    names = chain(filter(None, [problem.first_founder]), cycle(PLANS))
    usual = made((name, first) for name in names)
    return chain(islice(usual, _N_USUAL), made(iter(_rivals(problem))), usual)


def _rivals(problem: Problem) -> list[tuple[str, Likelihood]]:
    """The founders under the other likelihoods. Where those may well win, they get more."""
    likely = problem.robust or spans_decades(problem.rows.targets)
    names = ["line_in_logs", "layer"] if likely else ["line_in_logs"]
    return [(name, rival) for rival in problem.likelihoods[1:] for name in names]


class Plans:
    """Each plan adds its units to the draft and returns the outputs' sources, if it applies."""

    draft: Draft
    likelihood: Likelihood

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

    def founder(
        self, plan: str, likelihood: Likelihood, rng: np.random.Generator
    ) -> Founder | None:
        problem, bounds = self.problem, self.problem.bounds
        self.draft, self.likelihood = Draft(len(problem.input_scaling.centre)), likelihood
        if (sources := getattr(self, plan)()) is None:
            return None
        # A unit with no bias and one source is the cheapest way to reach the least size.
        shortfall = bounds.sizes[0] - len(self.draft.kinds)
        padding = [self.unit([int(rng.choice(self.columns or [1]))]) for _ in range(shortfall)]
        targets = problem.data_under(likelihood).rows.targets
        means = np.median(targets, axis=0) * (problem.classes is None)
        for mean in means.tolist():
            links = dict.fromkeys([*sources, *padding], 0.0)
            # The first source is the bias; or a power law that has none, and is about 1.
            self.draft.add_output(links | {sources[0]: mean})
            padding = []  # the first output alone gets these
        structure, planned = self.draft.finish()
        drawn = structure.initial_deviations * rng.standard_normal(structure.n_weights)
        weights = np.where(planned, planned, drawn)
        return (structure, weights, likelihood) if bounds.allow(structure) else None

    def constant(self) -> list[int]:
        return [BIAS]

    def line(self) -> list[int]:
        return [BIAS, *self.columns]

    def line_in_logs(self) -> list[int] | None:
        """Under a logarithmic link, this is a power law."""
        usual = self.likelihood is self.problem.likelihoods[0]
        return None if usual and self.logs == self.columns else [BIAS, *self.logs]

    def power_law(self) -> list[int] | None:
        """It starts from a line through the logarithms, of a target that is shifted if need be."""
        scaling, problem = self.likelihood.scaling, self.problem
        applies = problem.classes is None and "exp" in problem.bounds.kinds
        if (
            not applies
            or self.logs == self.columns
            or isinstance(scaling.transforms.get(0), LogLink)
        ):
            return None
        inputs, scaled, sample_weight, _ = problem.data.rows
        target, roots = problem.rows.targets[:, 0], sample_weight**0.5
        if not (positive := target.min() > 0):
            target = scaled[:, 0] - scaled[:, 0].min() + 1
        logs = inputs[:, np.subtract(self.logs, 1)]
        logs = logs - np.average(logs, axis=0, weights=sample_weight)
        powers = np.linalg.lstsq(logs * roots[:, None], np.log(target) * roots, 0.01)[0]
        unit = self.draft.add_unit("exp", dict(zip(self.logs, powers.tolist(), strict=True)))
        return [unit] if positive and not scaling.centre.any() else [BIAS, unit]

    def quadratic(self) -> list[int] | None:
        """For a few inputs, or for as few rows as a designed experiment has."""
        problem, terms = self.problem, self.problem.surface_terms
        table = problem.data.rows.inputs[:MOST_PLANNED_RUNS]
        designed = len(terms) < 2 * len(np.unique(row_hashes(table))) < 6 * (len(terms) + 1)
        designed &= problem.n_rows <= MOST_PLANNED_RUNS
        few = len(self.columns) <= _FEW_INPUTS
        if "product" not in problem.bounds.kinds or not (terms and (few or designed)):
            return None
        return self._polynomial(estimable(table, terms))

    def cell_means(self) -> list[int] | None:
        """It fits each setting of a replicated factorial, and invents nothing between them."""
        applies = self.problem.cell_terms and "product" in self.problem.bounds.kinds
        return self._polynomial(self.problem.cell_terms) if applies else None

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
        return self._layer(size, self.logs, "softplus")

    def small_layer(self) -> list[int] | None:
        return self._layer(_SMALL_LAYER, self.columns)

    def unit(self, sources: list[int], kind: str = "tanh") -> int:
        """Of this kind if the bounds allow it, and otherwise of their first."""
        kinds = self.problem.bounds.kinds
        return self.draft.add_unit(kind if kind in kinds else kinds[0], dict.fromkeys(sources, 0.0))

    def _polynomial(self, terms: list[Term]) -> list[int]:
        nodes = [[j + 1 for j in term] for term in terms]
        return [BIAS, *(self.draft.add_product(f) if len(f) > 1 else f[0] for f in nodes)]

    def _layer(self, size: int, sources: list[int], kind: str = "tanh") -> list[int] | None:
        size = min(size, self.problem.bounds.sizes[1])
        if not 0 < size * len(sources) <= max(_WEIGHTS_PER_ROW * self.problem.n_rows, _FEW_WEIGHTS):
            return None
        return [BIAS, *(self.unit([BIAS, *sources], kind) for _ in range(size))]


# A population takes the first that apply.
PLANS = [
    "layer", "line", "constant", "power_law", "broad_layer", "quadratic", "cell_means",
    "line_in_logs", "constant", "small_layer",
]  # fmt: skip
