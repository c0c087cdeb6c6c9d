"""An amount that is often zero, and never less."""

import math
from dataclasses import replace
from typing import Self

import numpy as np
from scipy.optimize import brentq
from scipy.special import erfcx, log_ndtr, ndtri_exp

from evonet.core.likelihoods.base import LEAST_VARIANCE, Estimate, Likelihood, Terms
from evonet.core.network import Network
from evonet.core.rows import Rows
from evonet.core.scaling import Rectifier, Scaling

_GOLDEN = (math.sqrt(5) - 1) / 2  # its multiples spread evenly over [0, 1]
_SHARP = 0.002  # of the target's deviation; a narrower bend is a corner


class Tobit(Likelihood):
    """y = max(z + normal noise, 0): a zero is a value that is censored from above (Tobin 1958)."""

    name = "zero-censored"
    scale_free = False

    @classmethod
    def of(cls, rows: Rows) -> Self:
        scaling = Scaling.standard(rows.targets, rows.sample_weight)
        return cls(replace(scaling, centre=np.zeros(1), transforms={0: Rectifier()}), precision=4.0)

    def terms(self, sums: np.ndarray, targets: np.ndarray) -> Terms:
        deviation, censored = self.precision**-0.5, targets[0] == 0
        residuals, curvatures = sums - targets, np.ones_like(sums)
        errors, scores = np.square(residuals[0]) / 2, sums[0, censored] / deviation
        hazards = math.sqrt(2 / math.pi) / erfcx(scores / math.sqrt(2))  # the inverse Mills ratio
        errors[censored] = -log_ndtr(-scores) / self.precision
        residuals[0, censored] = deviation * hazards
        curvatures[0, censored] = np.clip(hazards * (hazards - scores), 0, 1)
        return Terms(errors, residuals, curvatures)

    def log_normalisers(self, targets: np.ndarray) -> np.ndarray:
        return (targets[0] > 0) * math.log(self.precision / math.tau) / 2

    def best_precision(self, estimate: Estimate) -> float:
        """One fixed-point step on the likelihood's equation for the noise."""
        lines = estimate.lines
        linear = self.linearise(estimate.sums, lines)
        pulls = (linear.slopes * (estimate.sums - lines.targets))[0]
        measured = (lines.targets[0] > 0) @ lines.sample_weight
        beyond = (lines.targets[0] == 0) & (pulls < 0)  # the zeros whose sums lie below zero
        spare = max(measured - estimate.n_determined, 0.1 * measured, 0.1)
        spare -= self.precision * pulls[beyond].sum()
        return 1 / max(float(pulls[~beyond].sum() / spare), LEAST_VARIANCE)

    def finished(self, network: Network, rows: Rows) -> Network:
        """Noise rounds the corner at zero. The bend's width makes the mean prediction right."""
        unit, scores = float(network.targets.scale[0]), network.predict_scores(rows.inputs)

        def excess(width: float) -> float:
            means = Rectifier(width=width * unit).undo(scores * unit)
            return float(rows.sample_weight @ (means - rows.targets)[:, 0]) / unit

        width = brentq(excess, _SHARP, 1e3) * unit if excess(_SHARP) < 0 < excess(1e3) else 0.0
        link = Rectifier(width=float(f"{width:.2g}"))
        return replace(network, targets=replace(network.targets, transforms={0: link}))

    @staticmethod
    def centres(network: Network, scores: np.ndarray, output: int) -> np.ndarray:
        return scores[:, output] * network.targets.scale[output]

    def residuals(self, targets: np.ndarray, centres: np.ndarray) -> np.ndarray:
        """A zero gets one of the residuals that would have led to it (Dunn and Smyth 1996)."""
        deviation = self.scaling.scale[0] * self.precision**-0.5
        shares = np.arange(1, len(targets) + 1) * _GOLDEN % 1
        drawn = deviation * ndtri_exp(np.log(shares) + log_ndtr(-centres / deviation))
        return np.where(targets > 0, targets - centres, drawn)
