"""A Kronecker-factored curvature, for networks too wide for the whole Gauss-Newton matrix.

Each layer's block of H is taken as (the second moments of its inputs) ⊗ (the mean curvature
at its outputs), and the layers as independent: K-FAC, after Martens and Grosse (2015).
"""

import numpy as np

from evonet.network.objective import Objective
from evonet.network.prior import Prior
from evonet.network.sensitivity import score_derivatives, unit_reach, with_ones
from evonet.refinement.curvature import Posterior

_CURVATURE_ROWS = 512
_MOMENT_ROWS = 1024
_MOST_DIRECTIONS = 128
_LEAST_ALPHA = 1e-6


class _Layer:
    """One layer's block of A, as D^½·(I + C ⊗ M)·D^½ with D = diag(α), in its eigenvectors.

    Past ``_MOST_DIRECTIONS`` inputs, the lesser eigenvalues of C are replaced by their mean.
    """

    def __init__(
        self, inputs: np.ndarray, weights: np.ndarray, alphas: np.ndarray, curvature: np.ndarray
    ) -> None:
        self.spread = np.maximum(alphas, _LEAST_ALPHA)[:, None] ** -0.5
        table = with_ones(inputs) * np.sqrt(weights / weights.sum())[:, None] * self.spread.T
        values, self.left = _leading_moments(table)
        self.n_lesser = max(min(table.shape) - len(values), 0)
        unexplained = max(np.vdot(table, table) - values.sum(), 0.0)
        strengths, self.right = np.linalg.eigh(curvature)
        strengths = np.maximum(strengths, 0)
        self.ratios = np.outer(values, strengths)
        self.lesser_ratios = strengths * (unexplained / self.n_lesser if self.n_lesser else 0)
        self.lesser_shrink = (1 + self.lesser_ratios) ** -0.5
        self.shrink = (1 + self.ratios) ** -0.5 - self.lesser_shrink

    def root(self, layer: np.ndarray) -> np.ndarray:
        """(I + C ⊗ M)^-½ · layer."""
        turned = layer @ self.right
        leading = self.left @ (self.shrink * (self.left.T @ turned))
        return (leading + turned * self.lesser_shrink) @ self.right.T

    def determined(self) -> np.ndarray:
        shares = self.left**2
        outside = np.maximum(1 - shares.sum(axis=1, keepdims=True), 0)
        outside *= self.n_lesser / max(outside.sum(), 1)
        counts = shares @ (1 - 1 / (1 + self.ratios)) + outside * (1 - self.lesser_shrink**2)
        return counts @ self.right.T**2

    def log_determinant(self) -> float:
        return np.log1p(self.ratios).sum() + self.n_lesser * np.log1p(self.lesser_ratios).sum()


def _leading_moments(table: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The leading eigenvalues and eigenvectors of tableᵀ·table."""
    if table.shape[1] <= _MOST_DIRECTIONS:
        values, vectors = np.linalg.eigh(table.T @ table)
        return np.maximum(values, 0), vectors
    # The rows are in random order, so the first ones start a power iteration.
    rough = table.astype(np.float32)
    guess = rough.T @ (rough @ rough[: _MOST_DIRECTIONS // 4].T)
    basis = np.linalg.qr(guess.astype(np.float64))[0]
    values, vectors = _leading_moments(table @ basis)
    return values, basis @ vectors


class KroneckerCurvature:
    """Approximates A = β·H + diag(α), in time and memory linear in the number of inputs."""

    def __init__(self, objective: Objective, genome: np.ndarray, prior: Prior) -> None:
        architecture = objective.architecture
        inputs, targets, weights = objective.rows.head(
            min(_CURVATURE_ROWS, 2**21 // architecture.n_outputs**2)
        )
        hidden = architecture.hidden(genome, inputs)
        _, at_outputs = score_derivatives(objective, architecture.scores(genome, hidden), targets)
        at_outputs *= (weights * (prior.beta * objective.total_weight / weights.sum()))[
            :, None, None
        ]
        reach = unit_reach(architecture, genome, hidden)
        at_units = np.tensordot(reach @ at_outputs, reach, ([0, 2], [0, 2]))
        moments = objective.rows.head(_MOMENT_ROWS)
        output_alphas = np.repeat(prior.alphas[-2:], [hidden.shape[1], 1])
        places = architecture.split(np.arange(len(genome)))
        first = _Layer(moments.inputs, moments.weights, prior.alphas[:-2], at_units)
        second = _Layer(hidden, weights, output_alphas, at_outputs.sum(axis=0))
        self.layers = [(np.vstack(places[:2]), first), (np.vstack(places[2:]), second)]
        self.n_weights = len(genome)
        self.n_targets = objective.total_weight * architecture.n_outputs

    def to_weights(self, whitened: np.ndarray) -> np.ndarray:
        """S · whitened, where S·Sᵀ = A⁻¹."""
        result = np.empty(self.n_weights)
        for places, layer in self.layers:
            result[places] = layer.spread * layer.root(whitened[places])
        return result

    def to_whitened(self, gradient: np.ndarray) -> np.ndarray:
        """Sᵀ · gradient."""
        result = np.empty(self.n_weights)
        for places, layer in self.layers:
            result[places] = layer.root(layer.spread * gradient[places])
        return result

    def posterior(self) -> Posterior:
        determined = np.empty(self.n_weights)
        for places, layer in self.layers:
            determined[places] = layer.determined()
        log_determinant = sum(layer.log_determinant() for _, layer in self.layers)
        # The factored form has a higher rank than H: no more weights are determined than targets.
        share = 1 / np.hypot(1, determined.sum() / self.n_targets)
        return Posterior(share * determined, -share * log_determinant / 2)
