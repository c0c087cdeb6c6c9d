"""The region that the training rows cover, and how far a new row lies outside it."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from evonet.core.rows import Rows
from evonet.core.scaling import Scaling

_MOST_ROWS, _LEAST_ROWS, _MOST_CELLS = 2048, 32, 100_000  # that a model keeps
_MOST_FEATURES = 64  # to measure a distance in
_N_PARTS = 8  # each is measured against the others, to learn how far a new row usually lies
_USUAL_SHARE, _MARGIN = 0.98, 1.15  # the edge lies this far beyond that share of new rows
_LEAST_VARIANCE = 1e-4  # along any direction, so that an exact relation allows for rounding
_MOST_DEVIATIONS = 1e6  # beyond this, squares would lose all their digits
_CHUNK_ROWS = 256
_N_STAND_INS = 32


@dataclass(frozen=True, eq=False)
class Domain:
    """A random sample of the training rows, and how much the model depends on each feature."""

    inputs: np.ndarray
    targets: np.ndarray  # for classes, the columns that were trained on
    relevances: np.ndarray

    @classmethod
    def of(cls, rows: Rows, relevances: np.ndarray) -> Domain:
        count = int(np.clip(_MOST_CELLS // rows.inputs.shape[1], _LEAST_ROWS, _MOST_ROWS))
        return cls(rows.inputs[:count].copy(), rows.targets[:count].copy(), relevances)

    def novelty(self, X: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each row's distance from its nearest training row, with 1 at the edge; and that row."""
        found = np.array([metric.novelty(X) for metric in self._metrics])
        distances, nearest = found[found[:, 0].argmax(axis=0), :, np.arange(len(X))].T
        return distances, nearest.astype(np.intp)

    def stand_ins(self, X: np.ndarray, unknown: np.ndarray) -> Iterator[np.ndarray]:
        """The rows again, with unknown features from similar rows; the most similar first."""
        known, ours = ~unknown, _standardised(self.scaling, self.inputs)
        theirs = _standardised(self.scaling, X) * known
        order = np.empty((len(X), count := min(_N_STAND_INS, len(ours))), np.intp)
        for rows in _chunks(len(X)):
            distances = known[rows] @ np.square(ours).T - 2 * theirs[rows] @ ours.T
            order[rows] = np.argpartition(distances, [0, count - 1])[:, :count]
        return (np.where(unknown, self.inputs[which], X) for which in order.T)

    @cached_property
    def scaling(self) -> Scaling:
        return Scaling.standard(self.inputs, np.ones(len(self.inputs)))

    @cached_property
    def _metrics(self) -> list[Metric]:
        """In all the features; and in those that matter, which the others would drown."""
        ranked = np.argsort(-self.relevances, kind="stable")[:_MOST_FEATURES]
        counts = {len(ranked), np.count_nonzero(self.relevances[ranked])} - {0}
        return [Metric(self.scaling.take(ranked[:count]), self.inputs) for count in counts]


class Metric:
    """Mahalanobis's distance, so that a row which breaks a correlation is far from every other."""

    def __init__(self, scaling: Scaling, inputs: np.ndarray) -> None:
        self.scaling, scaled = scaling, _standardised(scaling, inputs)
        self.rows = np.sort(np.unique(scaled, axis=0, return_index=True)[1])
        scaled, gaps, radii = scaled[self.rows], [], [1e-300]
        parts = np.arange(len(scaled)) % _N_PARTS
        for part in range(min(_N_PARTS, len(scaled)) * (len(scaled) > 1)):
            whitening = _whitening(scaled[parts != part])
            own, others = scaled[parts == part] @ whitening, scaled[parts != part] @ whitening
            gaps += _nearest(own, others)[0].tolist()
            radii += np.linalg.norm(own, axis=1).tolist()
        # Both are in deviations: how far a new row usually lies from the rows, and at the most.
        self.usual, far = np.quantile(gaps or [1], [0.5, _USUAL_SHARE])
        self.edge = _MARGIN * far
        self.whitening = _whitening(scaled) / self.edge
        self.points = scaled @ self.whitening
        self.radius = max(max(radii) / self.edge, np.linalg.norm(self.points, axis=1).max())

    def novelty(self, X: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """A corner of the ranges may have a row nearby, and yet lie further out than any row."""
        (distances, rows), out = (
            self.nearest(X),
            np.linalg.norm(self.placed(X), axis=1) / self.radius,
        )
        return np.where(out > 1 + 1e-9, np.maximum(distances, out**2), distances), rows

    def nearest(self, X: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        distances, places = _nearest(self.placed(X), self.points)
        return distances, self.rows[places]

    def placed(self, X: np.ndarray) -> np.ndarray:
        """Along the rows' principal axes, in units of the edge."""
        return _standardised(self.scaling, X) @ self.whitening


def _standardised(scaling: Scaling, X: np.ndarray) -> np.ndarray:
    return scaling.apply(X).clip(-_MOST_DEVIATIONS, _MOST_DEVIATIONS)


def _whitening(scaled: np.ndarray) -> np.ndarray:
    """With few rows for its features, a table shows thin directions by chance; those are filled."""
    (n_rows, n_features), centred = scaled.shape, scaled - scaled.mean(axis=0)
    variances, axes = np.linalg.eigh(centred.T @ centred / n_rows)
    chance = min(n_features / n_rows, 1) ** 2
    return axes / np.sqrt(np.maximum(variances, 0) + chance + _LEAST_VARIANCE)


def _nearest(queries: np.ndarray, points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The distance to the nearest point, and its place. One product finds it."""
    extended = np.vstack([points.T, -np.square(points).sum(axis=1) / 2]).astype(np.float32)
    padded = np.column_stack([queries, np.ones(len(queries))]).astype(np.float32)
    places = np.concatenate([(padded[rows] @ extended).argmax(1) for rows in _chunks(len(padded))])
    return np.linalg.norm(queries - points[places], axis=1), places


def _chunks(n_rows: int) -> list[slice]:
    return [slice(start, start + _CHUNK_ROWS) for start in range(0, n_rows, _CHUNK_ROWS)]
