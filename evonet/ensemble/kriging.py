"""The weights of a radial layer, and what it would say of rows that it had not seen."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy.linalg import cho_solve, lapack

from evonet.core.rows import Rows
from evonet.core.scaling import Scaling
from evonet.ensemble.distance import best_distance
from evonet.ensemble.radial import RadialLayer

_USUAL_SHARE = 0.9  # of the rows


class Kriged(NamedTuple):
    layer: RadialLayer
    held_out: np.ndarray  # its outputs for each row, had that row been left out


def krige(centres: Rows, scaling: Scaling, columns: np.ndarray, classifies: bool) -> Kriged:
    """A layer with a unit on each row, and a distance in these ``columns`` of the table."""
    X, targets, sample_weight, _ = centres
    standard, inputs = Scaling.standard(targets, sample_weight), scaling.take(columns)
    if classifies:  # a rare class must not count for more than a common one
        standard = replace(standard, scale=np.full_like(standard.scale, standard.scale.max()))
    centred, scaled = standard.apply(targets), inputs.apply(X)
    # The units level off beyond the rows, so a ridge regression carries a target's trend.
    gram = (scaled.T * sample_weight) @ scaled + len(columns) * np.eye(len(columns))
    smoother = np.linalg.solve(gram, scaled.T * sample_weight) * (not classifies)
    trend = smoother @ centred
    rest, slopes = centred - scaled @ trend, np.zeros((X.shape[1], targets.shape[1]))
    slopes[columns] = trend / inputs.scale[:, None] * standard.scale
    distance, noise = best_distance(centres._replace(targets=rest), scaling, columns)

    covariance = distance.closeness(X, distance.lines(X))[:, : len(X)]
    np.fill_diagonal(covariance, 0)
    usual_closeness = float(np.quantile(covariance.max(axis=1), 1 - _USUAL_SHARE))
    np.fill_diagonal(covariance, 1 + noise / sample_weight)
    # The transpose is the same matrix, in LAPACK's order.
    factor, _ = lapack.dpotrf(covariance.T, lower=True, overwrite_a=True)
    weights = cho_solve((factor, True), rest, check_finite=False)
    # A left-out row's residual is its weight, over its entry on the diagonal of K⁻¹(I - H), where
    # H is the trend's hat matrix.
    pulled = np.einsum("ij,ji->i", cho_solve((factor, True), scaled, check_finite=False), smoother)
    root, _ = lapack.dtrtri(factor, lower=True, overwrite_c=True)
    held_out = centred - weights / (np.einsum("ij,ij->j", root, root) - pulled)[:, None]

    biases = standard.centre - inputs.centre @ slopes[columns]
    amplitudes = standard.scale * np.sqrt(np.mean(weights * rest, axis=0))
    layer = RadialLayer(
        distance, X.copy(), weights * standard.scale, biases, slopes, amplitudes, usual_closeness
    )
    return Kriged(layer, standard.undo(held_out))
