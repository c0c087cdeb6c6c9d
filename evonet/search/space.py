"""The networks that a toolbox searches."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from evonet.search.coding import Coding
from evonet.search.individual import Individual, pack
from evonet.search.problem import Problem
from evonet.search.run import Run


@dataclass(eq=False)
class Space(Run):
    """A search among networks: its problem, and how a network is written as genes."""

    problem: Problem
    coding: Coding

    @cached_property
    def unit_length(self) -> int:
        return self.problem.architecture.unit_length * self.coding.width

    def length(self, size: int) -> int:
        """The genes of a network with ``size`` hidden units."""
        return self.problem.architecture.length(size) * self.coding.width

    def size(self, individual: Individual) -> int:
        return len(individual.genes) // self.unit_length

    def decode(self, individual: Individual) -> np.ndarray:
        return self.coding.decode(individual.genes)

    def encode(self, weights: np.ndarray) -> Individual:
        return Individual(self.coding.encode(np.array(weights, dtype=np.float64)))

    def random_individual(self) -> Individual:
        low, high = self.problem.sizes
        return self._random(int(self.rng.integers(low, high + 1)))

    def random_population(self, n: int | None = None) -> list[Individual]:
        """Sizes are spread evenly over the range, from the largest down."""
        low, high = self.problem.sizes
        n = self.population_size if n is None else n
        return [self._random(high - i * (high - low + 1) // n) for i in range(n)]

    def evaluate(self, individuals: list[Individual]) -> list[tuple[float]]:
        """Each individual's fitness, from one call of the kernel; their ``loss`` is set too."""
        genes, starts = pack(individuals)
        losses, fitness = self.problem.score(self.coding.decode(genes), starts // self.coding.width)
        for individual, loss in zip(individuals, losses.tolist(), strict=True):
            individual.loss = loss
        return list(zip(fitness.tolist()))

    def _random(self, size: int) -> Individual:
        return self.encode(self.problem.architecture.random_genome(size, self.rng))
