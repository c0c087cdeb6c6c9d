"""The settings that the training rows cover: inputs that went together must stay together."""

from typing import NamedTuple

import numpy as np
from scipy.sparse.csgraph import connected_components

from evonet.calibration.domain import Domain, Metric
from evonet.calibration.noise import rank_polynomials
from evonet.design.box import Box

_MOST_FEATURES = 100
_FALSE_ALARMS = 0.01  # the chance that any two of some independent inputs are taken as dependent
_LEAST_CORRELATION = 0.15
_NEAR = 0.8  # deviations from a row; a search seeks out the model's faults, so it is kept close
_ROUNDING = 0.01  # in deviations
_EXACT = 0.01  # as the deviation of a combination of standardised inputs
_SPARE_ROWS = 5  # without them, some combination is constant by chance


class Relation(NamedTuple):
    """A combination of inputs, or of their logarithms, that is the same in every row."""

    columns: np.ndarray
    logarithmic: bool
    weights: np.ndarray
    total: float
    tolerance: float

    def excess(self, settings: np.ndarray) -> np.ndarray:
        values = settings[:, self.columns]
        values = np.log(np.maximum(values, 1e-300)) if self.logarithmic else values
        return values @ self.weights - self.total


def exact_relations(rows: np.ndarray, numeric: np.ndarray) -> list[Relation]:
    """Such as a mixture's total; or, in logarithms, a column that is the ratio of two others."""
    relations: list[Relation] = []
    for logarithmic in False, True:
        columns = np.flatnonzero(numeric & (np.ptp(rows, axis=0) > 0))
        if logarithmic:  # where a column has few values, a line is also nearly a logarithm
            linear = [j for own in relations for j in own.columns[np.abs(own.weights) > 0]]
            columns = np.setdiff1d(columns[rows[:, columns].min(axis=0) > 0], linear)
        values = np.log(rows[:, columns]) if logarithmic else rows[:, columns]
        if not 1 < len(columns) <= len(np.unique(values, axis=0)) - _SPARE_ROWS:
            continue
        centre, scale = values.mean(axis=0), values.std(axis=0)
        _, sizes, axes = np.linalg.svd((values - centre) / scale, full_matrices=False)
        for axis in axes[sizes < _EXACT * np.sqrt(len(rows))]:
            weights = np.where(np.abs(axis) > _EXACT, axis, 0) / scale
            tolerance = float(np.abs((values - centre) @ weights).max()) + 1e-7
            relations.append(Relation(columns, logarithmic, weights, centre @ weights, tolerance))
    return relations


class Coverage:
    """Each set of dependent inputs must lie near a row. Independent ones may meet in any way."""

    def __init__(self, region: Domain, box: Box, free: np.ndarray) -> None:
        """The ``free`` inputs have been sent outside the rows by their bounds."""
        owners = np.repeat(np.arange(len(free)), [item.width for item in box.model.inputs])
        features = np.flatnonzero(~free[owners] & (np.ptp(region.inputs, axis=0) > 0))
        features = features[np.argsort(-region.relevances[features], kind="stable")][
            :_MOST_FEATURES
        ]
        self.metrics = []
        if len(features) > 1:
            own = owners[features]
            links = _dependence(region.inputs[:, features]) | (own[:, None] == own)
            sets = connected_components(links)[1]
            self.metrics = [
                Metric(region.scaling.take(features[sets == number]), region.inputs)
                for number in np.unique(sets)
                if len(set(own[sets == number])) > 1
            ]

    def measure(self, features: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The distance from the rows in deviations, and how far that is too far: 0 if covered."""
        squares, excess = np.zeros((2, len(features)))
        for metric in self.metrics:
            distances = metric.edge * metric.nearest(features)[0]
            squares += np.square(distances)
            excess += np.maximum(distances - min(max(metric.usual, _NEAR), metric.edge), 0)
            # Nor may it go further than every row along one of their thin directions.
            thin = metric.points[:, : metric.points.shape[1] // 2]
            places = metric.placed(features)[:, : thin.shape[1]]
            beyond = np.abs(places - places.clip(thin.min(axis=0), thin.max(axis=0))) * metric.edge
            excess += np.maximum(beyond - _ROUNDING, 0).sum(axis=1)
        return np.sqrt(squares), excess


def _dependence(table: np.ndarray) -> np.ndarray:
    """Pairs that correlate: in polynomials of their ranks, or with the others held constant."""
    (n, p), bases = table.shape, rank_polynomials(table)
    lines = bases.reshape(-1, n)
    largest = np.abs(lines @ lines.T / n).reshape(p, -1, p, bases.shape[1]).max(axis=(1, 3))
    # Fisher's z is about normal, and this is the largest that so many pairs reach by chance.
    z = np.sqrt(2 * np.log(len(lines) ** 2 / _FALSE_ALARMS))
    dependent = largest > max(np.tanh(z / np.sqrt(max(n - 3, 1))), _LEAST_CORRELATION)
    if n > p + _SPARE_ROWS:
        precision = np.linalg.inv(np.corrcoef(table.T) + 1e-6 * np.eye(p))
        partial = np.abs(precision) / np.sqrt(np.outer(precision.diagonal(), precision.diagonal()))
        dependent |= partial > max(np.tanh(z / np.sqrt(n - p - 1)), _LEAST_CORRELATION)
    return dependent
