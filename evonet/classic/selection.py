"""Choosing parents. Both return references, as DEAP's selections do."""

import numpy as np

from evonet.evolve.individual import Individual, loss_of, ranked


def tournament(
    individuals: list[Individual], k: int, *, size: int | None, rng: np.random.Generator
) -> list[Individual]:
    """The best of ``size`` drawn with replacement, k times."""
    order = ranked(individuals)
    winners = rng.random((size or max(3, len(order) // 6), k)).min(axis=0) * len(order)
    return [order[rank] for rank in winners.astype(int).tolist()]


def roulette(
    individuals: list[Individual], k: int, *, rng: np.random.Generator
) -> list[Individual]:
    """Draw with a chance proportional to 1/(1 + loss)."""
    slots = 1 / (1 + np.array([loss_of(individual) for individual in individuals]))
    chances = slots / slots.sum() if slots.any() else None
    return [individuals[i] for i in rng.choice(len(individuals), k, p=chances).tolist()]
