"""The covariance matrix adaptation evolution strategy."""

import math
from dataclasses import dataclass

import numpy as np
from deap import cma

from evonet.checks import check_number
from evonet.classic.vectors import Trials, VectorAlgorithm
from evonet.evolve.problem import Problem
from evonet.limits import check_limit


@dataclass(eq=False, repr=False)
class CMAES(VectorAlgorithm):
    """Draws networks from a normal distribution, which learns from the better half (Hansen).

    It is DEAP's strategy, and starts at the best of a random generation.

    Parameters
    ----------
    sigma : float
        The first standard deviation of each weight.
    """

    sigma: float = 0.1

    def check(self) -> None:
        check_number("sigma", self.sigma, 0, above=True)

    def population_size(self, problem: Problem) -> int:
        """Twice Hansen's, because a network's loss has many local minima."""
        n_weights = problem.bounds.layers.length(problem.bounds.sizes[1])
        return 2 * (4 + int(3 * math.log(n_weights)))

    def start(self, first: Trials) -> _Distribution:
        count, length = first.vectors.shape
        check_limit("weights under CMA-ES", length - 1)
        best = first.vectors[first.fitness.argmin()]
        return _Distribution(cma.Strategy(best, self.sigma, lambda_=count, mu=max(count // 2, 1)))


class _Point(np.ndarray):
    fitness: float  # DEAP's strategy puts the greatest first


class _Distribution:
    def __init__(self, strategy: cma.Strategy) -> None:
        self.strategy = strategy

    def ask(self, rng: np.random.Generator) -> np.ndarray:
        """The strategy's ``generate`` would draw from NumPy's global state."""
        es = self.strategy
        return es.centroid + es.sigma * rng.standard_normal((es.lambda_, es.dim)) @ es.BD.T

    def tell(self, trials: Trials) -> None:
        es, vectors = self.strategy, trials.vectors
        if trials.changed.any():
            # A refined network may lie far outside the distribution. The search moves to the best
            # one, and learns only from steps of a usual length (Hansen 2011).
            steps = vectors - es.centroid
            lengths = np.linalg.norm(steps @ es.B / es.diagD, axis=1) / es.sigma
            shares = np.where(trials.changed, np.minimum((es.chiN + 2) / (lengths + 1e-300), 1), 1)
            vectors = es.centroid + shares[:, None] * steps
        points = [vector.view(_Point) for vector in vectors]
        for point, fitness in zip(points, trials.fitness.tolist(), strict=True):
            point.fitness = -fitness
        with np.errstate(invalid="ignore", divide="ignore"):
            es.update(points)
        if trials.changed[best := trials.fitness.argmin()]:
            es.centroid = trials.vectors[best].copy()
        if not (es.diagD.min() > 1e-7 * es.diagD.max() and 1e-12 < es.sigma < 1e3):
            # It has converged, to where rounding would break it; so it starts again from there.
            self.strategy = cma.Strategy(es.centroid, 1e-3, lambda_=es.lambda_, mu=es.mu)
