"""Which inputs went together in the training rows: exactly, or on the whole."""

import numpy as np
from msgspec import Struct
from scipy.sparse.csgraph import connected_components

from evonet.calibration.noise import rank_polynomials
from evonet.calibration.summary import exclusive_runs
from evonet.core.rows import count_levels
from evonet.core.terms import BALANCED, MOST_PLANNED_LEVELS, MOST_PLANNED_RUNS

_MOST_FEATURES = 100
_FALSE_ALARMS = 0.01  # the chance that any two of some independent inputs are taken as dependent
_LEAST_CORRELATION = 0.15
_EXACT = 0.01  # as the deviation of a combination of standardised inputs
_SPARE_ROWS = 5  # without them, some combination is constant by chance


class Relation(Struct):
    """A combination of features, or of their logarithms, that is the same in every row."""

    columns: np.ndarray
    logarithmic: bool
    weights: np.ndarray
    total: float
    tolerance: float

    def excess(self, features: np.ndarray) -> np.ndarray:
        values = features[:, self.columns]
        values = np.log(np.maximum(values, 1e-300)) if self.logarithmic else values
        return values @ self.weights - self.total


def exact_relations(X: np.ndarray) -> list[Relation]:
    """Such as a mixture's total; or, in logarithms, a column that is the ratio of two others."""
    relations = [
        Relation(np.arange(start, stop), False, np.ones(stop - start), 1.0, 1e-7)
        for start, stop in exclusive_runs(X)
        if stop > start + 1 and X[:, start:stop].sum() == len(X)
    ]
    for logarithmic in False, True:
        # Where a column has few values, a line is also nearly a logarithm.
        known = [j for relation in relations for j in relation.columns]
        usable = (np.ptp(X, axis=0) > 0) & ((X.min(axis=0) > 0) | (not logarithmic))
        columns = np.setdiff1d(np.flatnonzero(usable), known).astype(np.intp)
        values = np.log(X[:, columns]) if logarithmic else X[:, columns]
        if not 1 < len(columns) <= len(np.unique(values, axis=0)) - _SPARE_ROWS:
            continue
        centre, scale = values.mean(axis=0), np.ptp(values, axis=0)
        scale = scale * ((values - centre) / scale).std(axis=0)
        _, sizes, axes = np.linalg.svd((values - centre) / scale, full_matrices=False)
        for axis in axes[sizes < _EXACT * np.sqrt(len(X))]:
            used = np.abs(axis) > _EXACT
            weights = (axis / scale)[used]
            tolerance = float(np.abs((values - centre)[:, used] @ weights).max()) + 1e-7
            total = float(centre[used] @ weights)
            relations.append(Relation(columns[used], logarithmic, weights, total, tolerance))
    return relations


def dependent_sets(scaled: np.ndarray, relevances: np.ndarray) -> list[np.ndarray]:
    """Sets of features that correlate: in polynomials of their ranks, or given the others."""
    features = np.flatnonzero(np.ptp(scaled, axis=0) > 0)
    features = features[np.argsort(-relevances[features], kind="stable")][:_MOST_FEATURES]
    if len(features) < 2:
        return []
    table = scaled[:, features]
    (n, p), bases = table.shape, rank_polynomials(table)
    lines = bases.reshape(-1, n)
    largest = np.abs(lines @ lines.T / n).reshape(p, -1, p, bases.shape[1]).max(axis=(1, 3))
    # Fisher's z is about normal, and this is the largest that so many pairs reach by chance.
    z = np.sqrt(2 * np.log(len(lines) ** 2 / _FALSE_ALARMS))
    links = largest > max(np.tanh(z / np.sqrt(max(n - 3, 1))), _LEAST_CORRELATION)
    if n > p + _SPARE_ROWS:
        precision = np.linalg.inv(np.corrcoef(table.T) + 1e-6 * np.eye(p))
        partial = np.abs(precision) / np.sqrt(np.outer(precision.diagonal(), precision.diagonal()))
        links |= partial > max(np.tanh(z / np.sqrt(n - p - 1)), _LEAST_CORRELATION)
    sets = connected_components(links)[1]
    found = (features[sets == number] for number in np.flatnonzero(np.bincount(sets) > 1))
    return [columns for columns in found if not _is_spanned(scaled[:, columns])]


def _is_spanned(table: np.ndarray) -> bool:
    """Whether these are a plan's balanced factors or a mixture's parts. Its few runs stand for the
    whole space between them."""
    n_levels = count_levels(table)
    if len(table) > MOST_PLANNED_RUNS or max(n_levels) > MOST_PLANNED_LEVELS:
        return False
    correlations = np.corrcoef(table.T)
    mixture = min(n_levels) > 2 and np.linalg.eigvalsh(correlations)[0] < _EXACT**2
    others = correlations[np.triu_indices(len(n_levels), 1)]
    return bool(np.abs(others).max() < BALANCED or (mixture and others.max() < BALANCED))
