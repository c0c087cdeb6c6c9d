"""The distance under which a radial layer has the greatest evidence.

The layer is a Gaussian process whose covariance is K = closeness + noise/sample_weight. The
logarithms of the noise and of each feature's factor are found by Newton's method, with the average
information (Gilmour, Thompson and Cullis 1995) in place of the Hessian.
"""

import numpy as np
from scipy.linalg import lapack

from evonet.core.kernels.radial import weigh_terms
from evonet.core.rows import Rows
from evonet.core.scaling import Log, Scaling, Warp
from evonet.ensemble.radial import Distance

_PLAIN, _BENT, _LEVEL = range(3)  # the kinds of feature
_FIRST_DISTANCE, _FIRST_NOISE, _LEAST_NOISE = 0.3, 0.05, 1e-6
_STEPS, _LONGEST_STEP, _SETTLED = 8, 1.5, 0.15
# The prior variance of a factor's logarithm has three parts. One is shared by the features of a
# kind, one by the features of an input, and one is the feature's own.
_KIND_VARIANCE, _INPUT_VARIANCE, _OWN_VARIANCE = 16.0, 0.4, 0.2
_CELL_ROWS, _MOST_CELLS = 400, 4
_REPEATED = 0.9  # an input with fewer distinct values than this share of the rows has levels
_LEAST_GAP = 1e-4  # between levels, in deviations; a smaller one comes from rounding
_LEAST_SHARE = 0.002  # of the distance, for a feature to be kept
_MOST_FEATURES = 100  # so that a unit fits in one cell of a workbook


def best_distance(rows: Rows, scaling: Scaling, columns: np.ndarray) -> tuple[Distance, float]:
    """The distance in these ``columns`` of the table, and the noise. The targets have mean 0."""
    first, kinds = _first_distance(rows.inputs, scaling, columns)
    precision = _prior_precision(kinds, first.inputs.columns)
    distance, noise, logs = first, _FIRST_NOISE, np.zeros(len(precision))
    for step in range(_STEPS):
        cells = [_Cell(distance, noise, rows.take(cell)) for cell in _cells(distance, rows.inputs)]
        gradient, information = _derivatives(cells, np.random.default_rng(step))
        change = _damped_step(information + precision, gradient + precision @ logs)
        logs -= change
        distance = first.stretched(np.exp(logs[:-1]))
        noise = _LEAST_NOISE + _FIRST_NOISE * np.exp(logs[-1])
        if np.abs(change).max() < _SETTLED:
            break
    terms = distance.terms(rows.inputs)
    largest = np.argsort(-terms)[:_MOST_FEATURES]
    return distance.take(np.sort(largest[terms[largest] >= _LEAST_SHARE * terms.sum()])), noise


def _damped_step(information: np.ndarray, gradient: np.ndarray) -> np.ndarray:
    """Newton's step, with as much damping as keeps every factor's change moderate."""
    values, vectors = np.linalg.eigh(information)
    for damping in 0, *np.geomspace(0.1, 1e6, 40):
        step = vectors @ (gradient @ vectors / (values + damping))
        if np.abs(step).max() <= _LONGEST_STEP:
            break
    return step


def _first_distance(
    X: np.ndarray, scaling: Scaling, columns: np.ndarray
) -> tuple[Distance, np.ndarray]:
    """The features, and each one's kind: an input, its logarithm or warp, or its level.

    A level's term is the same between any two different values, and is zero between equal ones.
    """
    bent = [
        index
        for index, transform in scaling.transforms.items()
        if scaling.columns[index] in columns and isinstance(transform, Log | Warp)
    ]
    gaps = {j: np.diff(np.unique(X[:, j])) / scaling.scale[j] for j in columns.tolist()}
    levelled = [j for j, steps in gaps.items() if 1 < len(steps) < _REPEATED * len(X)]
    kinds = np.repeat([_PLAIN, _BENT, _LEVEL], [len(columns), len(bent), len(levelled)])
    widths = np.ones(len(kinds))
    widths[kinds == _LEVEL] = [max(np.quantile(gaps[j], 0.1), _LEAST_GAP) for j in levelled]
    features = scaling.take(np.array([*columns, *bent, *levelled], np.intp))
    distance = Distance(features, np.where(kinds == _LEVEL, widths, np.inf))
    return distance.stretched(_FIRST_DISTANCE / len(kinds) / widths), kinds


