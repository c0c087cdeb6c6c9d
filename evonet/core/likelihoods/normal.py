"""Normal noise: of one size, or in proportion to the target."""

import math
from dataclasses import replace
from typing import Any, Self

import numpy as np
from scipy.special import expit

from evonet.core.kernels.losses import LINEAR_SQUARED, LOGISTIC_SQUARED
from evonet.core.likelihoods.base import LEAST_VARIANCE, Estimate, Likelihood, Terms
from evonet.core.network import Network
from evonet.core.rows import Rows
from evonet.core.scaling import LogLink, Rectifier, Scaling

FIRST_PRECISION = 50.0
_LEAST_SPARE = 0.08  # of the rows, to measure the noise with
_DECADE = 10  # from the lowest tenth of the targets to the highest
_N_PROBES = 1024


def spans_decades(targets: np.ndarray) -> bool:
    low, high = np.quantile(targets, [0.1, 0.9])
    return bool(targets.min() > 0 and high > _DECADE * low)


class Normal(Likelihood):
    """y = activation(z) + noise, so that E is half the squared error."""

    name = "absolute"

    @property
    def compiled(self) -> tuple[int, float] | None:
        return LOGISTIC_SQUARED if self.activation == "logistic" else LINEAR_SQUARED, 0.0

    def terms(self, sums: np.ndarray, targets: np.ndarray) -> Terms:
        outputs = expit(sums) if self.activation == "logistic" else sums
        residuals = outputs - targets
        errors = np.einsum("kr,kr->r", residuals, residuals) / 2
        if self.activation != "logistic":
            return Terms(errors, residuals, np.ones(sums.shape))
        slopes = outputs * (1 - outputs)
        return Terms(errors, residuals * slopes, slopes * slopes)

    def log_normalisers(self, targets: np.ndarray) -> np.ndarray:
        return np.full(targets.shape[1], len(targets) * math.log(self.precision / math.tau) / 2)

    def best_precision(self, estimate: Estimate) -> float:
        """(observations − determined weights)/SSE (MacKay 1992)."""
        count = float(estimate.lines.sample_weight.sum()) * len(estimate.lines.targets)
        spare = max(count - estimate.n_determined, 0.01 * count)
        precision = 1 / max(2 * estimate.error / spare, LEAST_VARIANCE)
        # With few rows to spare, β would run away, and the network would interpolate.
        return min(precision, self.precision) if spare < _LEAST_SPARE * count else precision

    def finished(self, network: Network, rows: Rows) -> Network:
        """A graph for a positive target that spans decades gets a floor, if it may need one."""
        if (
            self.scaling.centre.any()
            or self.activation != "identity"
            or not spans_decades(rows.targets)
        ):
            return network
        X, rng = rows.inputs[:_N_PROBES], np.random.default_rng(0)
        corners = np.where(rng.random((_N_PROBES, X.shape[1])) < 0.5, X.min(axis=0), X.max(axis=0))
        lowest = network.predict(np.vstack([X, rng.permuted(X, axis=0), corners])).min()
        if lowest > 3 * self.scaling.scale[0] * self.precision**-0.5:
            return network
        floor = Rectifier(float(f"{rows.targets.min() / 2:.1g}"))
        return replace(network, targets=replace(network.targets, transforms={0: floor}))

    def log_densities(self, sums: np.ndarray, lines: Rows) -> np.ndarray:
        """Under the variance that these residuals have themselves."""
        squares, weights = 2 * self.terms(sums, lines.targets).errors, lines.sample_weight
        variance = max(squares @ weights / (weights.sum() * len(sums)), LEAST_VARIANCE)
        return -(squares / variance + len(sums) * math.log(math.tau * variance)) / 2


class LogNormal(Normal):
    """log y = z + noise, as for lives and rates, whose noise is a share of their value."""

    name = "relative"
    cost = 0.5  # with a smaller gain than this, the largest targets are usually predicted worse

    @classmethod
    def of(cls, rows: Rows) -> Self:
        scaling = Scaling.standard(np.log(rows.targets), rows.sample_weight)
        links: dict[int, Any] = dict.fromkeys(
            range(len(scaling.centre)), LogLink(min(math.log(rows.targets.max()) + 50, 700))
        )
        return cls(replace(scaling, transforms=links), precision=FIRST_PRECISION)

    def finished(self, network: Network, rows: Rows) -> Network:
        """A mean of logarithms gives the median. Duan's (1983) smearing makes that the mean."""
        ratios = rows.targets / network.predict(rows.inputs)
        factors = np.average(ratios, axis=0, weights=rows.sample_weight)
        centre = network.targets.centre + np.log(factors)
        return replace(network, targets=replace(network.targets, centre=centre))

    @staticmethod
    def noise_units(centres: np.ndarray) -> np.ndarray:
        return np.maximum(centres, np.finfo(float).tiny)
