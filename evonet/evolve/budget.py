"""How long a search runs, where the user leaves that to "auto"."""

import math
from typing import NamedTuple

import numpy as np

from evonet.core.refiners import Descent
from evonet.evolve.graph.founders import n_founders
from evonet.evolve.graph.lineages import n_children
from evonet.evolve.problem import Problem
from evonet.evolve.space import has_wide_layers

# Work is counted, not timed, so that a result can be repeated. Its unit is one multiplication;
# a core does about 40 billion of them in a second, when they come in matrix products.
_STEP_OVERHEAD, _CHILD_OVERHEAD = 1.2e6, 8e6
_LEAST_WORK = 8e9
_WORK_PER_CELL, _SMALL_TABLE = 2e6, 20_000  # past so many cells, the work grows as their root
_SEARCH_ROWS, _LONG_TABLE = 2048, 10_000  # past so many rows, the sample grows, but more slowly
_LEAST_GAIN = 0.01  # a graph can go on making smaller gains almost without end
# In children without a gain. A close fit can still gain a factor, and a noisy one a few percent.
_PATIENCE, _MORE_PATIENCE = 10, 30
_CAPPED_PATIENCE = 250  # under max_weights a gain needs a swap, and few swaps succeed
# A label says less than a number does, so gains come more slowly and need more rows.
_CLASS_WORK, _CLASS_ROWS, _CLASS_PATIENCE = 2, 2, 2.0


class Budget(NamedTuple):
    population_size: int
    n_generations: int
    n_iter_no_change: int | None
    more_patience: float = 0.0  # generations, for each factor of ten that the loss lies below 1
    max_work: float = math.inf
    n_rows: float = math.inf  # for the search; the winner is then refined on all of them
    least_gain: float = 1e-3  # that counts as progress, as a share of the fitness

    def scaled(self, effort: float) -> Budget:
        """This share of the search. With none, the first founder is the result."""
        if not effort:
            return self._replace(population_size=1, n_generations=1)
        patience = effort**0.5
        return self._replace(
            max_work=effort * self.max_work,
            n_iter_no_change=self.n_iter_no_change and round(patience * self.n_iter_no_change),
            more_patience=patience * self.more_patience,
        )


def graph_budget(problem: Problem) -> Budget:
    """A child's cost is known only once it is made, so the limit is on work."""
    cells = problem.n_rows * problem.n_inputs * problem.n_outputs
    work = _LEAST_WORK + _WORK_PER_CELL * cells / math.sqrt(1 + cells / _SMALL_TABLE)
    n_rows, patience = _SEARCH_ROWS * max(problem.n_rows / _LONG_TABLE, 1) ** 0.4, 1.0
    if problem.classes is not None:
        work, n_rows, patience = _CLASS_WORK * work, _CLASS_ROWS * n_rows, _CLASS_PATIENCE
    patience /= n_children(min(n_rows, problem.n_rows))
    capped = problem.bounds.most_weights < math.inf
    return Budget(
        n_founders(problem),
        10_000,
        round(patience * (_CAPPED_PATIENCE if capped else _PATIENCE)),
        patience * _MORE_PATIENCE,
        work,
        n_rows,
        _LEAST_GAIN,
    )


def layer_budget(problem: Problem) -> Budget:
    """More rows repay a longer search, and more units need one."""
    layers, (_, largest) = problem.bounds.layers, problem.bounds.sizes
    # A wide network's steps are dear, and it has fewer local optima.
    population, generations, patience = (5, 4, 2) if has_wide_layers(problem) else (7, 6, 3)
    for_rows = float(np.clip(np.sqrt(problem.n_rows / 300), 0.8, 2))
    for_size = float(np.clip(largest / 10, 1, 2.4))
    generations = round(generations * min(for_rows * for_size, 3))
    n_rows = float(np.clip(8 * layers.length(largest), 2048, 6144))
    return Budget(population, generations, round(patience * for_size), n_rows=n_rows)


def work_of(descent: Descent) -> float:
    """Of making, refining and judging one child."""
    structure, n_rows = descent.objective.structure, descent.objective.data.n_rows
    k, n_steps = structure.n_weights, len(descent.curve)
    if descent.wide:
        return (n_steps + 6) * (20 * n_rows * k + 30 * _STEP_OVERHEAD + 1e5 * structure.n_inputs)
    step = n_rows * k * (k + 60) / 2 + k**3 + _STEP_OVERHEAD
    screening = n_rows * (100 * k + 60 * structure.n_nodes + 4000)
    return (n_steps + 4) * step + screening + _CHILD_OVERHEAD
