"""How the size of the residuals changes with the prediction and with the inputs."""

import numpy as np
from msgspec import Struct
from numpy.polynomial.legendre import legvander
from scipy.stats import rankdata

SCORE = -1  # in place of a feature's index: the output's own sum
_MOST_DEGREE, _MOST_TERMS = 3, 4
_MOST_KNOTS, _ROWS_PER_KNOT = 24, 5
_DEGREE_COST = 3.5  # in χ², which chance seldom reaches
_SHRINKAGE = 6.0  # in rows that would show the same noise everywhere
_MOST_RATIO = 6.0  # of a miss to the usual one, so that a gross error cannot set the shape
_USUAL_RANK = 0.6  # of the usual miss, among all
_STEPS = 12


class Term(Struct):
    """A part of the noise's logarithm: straight between its knots, and level beyond them."""

    feature: int
    knots: np.ndarray
    values: np.ndarray


def relative_noise(terms: list[Term], X: np.ndarray, scores: np.ndarray) -> np.ndarray:
    parts = (
        np.interp(scores if t.feature == SCORE else X[:, t.feature], t.knots, t.values)
        for t in terms
    )
    return np.exp(sum(parts, np.zeros(len(scores))))


def noise_terms(
    X: np.ndarray, features: np.ndarray, scores: np.ndarray, sizes: np.ndarray, dependence: float
) -> list[Term]:
    """A gamma regression of the residuals' sizes, on polynomials in the ranks of a few variables.

    The score is always one of them. The ``features`` join it one by one, if a score test says so.
    ``dependence`` is how many rows count as one.
    """
    variables, names = np.column_stack([scores, X[:, features]]), [SCORE, *features.tolist()]
    bases, degrees = rank_polynomials(variables), np.zeros(len(names), int)
    sizes = sizes + 0.01 * np.median(sizes) + np.finfo(float).tiny
    costs = np.full((len(names), _MOST_DEGREE), _DEGREE_COST)
    costs[1:, 0] += 2 * np.log(len(names))  # for being the best of so many
    degrees[0] = 1
    for _ in range(_MOST_TERMS):
        chosen = np.arange(_MOST_DEGREE) < degrees[:, None]
        slopes = np.zeros(chosen.shape)
        slopes[chosen], ratios = _gamma_regression(bases[chosen], sizes, _SHRINKAGE * dependence)
        squares = np.square(bases @ (ratios - ratios.mean())) / (len(sizes) * ratios.var() + 1e-12)
        gains = np.where(chosen, 0, squares / dependence - costs).cumsum(axis=1)
        if gains.max() <= 0:
            break
        best, degree = np.unravel_index(gains.argmax(), gains.shape)
        degrees[best] = degree + 1
    terms = []
    for j in np.flatnonzero(slopes.any(axis=1)).tolist():
        # Each knot is a mean of several rows, so that a model file shows no row's own value.
        order = np.argsort(variables[:, j])
        parts = np.array_split(order, np.clip(len(order) // _ROWS_PER_KNOT, 2, _MOST_KNOTS))
        curve = slopes[j] @ bases[j]
        means = np.array([(variables[part, j].mean(), curve[part].mean()) for part in parts]).T
        knots, first = np.unique(means[0], return_index=True)
        terms.append(Term(names[j], knots, means[1, first]))
    return terms


def rank_polynomials(variables: np.ndarray) -> np.ndarray:
    """(variables, degrees, rows), with mean 0 and variance 1; or 0, where levels are too few."""
    ranks = 2 * (rankdata(variables.T, axis=1) - 0.5) / len(variables) - 1
    bases = np.ascontiguousarray(legvander(ranks, _MOST_DEGREE).transpose(2, 0, 1))
    for degree, basis in enumerate(bases):
        for earlier in bases[:degree]:
            basis -= earlier * np.mean(basis * earlier, axis=1, keepdims=True)
        size = np.sqrt(np.mean(basis * basis, axis=1, keepdims=True))
        basis /= np.where(size > 1e-6, size, np.inf)
    return bases[1:].transpose(1, 0, 2)


def _gamma_regression(
    basis: np.ndarray, sizes: np.ndarray, shrinkage: float
) -> tuple[np.ndarray, np.ndarray]:
    """The slopes, and each size over the one that they lead one to expect."""
    inverse = np.linalg.inv(basis @ basis.T + shrinkage * np.eye(len(basis)))
    logs, usual = np.log(sizes), int(_USUAL_RANK * len(sizes))
    slopes = inverse @ (basis @ (logs - logs.mean()))
    for _ in range(_STEPS):
        ratios = np.exp(logs - slopes @ basis)
        ratios = np.minimum(ratios, _MOST_RATIO * np.partition(ratios, usual)[usual])
        ratios /= ratios.mean()
        slopes += inverse @ (basis @ (ratios - 1) - shrinkage * slopes)
    return slopes, ratios
