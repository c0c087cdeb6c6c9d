"""Crossovers. Each changes the pairs (firsts[i], seconds[i]) in place, whatever their lengths."""

import numpy as np

from evonet.evolve.individual import Individual
from evonet.evolve.space import LayerSpace
from evonet.evolve.state import SearchState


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
