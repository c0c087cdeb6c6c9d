"""How far forecasts have been off at each horizon, from origins that their fit never saw."""

import numpy as np
from msgspec import Struct
from scipy.special import stdtrit

from evonet.forecasting.dynamics import Dynamics, Series, padded

_MOST_ORIGINS, _USUAL_HORIZON, _MOST_HORIZON = 200, 24, 336
_GROWTH, _LEAST_GROWTH, _MOST_GROWTH = 0.5, 0.05, 1.0  # powers of the horizon; a random walk's is ½
_PRIOR_ERRORS = 10  # the usual growth counts as so many errors
_CAUTION = 1.15  # a series' future is less like its past than its past is like itself


def backtest_errors(
    dynamics: Dynamics, series: Series, start: int, drivers_known: bool
) -> np.ndarray:
    """(origins, horizon), with NaN past the end. For a positive series they are log ratios."""
    n, longest = len(series.y), max(dynamics.baseline.seasons.periods, default=0)
    horizon = min(max(_USUAL_HORIZON, 2 * longest), _MOST_HORIZON, n - start)
    origins = np.unique(np.linspace(start, n - 1, _MOST_ORIGINS).astype(int))
    actual = padded(series.y, n + horizon)[origins[:, None] + np.arange(horizon)]
    paths = dynamics.paths(series, origins, horizon, drivers_known)
    return np.log(actual / paths) if np.nanmin(series.y) > 0 else actual - paths


class Widths(Struct):
    deviations: np.ndarray  # at the horizons 1, 2, ...
    growth: float  # beyond those
    freedom: float  # of Student's t

    @classmethod
    def of(cls, errors: np.ndarray, n_points: int) -> Widths:
        """A power of the horizon, which gives way to the errors themselves where they are many.

        ``n_points`` is the length of the stretch that they come from.
        """
        counts, horizons = (~np.isnan(errors)).sum(axis=0), np.arange(1, errors.shape[1] + 1)
        seen = np.log(np.nansum(np.square(errors), axis=0) / np.maximum(counts, 1) + 1e-24) / 2
        # Forecasts whose horizons overlap share their errors.
        weights, logs = np.minimum(counts, (n_points + 1 - horizons) / horizons), np.log(horizons)
        centre, middle = np.average(logs, weights=weights), np.average(seen, weights=weights)
        pull = weights @ ((logs - centre) * (seen - middle)) + _PRIOR_ERRORS * _GROWTH
        growth = pull / (weights @ np.square(logs - centre) + _PRIOR_ERRORS)
        growth = float(np.clip(growth, _LEAST_GROWTH, _MOST_GROWTH))
        line = middle + growth * (logs - centre)
        blend = line + (seen - line) * weights / (weights + _PRIOR_ERRORS)
        rising = np.maximum.accumulate(blend - _LEAST_GROWTH / 5 * logs) + _LEAST_GROWTH / 5 * logs
        caution = 1 + (_CAUTION - 1) * min(50 / n_points, 1)
        return cls(caution * np.exp(rising), growth, max(float(counts[0]), 3.0))

    def margins(self, horizon: int, level: float) -> np.ndarray:
        n, horizons = len(self.deviations), np.arange(1, horizon + 1)
        beyond = np.maximum(horizons / n, 1) ** self.growth
        quantile = stdtrit(self.freedom, (1 + level) / 2)
        return quantile * self.deviations[np.minimum(horizons, n) - 1] * beyond
