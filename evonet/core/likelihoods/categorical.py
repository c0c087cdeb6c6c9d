"""Classes."""

import numpy as np
from scipy.special import expit

from evonet.core.kernels.losses import LOGISTIC_LOG, SOFTMAX_LOG
from evonet.core.likelihoods.base import Likelihood, Terms
from evonet.core.rows import Rows


class Categorical(Likelihood):
    """E is the log-loss: under a softmax, or with a logistic output for each class or for one."""

    name = "classes"
    squared = False

    @property
    def compiled(self) -> tuple[int, float]:
        return SOFTMAX_LOG if self.activation == "softmax" else LOGISTIC_LOG, 0.0

    def terms(self, sums: np.ndarray, targets: np.ndarray) -> Terms:
        """Under a softmax the curvature is diag(p) − p·pᵀ, and this gives p."""
        if self.activation == "softmax":
            gaps = sums - sums.max(axis=0)
            chances = np.exp(gaps)
            chances /= (mass := chances.sum(axis=0))
            return Terms(np.log(mass) - (targets * gaps).sum(axis=0), chances - targets, chances)
        chances = expit(sums)
        errors = np.maximum(sums, 0) - targets * sums - np.log(np.maximum(chances, 1 - chances))
        return Terms(errors.sum(axis=0), chances - targets, chances * (1 - chances))

    def weigh(self, jacobian: np.ndarray, curvatures: np.ndarray) -> np.ndarray:
        if self.activation == "softmax":  # diag(p) − p·pᵀ = Σ p_k·(e_k − p)·(e_k − p)ᵀ
            chances = curvatures / (curvatures.sum(axis=0) + 1e-300)
            jacobian -= np.einsum("kr,kjr->jr", chances, jacobian)
        return super().weigh(jacobian, curvatures)

    def log_densities(self, sums: np.ndarray, lines: Rows) -> np.ndarray:
        floor = least_probability(lines.sample_weight.sum(), len(sums))
        return np.log(np.exp(-self.terms(sums, lines.targets).errors) + floor)


def least_probability(n_rows: float, n_outputs: int) -> float:
    """N rows cannot show that a mistake is much rarer than one in N."""
    return float(1 / (max(n_rows, 100) * max(n_outputs, 2)))
