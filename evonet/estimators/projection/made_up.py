"""Rows that were never measured, but could have been. The reference is asked about these."""

import numpy as np
from scipy.linalg import null_space
from scipy.sparse.csgraph import connected_components

from evonet.core.rows import count_levels
from evonet.core.scaling import standard_scores
from evonet.ensemble.radial import RadialLayer

_NEIGHBOURS = 10
_FEW_LEVELS = 12  # in a long table, an input with no more keeps to its own values
_SWAPPED, _JITTER = 0.2, 0.3  # the share of the values; and of a difference between two rows
_PLANNED_LEVELS = 6  # an input with no more was set on purpose, and new runs will keep within it
_GAPS = 3  # how far beyond an end, in the gaps between the outermost values
_TIED = 0.01


def between_neighbours(
    X: np.ndarray, layer: RadialLayer, count: int, rng: np.random.Generator
) -> np.ndarray:
    """Each input goes part of the way from a row to one of its neighbours (Buciluă et al. 2006)."""
    starts, n = rng.permutation(count) % len(X), min(_NEIGHBOURS, len(layer.centres) - 1)
    nearest = layer.nearest(X, n + 1)
    ends = layer.centres[nearest[starts, rng.integers(n + 1, size=count)]]
    shares = rng.normal(0.25, 0.5, ends.shape)
    stepped = count_levels(X) <= _FEW_LEVELS
    shares[:, stepped] = shares[:, stepped] > 0.5
    return (X[starts] + shares * (ends - X[starts])).clip(X.min(axis=0), X.max(axis=0))


def around(X: np.ndarray, count: int, rng: np.random.Generator) -> np.ndarray:
    """Where rows are too few to have neighbours: each is shaken, and takes some values from others.

    Columns with a fixed total, such as a mixture's or a category's, move together.
    """
    ties = null_space(standard_scores(X), _TIED)
    n_sets, sets = connected_components(np.abs(ties @ ties.T) > _TIED)
    donors, ones, others = rng.integers(len(X), size=(3, count, n_sets))
    starts = np.where(
        rng.random(donors.shape) < _SWAPPED, donors, np.arange(count)[:, None] % len(X)
    )
    start, one, other = (np.take_along_axis(X, at[:, sets], 0) for at in (starts, ones, others))
    is_switch = ((X == 0) | (X == 1)).all(axis=0)
    shares = rng.normal(0, _JITTER, donors.shape)[:, sets] * ~is_switch
    return (start + shares * (one - other)).clip(X.min(axis=0), X.max(axis=0))


def beyond(X: np.ndarray, count: int, rng: np.random.Generator) -> np.ndarray:
    """Rows with one input past an end of its range, as new rows will have where that is sparse.

    An input that was never negative stays so. A planned experiment gets no such rows.
    """
    if not len(free := np.flatnonzero(count_levels(X) > _PLANNED_LEVELS)):
        return X[:0]
    columns, upward = rng.choice(free, count), rng.random(count) < 0.5
    outermost = np.array([np.unique(X[:, j])[[0, 2, -3, -1]] for j in columns]).T
    ends, inner = np.where(upward, outermost[[3, 2]], outermost[[0, 1]])
    values = ends + _GAPS * rng.exponential(size=count) * (ends - inner)
    rows = X[rng.integers(len(X), size=count)]
    rows[np.arange(count), columns] = np.where(outermost[0] < 0, values, values.clip(0))
    return rows
