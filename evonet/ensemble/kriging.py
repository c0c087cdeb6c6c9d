"""The weights of a radial layer, and what it would say of rows that it had not seen."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy.linalg import cho_solve, lapack

from evonet.ensemble.distance import best_distance
from evonet.ensemble.radial import RadialLayer
from evonet.network.rows import Rows
from evonet.network.scaling import Scaling
from evonet.uncertainty.folds import Fold

_USUAL_SHARE = 0.9  # of the rows


class Kriged(NamedTuple):
    layer: RadialLayer
    held_out: np.ndarray  # its outputs for the folds' test rows, or for each centre left out
    amplitudes: np.ndarray  # each output's deviation under the Gaussian process
    usual_closeness: float  # most rows have a neighbour that is at least this close


def krige(
    rows: Rows,
    n_centres: int,
    scaling: Scaling,
    columns: np.ndarray,
    folds: list[Fold],
    classifies: bool,
) -> Kriged:
    """A layer on the first rows, with a distance in these ``columns`` of the table."""
    X, targets, sample_weight = centres = rows.head(n_centres)
    standard = Scaling.standard(targets, sample_weight)
    if classifies:  # a rare class must not count for more than a common one
        standard = replace(standard, scale=np.full_like(standard.scale, standard.scale.max()))
    centred = standard.apply(targets)
    distance, noise = best_distance(centres._replace(targets=centred), scaling, columns)
    lines, n = distance.lines(X), len(X)
    covariance = distance.closeness(X, lines)[:, :n]
    np.fill_diagonal(covariance, 0)
    usual_closeness = float(np.quantile(covariance.max(axis=1), 1 - _USUAL_SHARE))
    np.fill_diagonal(covariance, 1 + noise / sample_weight)
    factor, weights = _solved(covariance, centred)

    def tested(fold: Fold) -> np.ndarray:
        train = fold.train[fold.train < n]
        _, own = _solved(covariance[np.ix_(train, train)], centred[train])
        return distance.closeness(rows.inputs[fold.test], lines)[:, train] @ own

    if folds:
        held_out = np.vstack([tested(fold) for fold in folds])
    else:  # a left-out row's miss is its weight over its entry on the diagonal of K⁻¹
        root, _ = lapack.dtrtri(factor, lower=True, overwrite_c=True)
        held_out = centred - weights / np.einsum("ij,ij->j", root, root)[:, None]
    layer = RadialLayer(distance, X.copy(), weights * standard.scale, standard.centre)
    amplitudes = standard.scale * np.sqrt(np.mean(weights * centred, axis=0))
    return Kriged(layer, standard.undo(held_out), amplitudes, usual_closeness)


def _solved(covariance: np.ndarray, targets: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Cholesky's factor of K, and K⁻¹·targets."""
    factor, _ = lapack.dpotrf(covariance.T, lower=True)  # the transpose is in LAPACK's order
    return factor, cho_solve((factor, True), targets, check_finite=False)
