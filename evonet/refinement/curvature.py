"""The matrix A = β·H + diag(α) that Levenberg-Marquardt and the evidence both need."""

from typing import NamedTuple

import numpy as np
from scipy.linalg import lapack

from evonet.network.objective import Objective


class Posterior(NamedTuple):
    """What the evidence needs of A⁻¹, the covariance of the weights."""

    determined: np.ndarray  # 1 − α·(A⁻¹)ᵢᵢ: how far the data, not the prior, set each weight
    log_occam: float  # ½·Σ log α − ½·log det A


class ExactCurvature:
    """The whole Gauss-Newton matrix."""

    def __init__(self, objective: Objective, weights: np.ndarray) -> None:
        self.matrix = objective.gauss_newton(weights)

    def solve(self, diagonal: np.ndarray, vector: np.ndarray) -> np.ndarray:
        """(H + diag(diagonal))⁻¹ · vector."""
        return lapack.dpotrs(self._factor(1.0, diagonal), vector, lower=True)[0]

    def posterior(self, beta: float, alphas: np.ndarray) -> Posterior:
        root = self.inverse_root(beta, alphas)
        variances = np.einsum("ij,ij->j", root, root)
        log_occam = np.log(root.diagonal() * np.sqrt(alphas)).sum()
        return Posterior(np.maximum(1 - alphas * variances, 0), log_occam)

    def inverse_root(self, beta: float, alphas: np.ndarray) -> np.ndarray:
        """R with RᵀR = A⁻¹."""
        return lapack.dtrtri(self._factor(beta, alphas), lower=True, overwrite_c=True)[0]

    def _factor(self, beta: float, diagonal: np.ndarray) -> np.ndarray:
        # H is positive semi-definite up to rounding; this much of its own diagonal outweighs that.
        for jitter in 1e-13, 1e-9, 1e-3:
            matrix = beta * self.matrix
            entries = matrix.reshape(-1)[:: len(matrix) + 1]
            entries += jitter * entries + diagonal
            factor, failed = lapack.dpotrf(matrix.T, lower=True, overwrite_a=True)
            if not failed:
                return factor
        raise FloatingPointError("The curvature of the error is not finite.")
