"""Mutation of the hidden size."""

import numpy as np

from evonet.search.individual import Individual
from evonet.search.space import Space

_NEW_UNIT_VOICE = 0.3  # a new unit's output weights start this small, so it does little harm


def resize(individuals: list[Individual], *, probability: float, space: Space) -> None:
    """With ``probability``, grow a random unit or prune the one with the least output weight."""
    low, high = space.problem.sizes
    if low == high:
        return
    architecture = space.problem.architecture
    for index in np.flatnonzero(space.rng.random(len(individuals)) < probability).tolist():
        individual = individuals[index]
        genome = space.decode(individual)
        size = architecture.size(genome)
        if size == low or (size < high and space.rng.random() < 0.5):
            unit = architecture.random_units(1, space.rng)[0]
            unit[-architecture.n_outputs :] *= _NEW_UNIT_VOICE
            genome = np.concatenate([genome, unit])
        else:
            weakest = int(np.abs(architecture.split(genome).output_weights).sum(axis=1).argmin())
            start, stop = architecture.length(weakest), architecture.length(weakest + 1)
            genome = np.concatenate([genome[:start], genome[stop:]])
        individual.genes = space.coding.encode(genome)
