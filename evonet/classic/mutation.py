"""Mutations of the genes. Each changes the individuals in place, each gene with ``probability``."""

from collections.abc import Callable

import numpy as np

from evonet.evolve.individual import Individual
from evonet.evolve.population import Population
from evonet.evolve.state import SearchState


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
    reach = max(0.0, 1 - space.generation / space.n_generations) ** power

    def move(genes: np.ndarray) -> np.ndarray:
        signed = space.rng.uniform(-reach, reach, len(genes))
        return genes + (np.copysign(bound, signed) - genes) * np.abs(signed)

    _mutate(individuals, probability, move, space.rng)


def bit_flip(individuals: list[Individual], *, probability: float, space: SearchState) -> None:
    _mutate(individuals, probability, np.logical_not, space.rng)


def _mutate(
    individuals: list[Individual],
    probability: float,
    move: Callable[[np.ndarray], np.ndarray],
    rng: np.random.Generator,
) -> None:
    genes = Population.of(individuals).genes
    chosen = np.flatnonzero(rng.random(len(genes), np.float32) < probability)
    genes[chosen] = move(genes[chosen])
