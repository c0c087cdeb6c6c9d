"""Laplace's approximation: around their best values, the weights are normal (MacKay 1992).

Their precision is A = β·H + diag(α), where H is the Gauss-Newton matrix.
"""

import math
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np

from evonet.core.kernels.algebra import invert, whiten
from evonet.core.kernels.priors import INPUT_TO_OUTPUT, N_FAMILIES, OUTPUT_BIAS
from evonet.core.objective import Derivatives, Objective, Trace, link_lines
from evonet.core.prior import Hyperparameters, hyperprior_for
from evonet.core.rows import Rows

# On each family's α. One set of weights stands in for the whole posterior, which is exact for a
# line, and else is the less safe the larger they are.
_CAUTION = 2.0
_SETTLED = 1.5  # as a factor on any α/β
_MOST_LEFT_OUT = 2.0  # of a row's weight; a larger one counts many observations


class Posterior:
    """A subclass sets ``error``, ``determined`` and ``log_determinant`` from its form of A."""

    error: float
    determined: np.ndarray  # γ = 1 − α·(A⁻¹)ᵢᵢ: how far the rows, not the prior, set each weight
    log_determinant: float

    def __init__(self, objective: Objective, weights: np.ndarray, hyper: Hyperparameters) -> None:
        self.objective = Objective(objective.data, objective.structure, hyper.likelihood)
        self.weights, self.hyper, self.penalty = weights, hyper, hyper.penalty(objective, weights)

    @property
    def lines(self) -> Rows:
        return self.objective.data.lines

    @cached_property
    def sums(self) -> np.ndarray:
        trace = self.objective.trace(self.weights, every_input=False)
        return trace.values[-len(trace.jacobian) :].copy()

    @cached_property
    def n_determined(self) -> float:
        return float(self.determined.sum())

    @cached_property
    def best_hyper(self) -> Hyperparameters:
        """Each family's α moves so that Σ α·w² = Σ γ, steadied by its first value."""
        (likelihood, precisions, first), (alphas, families, _) = self.hyper, self.penalty
        hyperprior, objective = hyperprior_for(likelihood), self.objective
        gammas = np.bincount(families, self.determined, N_FAMILIES)
        pulls = np.bincount(families, alphas * self.weights**2, N_FAMILIES) / _CAUTION
        pulls[INPUT_TO_OUTPUT] *= _CAUTION
        crowded = min(len(objective.structure.used_inputs) / objective.data.total_weight, 1)
        firmness = hyperprior.firmness + hyperprior.crowding * crowded
        best = (gammas + firmness) / (pulls / precisions + firmness / np.asarray(first))
        best[OUTPUT_BIAS] = precisions[OUTPUT_BIAS]
        return Hyperparameters(likelihood.refitted(self), best, first)

    @property
    def is_settled(self) -> bool:
        """Whether the best hyperparameters would hold the weights about as these do."""
        now, best = self.hyper, self.best_hyper
        ratios = (best.precisions * (now.beta / best.beta) / now.precisions).tolist()
        if (before := now.likelihood.dependence) and (after := best.likelihood.dependence):
            ratios.append(after.strength / before.strength)
        return min(ratios) > 1 / _SETTLED and max(ratios) < _SETTLED

    @cached_property
    def log_evidence(self) -> float:
        """The log-probability of the scaled targets, given the structure, at the best β."""
        if not self.error < math.inf or not self.log_determinant < math.inf:
            return -math.inf
        now, best = self.hyper.likelihood, self.best_hyper.likelihood
        best = replace(best, dependence=now.dependence) if now.dependence else best
        # Only the determined directions of A grow with β.
        growth = self.n_determined * math.log(best.precision / now.precision)
        occam = self.penalty.log_density - (self.log_determinant + growth) / 2
        return best.log_likelihood(self) + occam

    @cached_property
    @np.errstate(all="ignore")
    def left_out_densities(self) -> np.ndarray:
        """The logarithm of each row's density, had the fit not seen that row."""
        likelihood, real = self.best_hyper.likelihood, self.lines.sample_weight > 0
        return likelihood.log_densities(self.left_out * real, self.lines)

    @cached_property
    @np.errstate(all="ignore")
    def left_out(self) -> np.ndarray:
        """The outputs' sums z, after one Newton step away from each row.

        With g and c the slope and the curvature of the row's error in z, and v the variance of z,
        the step is v·g/(1 − v·c). With several outputs, these are along the slope's direction.
        """
        trace, likelihood = self.objective.trace(self.weights, False), self.hyper.likelihood
        sums, sample_weight = trace.values[-len(trace.jacobian) :], self.lines.sample_weight
        _, directions, curvatures = likelihood.terms(sums, self.lines.targets)
        slopes = directions
        if len(sums) > 1:
            directions = slopes / np.sqrt(np.square(slopes).sum(axis=0) + 1e-300)
            curvatures = np.square(likelihood.weigh(directions[:, None].copy(), curvatures))[:, 0]
        curvatures = curvatures.sum(axis=0)
        # The variance of dependent rows' sums is mostly shared, and so is no row's own leverage.
        kind = Posterior if likelihood.dependence else type(self)
        variances = kind.sum_variances(self, trace, directions, sample_weight * curvatures)
        variances = variances * (likelihood.precision * np.minimum(sample_weight, _MOST_LEFT_OUT))
        return sums + variances / np.maximum(1 - variances * curvatures, 1e-6) * slopes

    def sum_variances(self, trace: Trace, directions: np.ndarray, curvatures: np.ndarray) -> Any:
        """The variance of each row's sums, along one direction for each row.

        This is the same for every row, as in generalised cross-validation.
        """
        n_directions = len(directions) - (self.hyper.likelihood.activation == "softmax")
        return self.n_determined / (n_directions * self.hyper.beta * curvatures.sum() + 1e-300)


class ExactPosterior(Posterior):
    """With the whole of A. ``root`` is the S with S·Sᵀ = A⁻¹."""

    def __init__(
        self,
        objective: Objective,
        weights: np.ndarray,
        hyper: Hyperparameters,
        derivatives: Derivatives | None = None,
    ) -> None:
        super().__init__(objective, weights, hyper)
        self.error, self.gradient, curvature = derivatives or self.objective.derivatives(weights)
        self.root, self.variances = np.empty_like(curvature), np.ones(len(weights))
        alphas = self.penalty.alphas
        self.log_determinant = invert(curvature, hyper.beta, alphas, self.root, self.variances)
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
