"""Differential evolution."""

from dataclasses import dataclass

import numpy as np

from evonet.checks import check_choice, check_number
from evonet.classic.vectors import Trials, VectorAlgorithm

_LEADERS = 0.2  # the share of the population that "current-to-best" is drawn towards


@dataclass(eq=False, repr=False)
class DE(VectorAlgorithm):
    """Each network is challenged by one made with the difference of two others (Storn and Price).

    The challenger takes its place if it is no worse.

    Parameters
    ----------
    strategy : {"current-to-best", "rand"}
        The mutant is x + F·(b − x) + F·(r1 − r2), for b among the best fifth; or r0 + F·(r1 − r2).
    differential_weight : float
        F.
    crossover_prob : float
        The chance that a weight comes from the mutant. One weight always does.
    weight_bound : float
        A mutant's weight that passes ± this goes halfway to it instead. Where a weight hardly
        matters, it would otherwise grow without end.
    """

    strategy: str = "current-to-best"
    differential_weight: float = 0.6
    crossover_prob: float = 0.9
    weight_bound: float = 5.0

    def check(self) -> None:
        check_choice("strategy", self.strategy, ["current-to-best", "rand"])
        check_number("differential_weight", self.differential_weight, 0, 2, above=True)
        check_number("crossover_prob", self.crossover_prob, 0, 1)
        check_number("weight_bound", self.weight_bound, 0, above=True)

    def start(self, first: Trials) -> _Population:
        return _Population(self, first.vectors, first.fitness)


class _Population:
    def __init__(self, settings: DE, vectors: np.ndarray, fitness: np.ndarray) -> None:
        self.settings, self.vectors, self.fitness = settings, vectors, fitness

    def ask(self, rng: np.random.Generator) -> np.ndarray:
        x, (n, length), weight = self.vectors, self.vectors.shape, self.settings.differential_weight
        # Different turns of one shuffle give each network three different others.
        order, places = rng.permutation(n), np.empty(n, np.intp)
        places[order] = np.arange(n)
        start, first, second = x[order[(places + np.arange(1, 4)[:, None]) % n]]
        if self.settings.strategy == "current-to-best":
            leaders = np.argsort(self.fitness)[rng.integers(max(round(_LEADERS * n), 1), size=n)]
            start = x + weight * (x[leaders] - x)
        crossed = rng.random((n, length), np.float32) < self.settings.crossover_prob
        crossed[np.arange(n), rng.integers(length, size=n)] = True
        mutants = start + weight * (first - second)
        # The size's number has its own bounds, and a refiner may have gone past the weights'.
        bounds = np.maximum(np.r_[1, np.full(length - 1, self.settings.weight_bound)], np.abs(x))
        halfway = (x + np.copysign(bounds, mutants)) / 2
        return np.where(crossed, np.where(np.abs(mutants) > bounds, halfway, mutants), x)

    def tell(self, trials: Trials) -> None:
        wins = trials.fitness <= self.fitness
        self.vectors[wins], self.fitness[wins] = trials.vectors[wins], trials.fitness[wins]
