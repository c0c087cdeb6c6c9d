"""How an algorithm on vectors of one length searches networks of several sizes.

A vector is one number for the size, and then the genome of the largest network. A smaller network
takes the start of that genome, and the rest waits until the size grows again.
"""

from typing import Any, NamedTuple, Protocol

import numpy as np
from deap import base

from evonet.evolve.algorithm import Algorithm, refuse_unused
from evonet.evolve.individual import Individual
from evonet.evolve.space import LayerSpace


class Trials(NamedTuple):
    """One generation, as it was judged."""

    vectors: np.ndarray
    fitness: np.ndarray
    changed: np.ndarray  # whether a refiner or a hybrid has moved each since it was proposed


class Sampler(Protocol):
    """The state of one search."""

    def ask(self, rng: np.random.Generator) -> np.ndarray: ...

    def tell(self, trials: Trials) -> None: ...


class VectorAlgorithm(Algorithm):
    """A subclass needs only ``start``."""

    def start(self, first: Trials) -> Sampler:
        """The search that goes on from these random networks."""
        raise NotImplementedError

    def equip(self, toolbox: base.Toolbox) -> None:
        toolbox.register("generate", _generate, toolbox)
        toolbox.register("update", self._update, toolbox.space)

    def _update(self, space: LayerSpace, population: list[Individual]) -> None:
        memory, asked = space.memory, space.memory.pop("asked", None)
        if asked is not None and len(asked) == len(population):
            memory["sampler"].tell(_trials(space, asked, population))
        elif memory.get("count") != space.population_size:  # the first generation, or a warm start
            chosen = [population[i % len(population)] for i in range(space.population_size)]
            fresh = [space.layers.random_genome(space.sizes[1], space.rng) for _ in chosen]
            first = _trials(space, np.column_stack([np.full(len(chosen), np.nan), fresh]), chosen)
            memory["sampler"], memory["count"] = self.start(first), len(chosen)
        space.advance(population)


def _generate(toolbox: base.Toolbox) -> list[Individual]:
    refuse_unused(toolbox, "select", "mate", "mutate")
    space: Any = toolbox.space
    if "sampler" not in space.memory:
        return toolbox.population(n=space.population_size)
    vectors = space.memory["asked"] = space.memory["sampler"].ask(space.rng)
    # A network inherits the prior that refinement has learnt, as a child does from its parent.
    genomes, hyper = vectors[:, 1:].copy(), space.population[0].hyper if space.population else None
    lengths = [space.length(size) for size in _sizes(space, vectors).tolist()]
    return [Individual(genes[:n], hyper) for genes, n in zip(genomes, lengths, strict=True)]


def _sizes(space: LayerSpace, vectors: np.ndarray) -> np.ndarray:
    """The first number runs from −1 to 1 over the sizes."""
    low, high = space.sizes
    sizes = low + (vectors[:, 0] + 1) / 2 * (high + 1 - low)
    return np.nan_to_num(sizes).clip(low, high).astype(int)


def _trials(space: LayerSpace, asked: np.ndarray, population: list[Individual]) -> Trials:
    (low, high), vectors = space.sizes, asked.copy()
    for vector, individual in zip(vectors, population, strict=True):
        vector[1 : 1 + len(individual.genes)] = individual.genes
    sizes = np.array([*map(space.size, population)])
    resized = np.isnan(asked[:, 0]) | (sizes != _sizes(space, asked))
    vectors[resized, 0] = 2 * (sizes[resized] + 0.5 - low) / (high + 1 - low) - 1
    fitness = -np.array([individual.fitness.wvalues[0] for individual in population])
    return Trials(vectors, fitness, (vectors != asked).any(axis=1))
