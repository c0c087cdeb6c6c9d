"""Selection, crossover and mutation of dense layers, for a whole generation at a time.

A selection returns references, as DEAP's do. A crossover changes the pairs (firsts[i], seconds[i])
in place, whatever their lengths. A mutation changes each gene in place, with ``probability``.
"""

from collections.abc import Callable

import numpy as np

from evonet.evolve.individual import Individual, loss_of, ranked
from evonet.evolve.population import Population
from evonet.evolve.space import LayerSpace
from evonet.evolve.state import SearchState

_NEW_UNIT_SCALE = 0.3  # a new unit's output weights start this small, so it does little harm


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


def two_point(firsts: list[Individual], seconds: list[Individual], *, space: SearchState) -> None:
    """Swap the genes between two distinct cuts, drawn from 1..L−1 of the shorter parent."""
    draws = space.rng.random((len(firsts), 2)).tolist()
    for first, second, (u, v) in zip(firsts, seconds, draws, strict=True):
        a, c = first.genes, second.genes
        places = min(len(a), len(c)) - 1
        cut, other = 1 + int(u * places), 1 + int(v * (places - 1))
        middle = slice(cut, other + 1) if other >= cut else slice(other, cut)
        a[middle], c[middle] = c[middle], a[middle].copy()


def arithmetic(firsts: list[Individual], seconds: list[Individual], *, space: SearchState) -> None:
    """At one position j: a′ = (1 − b)·a + b·c and c′ = (1 − b)·c + b·a, for b uniform in [0, 1]."""
    draws = space.rng.random((len(firsts), 2)).tolist()
    for first, second, (u, b) in zip(firsts, seconds, draws, strict=True):
        j = int(u * min(len(first), len(second)))
        a, c = first.genes[j], second.genes[j]
        first.genes[j], second.genes[j] = (1 - b) * a + b * c, (1 - b) * c + b * a


def units(firsts: list[Individual], seconds: list[Individual], *, space: LayerSpace) -> None:
    """Swap a run of whole hidden units. A run past the shorter parent's end moves units to it."""
    draws, length = space.rng.random((len(firsts), 2)).tolist(), space.length
    for first, second, (u, v) in zip(firsts, seconds, draws, strict=True):
        a, c = first.genes, second.genes
        shorter = longer = space.size(first)
        if len(a) != len(c):
            shorter, longer = sorted((shorter, space.size(second)))
        start = int(u * shorter)
        stop = start + 1 + int(v * (longer - start))
        i, j = length(start), length(stop)
        if stop <= shorter:
            a[i:j], c[i:j] = c[i:j], a[i:j].copy()
        elif stop == longer or space.layers.n_layers == 1:  # a deep column fits only its own place
            first.genes = np.concatenate([a[:i], c[i:j], a[j:]])
            second.genes = np.concatenate([c[:i], a[i:j], c[j:]])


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
