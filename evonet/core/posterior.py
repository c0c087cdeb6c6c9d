"""Laplace's approximation: around their best values, the weights are normal.

Their precision is A = β·H + diag(α), where H is the Gauss-Newton matrix.
"""

import math
from functools import cached_property
from typing import Any

import numpy as np

from evonet.core.kernels.algebra import invert, whiten
from evonet.core.kernels.priors import INPUT_TO_OUTPUT, N_FAMILIES, OUTPUT_BIAS
from evonet.core.objective import Derivatives, Objective, Trace
from evonet.core.prior import Prior, hyperprior_for
from evonet.core.sensitivity import link_lines

# On each family's α. One set of weights stands in for the whole posterior, which is exact for a
# line, and else is the less safe the larger they are.
_CAUTION = np.where(np.arange(N_FAMILIES) == INPUT_TO_OUTPUT, 1.0, 2.0)
_SETTLED = 1.5  # as a factor on any α/β
LEAST_NOISE = 1e-12  # as a variance of the standardised target
_LEAST_SPARE = 0.08  # of the rows, to measure the noise with


class Posterior:
    """A subclass sets ``error``, ``determined`` and ``log_determinant`` from its form of A."""

    error: float
    determined: np.ndarray  # γ = 1 − α·(A⁻¹)ᵢᵢ: how far the rows, not the prior, set each weight
    log_determinant: float

    def __init__(self, objective: Objective, weights: np.ndarray, prior: Prior) -> None:
        self.objective, self.weights, self.prior = objective, weights, prior
        self.penalty = prior.penalty(objective, weights)

    @cached_property
    def n_determined(self) -> float:
        return float(self.determined.sum())

    @cached_property
    def best_beta(self) -> float:
        """(rows − Σγ)/SSE: the precision of the noise."""
        data = self.objective.data
        if not data.squared:
            return 1.0
        rows = data.n_observations
        spare = max(rows - self.n_determined, 0.01 * rows)
        beta = 1 / max(2 * self.error / spare, LEAST_NOISE)
        # With few rows to spare, β would run away, and the network would interpolate.
        return min(beta, self.prior.beta) if spare < _LEAST_SPARE * rows else beta

    @cached_property
    def best_prior(self) -> Prior:
        """Each family's α moves so that Σ α·w² = Σ γ, steadied by its first value."""
        data, (alphas, families, _) = self.objective.data, self.penalty
        hyperprior, scales = hyperprior_for(data), self.prior.scales
        gammas = np.bincount(families, self.determined, N_FAMILIES)
        pulls = np.bincount(families, alphas * self.weights**2, N_FAMILIES) / _CAUTION
        crowded = min(len(self.objective.structure.used_inputs) / data.total_weight, 1)
        firmness = hyperprior.firmness + hyperprior.crowding * crowded
        best = (gammas + firmness) / (
            pulls / scales + firmness / np.asarray(self.prior.first_scales)
        )
        best[OUTPUT_BIAS] = scales[OUTPUT_BIAS]
        return self.prior._replace(scales=best, beta=self.best_beta)

    @property
    def is_settled(self) -> bool:
        """Whether the best prior would hold the weights about as firmly as the present one."""
        now, best = self.prior, self.best_prior
        ratios = (best.scales * (now.beta / best.beta) / now.scales).tolist()
        return min(ratios) > 1 / _SETTLED and max(ratios) < _SETTLED

    @cached_property
    def log_evidence(self) -> float:
        """The log-probability of the targets, given the structure, at the best β."""
        data, beta = self.objective.data, self.best_beta
        if not self.error < math.inf or not self.log_determinant < math.inf:
            return -math.inf
        # Only the determined directions of A grow with β.
        log_determinant = self.log_determinant + self.n_determined * math.log(
            beta / self.prior.beta
        )
        value = self.penalty.log_density - log_determinant / 2 - beta * self.error
        if data.squared:
            value += data.n_observations * math.log(beta / (2 * math.pi)) / 2
        return value

    def sum_variances(self, trace: Trace, directions: np.ndarray, curvatures: np.ndarray) -> Any:
        """The variance of each row's outputs' sums, along one direction for each row.

        This is the same for every row, as in generalised cross-validation.
        """
        n_directions = self.objective.data.n_outputs - (
            self.objective.data.output_activation == "softmax"
        )
        return self.n_determined / (n_directions * self.prior.beta * curvatures.sum() + 1e-300)


class ExactPosterior(Posterior):
    """With the whole of A. ``root`` is the S with S·Sᵀ = A⁻¹."""

    def __init__(
        self,
        objective: Objective,
        weights: np.ndarray,
        prior: Prior,
        derivatives: Derivatives | None = None,
    ) -> None:
        super().__init__(objective, weights, prior)
        self.error, self.gradient, curvature = derivatives or objective.derivatives(weights)
        self.root, self.variances = np.empty_like(curvature), np.ones(len(weights))
        alphas = self.penalty.alphas
        self.log_determinant = invert(curvature, prior.beta, alphas, self.root, self.variances)
        self.determined = np.maximum(1 - alphas * self.variances, 0)

    def whitened(self, lines: np.ndarray) -> np.ndarray:
        """Sᵀ·lines, in their place."""
        whiten(self.root, lines)
        return lines

    def sum_variances(self, trace: Trace, directions: np.ndarray, curvatures: np.ndarray) -> Any:
        jacobian = trace.jacobian
        along = jacobian[0] if len(jacobian) == 1 else np.einsum("kr,kjr->jr", directions, jacobian)
        lines = self.whitened(link_lines(self.objective.structure, trace.values, along))
        return np.einsum("ij,ij->j", lines, lines)
