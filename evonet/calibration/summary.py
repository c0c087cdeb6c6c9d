"""A summary of a table's inputs that holds none of its rows: a mixture of normal clusters."""

from typing import Annotated, Self

import numpy as np
from msgspec import Meta, Struct
from msgspec.structs import astuple

from evonet.core.scaling import Scaling

_LEAST_ROWS, _MOST_CLUSTERS = 10, 32
_ROWS_PER_AXIS, _MOST_AXES = 3, 20  # so a cluster's numbers are far fewer than its rows' are
_MOST_LEVERAGE = 0.8  # a row with more has an axis nearly to itself, which would show its values


class Cluster(Struct):
    count: Annotated[int, Meta(gt=0, le=10**6)]
    mean: np.ndarray
    axes: np.ndarray  # (axes, features): the principal ones, each as long as its deviation
    deviations: np.ndarray  # of each feature, beyond those


class Mixture(Struct):
    clusters: list[Cluster]
    bounds: np.ndarray  # (2, features)
    # Runs of features of 0 and 1, of which a row has one at most: a category, or a switch. A rare
    # level's covariances would be its rows' values, so a cluster keeps only each level's share.
    choices: list[tuple[int, int]]

    @classmethod
    def of(cls, X: np.ndarray, weights: np.ndarray) -> Self:
        """``weights`` say how much each feature counts, when the rows are parted."""
        scaling, choices = Scaling.standard(X, np.ones(len(X))), exclusive_runs(X)
        scaled, varying = scaling.apply(X), np.ones(X.shape[1], bool)
        for start, stop in choices:
            varying[start:stop] = False
        n_axes = min(int(varying.sum()), _MOST_AXES)
        least = max(_LEAST_ROWS, _ROWS_PER_AXIS * n_axes, len(X) // _MOST_CLUSTERS)
        clusters = [
            _cluster(X[rows], scaled[rows] * varying, scaling.scale)
            for rows in partition(scaled * weights, least)
        ]
        return cls(clusters, np.stack([X.min(axis=0), X.max(axis=0)]), choices)

    def draw(self) -> np.ndarray:
        """As many made-up rows as there were real ones; always the same, and in no order."""
        rng, parts = np.random.RandomState(0), []  # NumPy keeps this stream the same for ever
        for count, mean, axes, deviations in map(astuple, self.clusters):
            points = mean + rng.standard_normal((count, len(axes))) @ axes.reshape(-1, len(mean))
            points += rng.standard_normal(points.shape) * deviations
            for start, stop in self.choices:
                chosen = mean[start:stop].cumsum().searchsorted(rng.random_sample(count), "right")
                points[:, start:stop] = chosen[:, None] == np.arange(stop - start)
            parts.append(points.clip(*self.bounds))
        return rng.permutation(np.vstack(parts))


def partition(scaled: np.ndarray, least: int) -> list[np.ndarray]:
    """Sets of neighbouring rows, each of at least so many: cut across the widest axis, in turn."""
    done, waiting = [], [np.arange(len(scaled))]
    while waiting:
        if len(rows := waiting.pop()) < 2 * least:
            done.append(rows)
            continue
        centred = scaled[rows] - scaled[rows].mean(axis=0)
        places = centred[:, np.square(centred).sum(axis=0).argmax()]
        for _ in range(3):  # a power iteration
            axis = places @ centred
            places = centred @ (axis / (np.linalg.norm(axis) or 1))
        order, counts = places.argsort(kind="stable"), np.arange(least, len(rows) - least + 1)
        gains = np.square(places[order].cumsum()[counts - 1]) / (counts * (len(rows) - counts))
        waiting += np.split(rows[order], [counts[gains.argmax()]])
    return done


def exclusive_runs(X: np.ndarray) -> list[tuple[int, int]]:
    runs: list[tuple[int, int]] = []
    taken = np.zeros(len(X))
    for j in np.flatnonzero(((X == 0) | (X == 1)).all(axis=0)).tolist():
        if runs and runs[-1][1] == j and not taken @ X[:, j]:
            runs[-1], taken = (runs[-1][0], j + 1), taken + X[:, j]
        else:
            runs, taken = [*runs, (j, j + 1)], X[:, j]
    return runs


def _cluster(X: np.ndarray, scaled: np.ndarray, scale: np.ndarray) -> Cluster:
    n_axes, kept = min(len(X) // _ROWS_PER_AXIS, _MOST_AXES), scaled
    while True:
        left, sizes, axes = np.linalg.svd(kept - kept.mean(axis=0), full_matrices=False)
        used = (np.arange(len(sizes)) < n_axes) & (sizes > 1e-9 * sizes[0])
        if not (alone := np.square(left[:, used]).sum(axis=1) > _MOST_LEVERAGE).any():
            break
        if (~alone).sum() < _ROWS_PER_AXIS * n_axes / 2:
            n_axes, kept = n_axes - 1, scaled
        else:
            kept = kept[~alone]
    axes = axes[used] * sizes[used, None] / np.sqrt(len(kept))
    rest = np.maximum(scaled.var(axis=0) - np.square(axes).sum(axis=0), 0)
    return Cluster(len(X), X.mean(axis=0), axes * scale, np.sqrt(rest) * scale)
