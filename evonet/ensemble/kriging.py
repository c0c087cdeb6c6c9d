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
    held_out: np.ndarray  # its outputs for each centre, had that centre been left out
    amplitudes: np.ndarray  # each output's deviation under the Gaussian process
    usual_closeness: float  # most rows have a neighbour that is at least this close


def krige(centres: Rows, scaling: Scaling, columns: np.ndarray, classifies: bool) -> Kriged:
    """A layer with a unit on each row, and a distance in these ``columns`` of the table."""
    X, targets, sample_weight = centres
    standard = Scaling.standard(targets, sample_weight)
    if classifies:  # a rare class must not count for more than a common one
        standard = replace(standard, scale=np.full_like(standard.scale, standard.scale.max()))
    centred = standard.apply(targets)
    distance, noise = best_distance(centres._replace(targets=centred), scaling, columns)

    covariance = distance.closeness(X, distance.lines(X))[:, : len(X)]
    np.fill_diagonal(covariance, 0)
    usual_closeness = float(np.quantile(covariance.max(axis=1), 1 - _USUAL_SHARE))
    np.fill_diagonal(covariance, 1 + noise / sample_weight)
    # The transpose is the same matrix, in LAPACK's order.
    factor, _ = lapack.dpotrf(covariance.T, lower=True, overwrite_a=True)
    weights = cho_solve((factor, True), centred, check_finite=False)
    # A left-out row's miss is its weight, over its entry on the diagonal of K⁻¹.
    root, _ = lapack.dtrtri(factor, lower=True, overwrite_c=True)
    held_out = centred - weights / np.einsum("ij,ij->j", root, root)[:, None]

    layer = RadialLayer(distance, X.copy(), weights * standard.scale, standard.centre)
    amplitudes = standard.scale * np.sqrt(np.mean(weights * centred, axis=0))
    return Kriged(layer, standard.undo(held_out), amplitudes, usual_closeness)
