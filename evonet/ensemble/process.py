"""A Gaussian process for a short table, averaged over its hyperparameters.

A few dozen rows cannot settle a length for each input, and the likeliest lengths overfit. So many
are drawn from the prior, and each is weighted by its evidence: this is importance sampling.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import gammaln, logsumexp, softmax

_N_DRAWS, _N_KEPT = 400, 16
# The logarithm of an input's factor has a part that all inputs share, and a part of its own.
_LOG_FACTOR, _SHARED_DEVIATION, _OWN_DEVIATION = -1.0, 1.5, 1.6
_LOG_NOISE, _NOISE_DEVIATION = -3.5, 2.5  # of its variance, over the signal's
_MOST_ADDITIVE = 3.0  # the part of the kernel that is a sum over the inputs, over the other part
_ROUGH_SHARE = 0.3


class Kernels(NamedTuple):
    """Several kernels 1/(1 + Σ factor·|difference|^power), each with an additive part."""

    factors: np.ndarray  # (kernels, inputs)
    rough: np.ndarray  # whether the power is 1, and not 2
    additive: np.ndarray
    noises: np.ndarray

    @classmethod
    def drawn(cls, n_inputs: int, rng: np.random.Generator) -> Kernels:
        shared = rng.normal(_LOG_FACTOR, _SHARED_DEVIATION, (_N_DRAWS, 1))
        return cls(
            np.exp(rng.normal(shared, _OWN_DEVIATION, (_N_DRAWS, n_inputs))) / n_inputs,
            rng.random(_N_DRAWS) < _ROUGH_SHARE,
            rng.uniform(0, _MOST_ADDITIVE, _N_DRAWS),
            rng.lognormal(_LOG_NOISE, _NOISE_DEVIATION, _N_DRAWS) + 1e-6,
        )

    def take(self, which: np.ndarray) -> Kernels:
        return Kernels(*(part[which] for part in self))

    def between(self, A: np.ndarray, B: np.ndarray) -> np.ndarray:
        """(kernels, rows of A, rows of B)."""
        gaps = np.abs(A.T[:, :, None] - B.T[:, None]).reshape(A.shape[1], -1)
        terms = np.vstack([gaps, gaps * gaps])
        factors = np.hstack([self.factors * side[:, None] for side in (self.rough, ~self.rough)])
        values = 1 / (1 + factors @ terms)
        values += (factors * self.additive[:, None]) @ (3 / (3 + terms))
        return values.reshape(-1, len(A), len(B))


class Process:
    """The inputs and the targets are standardised. The mean and amplitude are integrated out."""

    def __init__(
        self, X: np.ndarray, y: np.ndarray, sample_weight: np.ndarray, rng: np.random.Generator
    ) -> None:
        n, kernels = len(y), Kernels.drawn(X.shape[1], rng)
        values, diagonal = kernels.between(X, X), (slice(None), range(n), range(n))
        spreads = values[:, 0, 0] - values.mean(axis=(1, 2))  # the variance among the rows
        # With ones and y as two more rows, the Cholesky factor ends in L⁻¹·1 and L⁻¹·y.
        bordered = np.tile(np.eye(n + 2) * 1e30, (_N_DRAWS, 1, 1))
        bordered[:, :n, :n], bordered[:, n, :n], bordered[:, n + 1, :n] = values, 1, y
        bordered[diagonal] += np.outer(kernels.noises * spreads, 1 / sample_weight)
        roots = np.linalg.cholesky(bordered)
        ones, whitened = roots[:, n, :n], roots[:, n + 1, :n]
        counts = np.vecdot(ones, ones)
        energies = np.vecdot(whitened, whitened) - np.vecdot(whitened, ones) ** 2 / counts
        evidences = gammaln((n - 1) / 2) - (n - 1) / 2 * np.log(np.pi * energies)
        evidences -= np.log(roots[diagonal]).sum(axis=1) + np.log(counts) / 2
        self.log_evidence = float(logsumexp(evidences) - np.log(_N_DRAWS))
        kept = np.argsort(-evidences)[:_N_KEPT]
        self.X, self.y, self.shares = X, y, softmax(evidences[kept])
        self.kernels, self.amplitudes = kernels.take(kept), energies[kept] / (n - 1)
        # Ordinary kriging's system: its last row and column make the weights add up to 1.
        systems = np.tril(bordered[kept, :-1, :-1])
        systems[:, n, n] = 0
        self.inverses = np.linalg.inv(systems + np.tril(systems, -1).mT)
        self.weights = self.inverses[:, :, :n] @ y

    def predict(self, X: np.ndarray) -> np.ndarray:
        crossed = np.insert(self.kernels.between(X, self.X), len(self.y), 1, axis=2)
        return self.shares @ np.matvec(crossed, self.weights)

    def left_out(self, groups: np.ndarray | None = None) -> np.ndarray:
        """Each row's prediction, had neither the weights nor the shares seen it or its group."""
        residuals, densities = self._residuals(np.arange(len(self.y)) if groups is None else groups)
        shares = softmax(np.log(self.shares + 1e-300)[:, None] - densities, axis=0)
        return self.y - (shares * residuals).sum(axis=0)

    @property
    def left_out_densities(self) -> np.ndarray:
        """Their logarithms, for each row alone."""
        return -logsumexp(-self._residuals(np.arange(len(self.y)))[1], 0, self.shares[:, None])

    def _residuals(self, groups: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """For each kernel and row: the left-out residual, and its log-density."""
        covariances = np.linalg.inv(self.inverses[:, :-1, :-1] * (groups[:, None] == groups))
        residuals = np.matvec(covariances, self.weights[:, :-1])
        variances = covariances.diagonal(axis1=1, axis2=2) * self.amplitudes[:, None]
        return residuals, -(residuals**2 / variances + np.log(2 * np.pi * variances)) / 2
