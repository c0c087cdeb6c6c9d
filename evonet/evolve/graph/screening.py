"""What a parent's posterior says of a change, before any child is refined."""

import copy
from collections.abc import Hashable, Sequence
from typing import Any, NamedTuple

import numpy as np

from evonet.core.draft import Draft
from evonet.core.likelihoods.base import Likelihood
from evonet.core.objective import link_lines
from evonet.core.posterior import ExactPosterior
from evonet.evolve.problem import Problem

N_CANDIDATES = 28  # screening this many costs about as much as one step of refinement
_OUTPUT_SHARE = 0.35  # of the changes, where there are hidden units to change instead
_FAVOUR = 3.0  # for a node that is in use, over one that is not
_COLUMNS_PER_FAVOUR = 25  # or among thousands of inputs, those in use would never be drawn
_LEAST_DEVIATION = 1e-6


class Proposal(NamedTuple):
    draft: Draft
    promise: float  # about how much fitter the child will be, in nats
    likelihood: Likelihood | None = None  # if it is not the parent's


def pick[Item](items: Sequence[Item], rng: np.random.Generator) -> Item:
    return items[int(rng.random() * len(items))]


def moments(lines: np.ndarray, shares: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each line's mean and standard deviation."""
    means = lines @ shares
    variances = np.square(lines) @ shares - means * means
    return means, np.sqrt(np.maximum(variances, _LEAST_DEVIATION**2))


class Parent:
    """A refined graph, row by row. It is worked out once, and serves all the graph's children."""

    def __init__(
        self, posterior: ExactPosterior, problem: Problem, input_moments: np.ndarray
    ) -> None:
        objective, weights = posterior.objective, posterior.weights
        self.posterior, self.structure = posterior, objective.structure
        self.kinds, self.n_columns = problem.bounds.kinds, problem.n_inputs
        self.problem, self.draft = problem, Draft.of(self.structure, weights)
        self.values, self.slopes, self.jacobian, linear = rows = objective.sensitivity(weights)
        self._decorrelate = linear.decorrelate
        self.shares = objective.data.lines.sample_weight / objective.data.total_weight
        self.n_rows = objective.data.n_rows
        of_units = moments(self.values[self.structure.first_unit :], self.shares)
        self.means, self.deviations = np.hstack([input_moments, of_units])
        hidden = range(self.structure.first_unit, self.structure.first_output)
        self.used = [*(self.structure.used_inputs + 1).tolist(), *hidden]
        self.summing = [node for node in hidden if self.draft.kinds[node] != "product"]
        self.tried: set[Hashable] = set()
        self._disfavour = np.full(
            len(self.values), max(_FAVOUR, self.n_columns / _COLUMNS_PER_FAVOUR)
        )
        self._disfavour[self.used] = 1
        self._disfavour[self.deviations <= _LEAST_DEVIATION] = np.inf
        # The whitened gradient that is left. Refinement would remove it without any new link.
        pull = posterior.hyper.beta * posterior.gradient + posterior.penalty.alphas * weights
        self._unsettled = pull @ posterior.root
        by_output = len(self.jacobian) == 1 or objective.likelihood.dependence
        self._whitened = [
            posterior.whitened(rows.link_lines(self.structure, output))
            for output in range(len(self.jacobian) if by_output else 0)
        ]

    def view(self) -> Parent:
        """The same parent, with a record of its own of what has been tried."""
        view = copy.copy(self)
        view.tried = set(self.tried)
        return view

    def is_new(self, *change: Hashable) -> bool:
        return change not in self.tried

    def tries(self, *change: Hashable) -> bool:
        """Whether no child has had this change yet. From now on, one has."""
        new = change not in self.tried
        self.tried.add(change)
        return new

    def random_target(self, rng: np.random.Generator) -> int:
        """An output or a hidden unit, to give a new link."""
        hidden = self.summing and rng.random() > _OUTPUT_SHARE
        return pick(self.summing if hidden else self.draft.outputs, rng)

    def n_sources(self, unit: int) -> int:
        """The nodes below this number may feed the unit."""
        return min(unit, self.structure.first_output)

    def random_sources(self, unit: int, count: int, rng: np.random.Generator) -> np.ndarray:
        """Up to ``count`` nodes that vary and may feed the unit."""
        keys = rng.random(self.n_sources(unit)) * self._disfavour[: self.n_sources(unit)]
        chosen = keys.argsort()[:count]
        return chosen[keys[chosen] < np.inf]

    def sums(self, unit: int) -> np.ndarray:
        """The unit's weighted sum in each row."""
        links = self.draft.links[unit]
        return np.array(list(links.values())) @ self.values[list(links)]

    def slope(self, unit: int) -> np.ndarray:
        """The derivative of each row's error in the unit's sum."""
        return self.slopes[unit - self.structure.first_unit]

    def curvature(self, unit: int) -> np.ndarray:
        return np.square(self.jacobian[:, unit - self.structure.first_unit]).sum(axis=0)

    def gains(self, unit: int, lines: np.ndarray) -> np.ndarray:
        """The rise in log evidence that a new link from each line into the unit would bring.

        With c the link's column of the Jacobian, g its gradient, b = β·Jᵀc and α = 1, the rise is
        g²/2d − ½·log d, where d = β·cᵀc − bᵀA⁻¹b + 1 is what the other weights leave of c.
        """
        beta, lever = self.posterior.hyper.beta, self.jacobian[:, unit - self.structure.first_unit]
        overlaps: Any = 0.0
        squares: Any = 0.0
        for output, whitened in enumerate(self._whitened):
            columns = self._decorrelate(lines * lever[output], output)
            overlaps += columns @ whitened.T
            squares += np.vecdot(columns, columns)
        if not self._whitened:  # the same, at a cost that does not grow with the outputs
            coupling = np.einsum("kr,kjr->jr", lever, self.jacobian)
            crossed = link_lines(self.structure, self.values, coupling)
            overlaps = lines @ crossed.T @ self.posterior.root
            squares = np.square(lines) @ self.curvature(unit)
        left = np.maximum(squares - beta * np.vecdot(overlaps, overlaps), 1e-9 * squares) + 1 / beta
        gradients = lines @ self.slope(unit) - overlaps @ self._unsettled
        return (beta * gradients * gradients / left - np.log(beta * left)) / 2
