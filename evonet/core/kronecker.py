"""A Kronecker-factored posterior, for networks too wide for the whole Gauss-Newton matrix.

Each block's part of H is taken as (the second moments of its sources) ⊗ (the mean curvature
in its units), and the blocks as independent: K-FAC, after Martens and Grosse (2015).
"""

import numpy as np

from evonet.core.objective import Objective
from evonet.core.posterior import Posterior
from evonet.core.prior import Hyperparameters
from evonet.core.units import PRODUCT

_MOST_ROWS = 1024
_MOST_JACOBIAN = 2**23  # outputs × units × rows
_MOST_DIRECTIONS = 128
_LEAST_ALPHA = 1e-6


class _Block:
    """One block's part of A, as D^½·(I + C ⊗ M)·D^½ with D = diag(α), in its eigenvectors.

    In a table that is both wide and long, the lesser eigenvalues of C are replaced by their mean.
    """

    def __init__(
        self, inputs: np.ndarray, weights: np.ndarray, alphas: np.ndarray, curvature: np.ndarray
    ) -> None:
        self.spread = np.maximum(alphas, _LEAST_ALPHA)[:, None] ** -0.5
        table = inputs * np.sqrt(weights / weights.sum())[:, None]
        table *= self.spread.T
        values, self.left = _leading_moments(table)
        self.n_lesser = max(min(table.shape) - len(values), 0)
        unexplained = max(np.einsum("ij,ij", table, table) - values.sum(), 0.0)
        eigenvalues, self.right = np.linalg.eigh(curvature)
        eigenvalues = np.maximum(eigenvalues, 0)
        self.ratios = np.outer(values, eigenvalues)
        self.lesser_ratios = eigenvalues * (unexplained / self.n_lesser if self.n_lesser else 0)
        self.lesser_shrink = (1 + self.lesser_ratios) ** -0.5
        self.shrink = (1 + self.ratios) ** -0.5 - self.lesser_shrink

    def root(self, block: np.ndarray) -> np.ndarray:
        """(I + C ⊗ M)^-½ · block."""
        turned = block @ self.right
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
    if len(table) <= 2 * _MOST_DIRECTIONS:  # few rows span few directions, so all can be had
        values, vectors = np.linalg.eigh(table @ table.T)
        kept = values > 1e-12 * values[-1]
        return values[kept], table.T @ (vectors[:, kept] / np.sqrt(values[kept]))
    # The rows are in random order, so the first ones start a power iteration.
    rough = table.astype(np.float32)
    guess = rough.T @ (rough @ rough[: _MOST_DIRECTIONS // 4].T)
    basis = np.linalg.qr(guess.astype(np.float64))[0]
    values, vectors = _leading_moments(table @ basis)
    return values, basis @ vectors


class FactoredPosterior(Posterior):
    """In time and memory that are linear in the number of inputs."""

    def __init__(
        self,
        objective: Objective,
        weights: np.ndarray,
        hyper: Hyperparameters,
        error: float | None = None,
    ) -> None:
        super().__init__(objective, weights, hyper)
        objective, structure, data = self.objective, objective.structure, objective.data
        self.error = objective.error_and_gradient(weights)[0] if error is None else error
        n_rows = min(_MOST_ROWS, _MOST_JACOBIAN // (structure.n_outputs * len(structure.units)))
        sample = objective.sample(n_rows)
        values, _, jacobian, _ = sample.sensitivity(weights)
        shares, n_rows = sample.data.rows.sample_weight, sample.data.n_rows
        self.blocks: list[tuple[np.ndarray, _Block]] = []
        self.determined, log_determinant = np.empty(len(weights)), 0.0
        for kind, node, size, start, sources in structure.blocks:
            if kind == PRODUCT:
                continue
            lines = jacobian[:, node - structure.first_unit :][:, :size]
            curvature = np.tensordot(lines, lines, ([0, 2], [0, 2]))
            curvature *= hyper.beta * data.total_weight / sample.data.total_weight
            places = start + np.arange(size * len(sources)).reshape(size, -1).T
            inputs = values[list(sources), :n_rows].T
            block = _Block(inputs, shares, self.penalty.alphas[places[:, 0]], curvature)
            self.blocks.append((places, block))
            self.determined[places] = block.determined()
            log_determinant += block.log_determinant()
        # The factored form has a higher rank than H: no more weights are determined than targets.
        share = 1 / max(self.determined.sum() / (data.total_weight * data.n_outputs), 1)
        self.determined *= share
        log_alphas = np.log(np.maximum(self.penalty.alphas, _LEAST_ALPHA)).sum()
        self.log_determinant = share * log_determinant + log_alphas

    def to_weights(self, whitened: np.ndarray) -> np.ndarray:
        """S · whitened, where S·Sᵀ = A⁻¹."""
        result = np.empty(len(whitened))
        for places, block in self.blocks:
            result[places] = block.spread * block.root(whitened[places])
        return result

    def to_whitened(self, gradient: np.ndarray) -> np.ndarray:
        """Sᵀ · gradient."""
        result = np.empty(len(gradient))
        for places, block in self.blocks:
            result[places] = block.root(block.spread * gradient[places])
        return result
