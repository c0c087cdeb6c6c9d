"""Noise with heavy tails, under which a gross error has almost no pull."""

import math
from dataclasses import replace
from typing import Self

import numpy as np

from evonet.core.kernels.losses import STUDENT
from evonet.core.likelihoods.base import LEAST_VARIANCE, Estimate, Likelihood, Terms
from evonet.core.likelihoods.normal import LogNormal
from evonet.core.rows import Rows
from evonet.core.scaling import Scaling, median_and_spread

_FREEDOM = 4.0  # ν
_LOG_PEAK = (
    math.lgamma((_FREEDOM + 1) / 2) - math.lgamma(_FREEDOM / 2) - math.log(_FREEDOM * math.pi) / 2
)
_REACH = 8  # in deviations of the target; what lies further out has no say in its scaling


class StudentT(Likelihood):
    """E = ½·c·log(1 + r²/c), with c = (ν + 1)/β. A small residual r sees a squared error."""

    name = "heavy-tailed"
    scale_free = False

    @classmethod
    def of(cls, rows: Rows) -> Self:
        centre, spread = median_and_spread(rows.targets)
        reach = np.where(spread > 0, _REACH * spread, np.inf)
        clipped = np.clip(rows.targets, centre - reach, centre + reach)
        return cls(Scaling.standard(clipped, rows.sample_weight), precision=_FREEDOM + 1)

    @property
    def compiled(self) -> tuple[int, float]:
        return STUDENT, (_FREEDOM + 1) / self.precision

    def terms(self, sums: np.ndarray, targets: np.ndarray) -> Terms:
        residuals, width = sums - targets, (_FREEDOM + 1) / self.precision
        excess = np.square(residuals) / width
        errors = width / 2 * np.log1p(excess).sum(axis=0)
        return Terms(errors, residuals / (1 + excess), 1 / (1 + excess))

    def log_normalisers(self, targets: np.ndarray) -> np.ndarray:
        peak = _LOG_PEAK + math.log(self.precision * _FREEDOM / (_FREEDOM + 1)) / 2
        return np.full(targets.shape[1], len(targets) * peak)

    def best_precision(self, estimate: Estimate) -> float:
        """One step of expectation-maximisation."""
        lines = estimate.lines
        linear = self.linearise(estimate.sums, lines)
        squares = np.sum(np.square(linear.slopes) / (linear.curvatures + 1e-300))
        spare = max(lines.sample_weight.sum() * len(lines.targets) - estimate.n_determined, 1)
        return 1 / max(float(squares / spare), LEAST_VARIANCE)


class LogStudentT(StudentT):
    """The same for the target's logarithm."""

    name = "relative, heavy-tailed"
    cost, noise_units = LogNormal.cost, staticmethod(LogNormal.noise_units)

    @classmethod
    def of(cls, rows: Rows) -> Self:
        likelihood = super().of(rows._replace(targets=np.log(rows.targets)))
        links = LogNormal.of(rows).scaling.transforms
        return replace(likelihood, scaling=replace(likelihood.scaling, transforms=links))
