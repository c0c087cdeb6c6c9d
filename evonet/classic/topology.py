"""Mutation of the hidden size."""

import numpy as np

from evonet.evolve.individual import Individual
from evonet.evolve.space import LayerSpace

_NEW_UNIT_VOICE = 0.3  # a new unit's output weights start this small, so it does little harm


def resize(individuals: list[Individual], *, probability: float, space: LayerSpace) -> None:
    """With ``probability``, grow a random unit or prune the one with the least output weight."""
    (low, high), layers = space.sizes, space.layers
    if low == high:
        return
    for index in np.flatnonzero(space.rng.random(len(individuals)) < probability).tolist():
        individual = individuals[index]
        genome, size = space.decode(individual), space.size(individual)
        if size == low or (size < high and space.rng.random() < 0.5):
            larger = layers.random_genome(size + 1, space.rng)
            larger[layers.output_weights(larger)[-1]] *= _NEW_UNIT_VOICE
            genome = np.concatenate([genome, larger[len(genome) :]])
        else:
            weakest = int(np.abs(genome[layers.output_weights(genome)]).sum(axis=1).argmin())
            genome = layers.without_column(genome, weakest)
        individual.genes = space.coding.encode(genome)
