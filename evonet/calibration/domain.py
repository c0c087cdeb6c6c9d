"""The applicability domain: what the training rows cover, and how far a new row lies outside it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from msgspec import Struct

from evonet.calibration.relations import Relation, dependent_sets, exact_relations
from evonet.calibration.summary import Mixture
from evonet.core.rows import Rows
from evonet.core.scaling import Scaling, standard_scores

_MOST_ROWS, _LEAST_ROWS, _MOST_CELLS = 2048, 32, 100_000  # that are summarised
_MOST_FEATURES = 64  # to measure a distance in
_N_PARTS = 8  # each is measured against the others, to learn how far a new row usually lies
_USUAL_SHARE, _MARGIN = 0.98, 1.15  # the edge lies this far beyond that share of new rows
_LEAST_VARIANCE = 1e-4  # along any direction, so that an exact relation allows for rounding
_MOST_DEVIATIONS = 1e6  # beyond this, squares would lose all their digits
_IDLE_WEIGHT = 0.3  # of a feature that the model does not use, when the rows are clustered
_CHUNK_ROWS = 256
_N_STAND_INS = 32


class Summary(Struct):
    """All that a model file says of the training rows."""

    mixture: Mixture
    extents: list[tuple[float, float]]  # of the real rows: each metric's edge and radius
    relations: list[Relation]
    dependent_sets: list[np.ndarray]
    targets: np.ndarray  # (3, targets): the least, the greatest, and the deviation


@dataclass(frozen=True, eq=False)
class Domain:
    """Distances are to *points*: rows that are drawn from the summary, and were never measured."""

    relevances: np.ndarray  # how much the model depends on each feature
    rows: Rows | None  # a random sample of the real ones, after a fit or from a file that has them
    saved: Summary | None = None
    summarised: bool = True  # if not, the rows are the points, as they were in format 2

    @classmethod
    def of(cls, rows: Rows, relevances: np.ndarray) -> Self:
        count = int(np.clip(_MOST_CELLS // rows.inputs.shape[1], _LEAST_ROWS, _MOST_ROWS))
        return cls(relevances, Rows(*(part[:count].copy() for part in rows[:3])))

    @cached_property
    def summary(self) -> Summary:
        if self.saved or self.rows is None:
            return self.saved  # type: ignore[return-value]  # a domain has one or the other
        X, targets = self.rows.inputs, self.rows.targets
        mixture = Mixture.of(X, np.where(self.relevances > 0, 1.0, _IDLE_WEIGHT))
        extents = [metric.extent_of(X) for metric in self._metrics_on(mixture.draw())]
        deviations = Scaling.standard(targets, np.ones(len(X))).scale
        sets = dependent_sets(standard_scores(X), self.relevances)
        statistics = np.stack([targets.min(axis=0), targets.max(axis=0), deviations])
        return Summary(mixture, extents, exact_relations(X), sets, statistics)

    @cached_property
    def points(self) -> np.ndarray:
        return (
            self.rows.inputs if self.rows and not self.summarised else self.summary.mixture.draw()
        )

    def novelty(self, X: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each row's distance from its nearest point, with 1 at the edge; and that point."""
        found = np.array([metric.novelty(X) for metric in self._metrics])
        distances, nearest = found[found[:, 0].argmax(axis=0), :, np.arange(len(X))].T
        return distances, nearest.astype(np.intp)

    def stand_ins(self, X: np.ndarray, unknown: np.ndarray) -> Iterator[np.ndarray]:
        """The rows again, with unknown features from similar points; the most similar first."""
        known, ours = ~unknown, _standardised(self.scaling, self.points)
        theirs = _standardised(self.scaling, X) * known
        order = np.empty((len(X), count := min(_N_STAND_INS, len(ours))), np.intp)
        for rows in _chunks(len(X)):
            distances = known[rows] @ np.square(ours).T - 2 * theirs[rows] @ ours.T
            order[rows] = np.argpartition(distances, [0, count - 1])[:, :count]
        return (np.where(unknown, self.points[which], X) for which in order.T)

    @cached_property
    def scaling(self) -> Scaling:
        return Scaling.standard(self.points, np.ones(len(self.points)))

    @cached_property
    def _metrics(self) -> list[Metric]:
        return self._metrics_on(self.points, self.summary.extents if self.summarised else [])

    def _metrics_on(
        self, points: np.ndarray, extents: Sequence[tuple[float, float]] = ()
    ) -> list[Metric]:
        """In all the features; and in those that matter, which the others would drown."""
        ranked = np.argsort(-self.relevances, kind="stable")[:_MOST_FEATURES]
        counts = sorted({len(ranked), int(np.count_nonzero(self.relevances[ranked]))} - {0})
        scaling = Scaling.standard(points, np.ones(len(points)))
        metrics = [Metric(scaling.take(ranked[:count]), points) for count in counts]
        for metric, extent in zip(metrics, extents, strict=False):
            metric.edge, metric.radius = extent
        return metrics


class Metric:
    """Mahalanobis's distance, so that a row which breaks a correlation is far from every other."""

    def __init__(self, scaling: Scaling, points: np.ndarray) -> None:
        self.scaling, scaled = scaling, _standardised(scaling, points)
        self.distinct = np.sort(np.unique(scaled, axis=0, return_index=True)[1])
        scaled, gaps, radii = scaled[self.distinct], [], [1e-300]
        parts = np.arange(len(scaled)) % _N_PARTS
        for part in range(min(_N_PARTS, len(scaled)) * (len(scaled) > 1)):
            whitening = _whitening(scaled[parts != part])
            held, kept = scaled[parts == part] @ whitening, scaled[parts != part] @ whitening
            gaps += _nearest(held, kept)[0].tolist()
            radii += np.linalg.norm(held, axis=1).tolist()
        self.whitening = _whitening(scaled)
        self.points = scaled @ self.whitening
        # In deviations: how far a new row lies from the points, usually and at the most; and how
        # far from their centre.
        self.usual, self.edge = np.quantile(gaps or [1], [0.5, _USUAL_SHARE]) * [1, _MARGIN]
        self.radius = max(*radii, np.linalg.norm(self.points, axis=1).max())

    def extent_of(self, X: np.ndarray) -> tuple[float, float]:
        """The edge and the radius that take in these rows too."""
        edge = _MARGIN * np.quantile(self.nearest(X)[0], _USUAL_SHARE)
        radius = np.linalg.norm(self.placed(X), axis=1).max()
        return float(max(edge, self.edge)), float(max(radius, self.radius))

    def novelty(self, X: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """A corner of the ranges may have a point nearby, and yet lie further out than any."""
        distances, places = self.nearest(X)
        distances, out = distances / self.edge, np.linalg.norm(self.placed(X), axis=1) / self.radius
        return np.where(out > 1 + 1e-9, np.maximum(distances, out**2), distances), places

    def nearest(self, X: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        distances, places = _nearest(self.placed(X), self.points)
        return distances, self.distinct[places]

    def placed(self, X: np.ndarray) -> np.ndarray:
        """Along the points' principal axes, in deviations."""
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