def _prior_precision(kinds: np.ndarray, columns: np.ndarray) -> np.ndarray:
    """Of the factors' logarithms, and then of the noise's."""
    covariance = np.diag(np.append(np.full(len(kinds), _OWN_VARIANCE), _KIND_VARIANCE))
    covariance[:-1, :-1] += _KIND_VARIANCE * (kinds[:, None] == kinds)
    covariance[:-1, :-1] += _INPUT_VARIANCE * (columns[:, None] == columns)
    return np.linalg.inv(covariance)


def _cells(distance: Distance, X: np.ndarray) -> list[np.ndarray]:
    """A few sets of neighbouring rows, which are taken to be independent of each other.

    Random samples would not do: their rows lie further apart than those of the whole table.
    """
    scaled, cells = distance.inputs.apply(X)[:, np.isinf(distance.caps)], [np.arange(len(X))]

    def halves(cell: np.ndarray) -> list[np.ndarray]:
        widest = scaled[cell].std(axis=0).argmax()
        return np.array_split(cell[scaled[cell, widest].argsort(kind="stable")], 2)

    while len(cells[0]) > _CELL_ROWS:
        cells = [half for cell in cells for half in halves(cell)]
    return cells[:: max(len(cells) // _MOST_CELLS, 1)]


def _derivatives(cells: list[_Cell], rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """Of the negative log evidence, where the amplitude of the process is always at its best."""
    amplitude = sum(cell.energy for cell in cells) / sum(cell.n_rows for cell in cells) + 1e-12
    gradients, informations = zip(
        *(cell.derivatives(amplitude, rng) for cell in cells), strict=True
    )
    information = np.sum(informations, axis=0)
    information -= np.outer(information[-1], information[-1]) / (information[-1, -1] + 1e-12)
    return np.sum(gradients, axis=0), information[:-1, :-1]


class _Cell:
    """The Gaussian process on some of the rows."""

    def __init__(self, distance: Distance, noise: float, rows: Rows) -> None:
        self.caps, self.lines = distance.caps, distance.lines(rows.inputs)
        self.n_rows, self.noises = len(rows.sample_weight), noise / rows.sample_weight
        self.closeness = distance.closeness(rows.inputs, self.lines)
        self.covariance = self.closeness[:, : self.n_rows] + np.diag(self.noises)
        lower, _ = lapack.dpotri(lapack.dpotrf(self.covariance, lower=True)[0], lower=True)
        self.inverse = lower + np.tril(lower, -1).T
        self.weights = self.inverse @ rows.targets
        self.energy = float(np.vdot(self.weights, rows.targets))

    def derivatives(self, amplitude: float, rng: np.random.Generator) -> tuple[np.ndarray, ...]:
        """The gradient in the factors and the noise; the information in the amplitude too."""
        weights, (n, n_outputs) = self.weights / np.sqrt(amplitude), self.weights.shape
        unexplained = self.inverse - weights @ weights.T
        mixed = weights @ rng.choice([-1.0, 1.0], n_outputs)  # it stands for all the outputs
        # A feature's factor changes K by −closeness²·(its term).
        first, second = np.zeros((2, *self.closeness.shape))
        squares, sums = np.square(self.closeness[:, :n]), np.empty((2, n, len(self.caps)))
        np.multiply(squares, unexplained, out=first[:, :n])
        np.multiply(squares, mixed, out=second[:, :n])
        weigh_terms(self.lines, self.caps, first, second, sums)
        gradient = np.append(-sums[0].sum(axis=0), self.noises @ unexplained.diagonal())
        changes = np.column_stack([-sums[1], self.noises * mixed, self.covariance @ mixed])
        count = np.sqrt(n_outputs) / 2  # several outputs are only partly independent evidence
        return count * gradient, count * (changes.T @ self.inverse @ changes)
