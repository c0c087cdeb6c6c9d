"""Mutations, in place: of each gene with ``probability``, or of the hidden size."""

from collections.abc import Callable

import numpy as np

from evonet.evolve.individual import Individual
from evonet.evolve.population import Population
from evonet.evolve.space import LayerSpace
from evonet.evolve.state import SearchState

_NEW_UNIT_SCALE = 0.3  # a new unit's output weights start this small, so it does little harm


def gaussian(
    individuals: list[Individual],
    *,
    probability: float,
    scale: float,
    space: SearchState,
    bound: float = np.inf,
) -> None:
    """Add N(0, scale²), and stay within ± ``bound``."""

    def move(genes: np.ndarray) -> np.ndarray:
        return (genes + scale * space.rng.standard_normal(len(genes))).clip(-bound, bound)

    _mutate(individuals, probability, move, space.rng)


def non_uniform(
    individuals: list[Individual],
    *,
    probability: float,
    bound: float,
    power: float,
    space: SearchState,
) -> None:
    """Go the share s = r·(1 − g/G)^power of the way to either bound, for r uniform in [0, 1]."""
    most = max(0.0, 1 - space.generation / space.n_generations) ** power

    def move(genes: np.ndarray) -> np.ndarray:
        signed = space.rng.uniform(-most, most, len(genes))
        return genes + (np.copysign(bound, signed) - genes) * np.abs(signed)

    _mutate(individuals, probability, move, space.rng)


def bit_flip(individuals: list[Individual], *, probability: float, space: SearchState) -> None:
    _mutate(individuals, probability, np.logical_not, space.rng)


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
            larger[layers.output_weights(larger)[-1]] *= _NEW_UNIT_SCALE
            genome = np.concatenate([genome, larger[len(genome) :]])
        else:
            weakest = int(np.abs(genome[layers.output_weights(genome)]).sum(axis=1).argmin())
            genome = layers.without_column(genome, weakest)
        individual.genes = space.coding.encode(genome)


def _mutate(
    individuals: list[Individual],
    probability: float,
    move: Callable[[np.ndarray], np.ndarray],
    rng: np.random.Generator,
) -> None:
    genes = Population.of(individuals).genes
    chosen = np.flatnonzero(rng.random(len(genes), np.float32) < probability)
    genes[chosen] = move(genes[chosen])
