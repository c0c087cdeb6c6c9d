"""What the operators of any search share."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from evonet.evolve.individual import Individual


@dataclass(eq=False)
class SearchState:
    """A search's random numbers, and where it has got to."""

    rng: np.random.Generator
    population_size: int
    n_generations: int
    generation: int = field(default=0, init=False)
    spent: float = field(default=0.0, init=False)  # the share of a budget of work, if there is one
    population: list[Individual] = field(default_factory=list, init=False)
    memory: dict[str, Any] = field(default_factory=dict, init=False)  # a warm start keeps this

    @property
    def progress(self) -> float:
        """From 0 at the start, to 1 when the generations or the work run out."""
        return max(self.generation / self.n_generations, self.spent)

    def advance(self, population: list[Individual]) -> None:
        self.population = list(population)
        self.generation += 1
