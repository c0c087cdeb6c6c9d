"""A prior on what a graph does between the levels of an input, where no row can check it.

Three levels show a curvature at most. A parabola through them overshoots two neighbours by an
eighth of its range, but x and log x within one unit can fit them with any hump between.
"""

import numpy as np

from evonet.core.kernels.forward import forward
from evonet.core.kernels.tiles import NOTHING
from evonet.core.posterior import Posterior
from evonet.core.terms import MOST_PLANNED_LEVELS
from evonet.evolve.problem import Problem

_N_PATHS, _MOST_ROWS, _MOST_INPUTS = 288, 512, 64  # the paths fill whole strips of the kernel
_FREE_OVERSHOOT = 0.15  # of the targets' range
_COST = 4.0  # in nats for each row, of overshooting by that range


class Paths:
    """Each goes from one level of an input to the next: its start, its end, and a point between."""

    def __init__(self, problem: Problem) -> None:
        X, rng = problem.rows.inputs[:_MOST_ROWS], np.random.default_rng(0)
        applies = problem.classes is None and problem.n_inputs <= _MOST_INPUTS
        levels = {
            j: values
            for j, values in enumerate(map(np.unique, X.T) if applies else ())
            if 1 < len(values) <= min(MOST_PLANNED_LEVELS, len(X) / 2) and values.tolist() != [0, 1]
        }
        self.range = float(np.ptp(problem.rows.targets)) or 1.0
        self.inputs: np.ndarray | None = None
        if levels:
            rows, others = X[rng.integers(len(X), size=(2, _N_PATHS))]
            few = list(levels)  # the other factors may lie between their levels too
            rows[:, few] += rng.uniform(0, 0.7, (_N_PATHS, len(few))) * (others - rows)[:, few]
            points = np.stack([rows] * 3)
            for path, j in enumerate(np.resize(few, _N_PATHS).tolist()):
                start, end = levels[j][rng.integers(len(levels[j]) - 1) + np.arange(2)]
                points[:, path, j] = start, end, start + rng.uniform(0.25, 0.75) * (end - start)
            self.inputs = problem.input_scaling.apply(points.reshape(-1, X.shape[1])).T

    def cost(self, posterior: Posterior) -> float:
        """For each row. It is zero unless the graph swings well past both ends of some path."""
        structure, scaling = posterior.objective.structure, posterior.hyper.likelihood.scaling
        if self.inputs is None or not structure.used_inputs.size:
            return 0.0
        values = np.ones((structure.n_nodes, 3 * _N_PATHS))
        values[1 : structure.first_unit] = self.inputs
        forward(structure.program, posterior.weights, NOTHING, values, NOTHING, 3 * _N_PATHS)
        with np.errstate(all="ignore"):
            start, end, between = scaling.undo(values[-structure.n_outputs :].T).reshape(3, -1)
            overshoot = (np.abs(2 * between - start - end) - np.abs(end - start)).max() / 2
            excess = overshoot / self.range - _FREE_OVERSHOOT
        return _COST * max(excess, 0.0) if excess < np.inf else np.inf
