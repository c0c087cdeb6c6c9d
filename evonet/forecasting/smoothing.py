"""Exponential smoothing, which carries a series' level and trend past its end.

Each rule forecasts f = level + drift + φ·trend. With e the error, level ← f + α·e, and
trend ← φ·trend + β·e. The mean of a few different rules is safer than the best one.
"""

from collections.abc import Sequence
from itertools import product
from typing import NamedTuple

import numpy as np
from msgspec import Struct

from evonet.core.kernels.compiling import kernel
from evonet.forecasting.seasons import Seasons, find_seasons

N_FIELDS = 6  # of a rule: α, β, φ, the drift, and the first level and trend
_ALPHAS = [0.02, 0.05, 0.1, 0.15, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 1.0]
_TREND_SHARES = [0.0, 0.05, 0.15, 0.4]  # β/α
_DAMPINGS = [0.8, 0.9, 0.97]
_FIRST_POINTS, _MOST_POINTS, _MOST_STEPS = 10, 5000, 24
_CLEARLY_WORSE = 2.5  # times the best rule's error, for a rule to be left out of the mean


class Smoothed(NamedTuple):
    """The state of each rule, before each place and after the last: (rules, places + 1)."""

    rules: np.ndarray
    levels: np.ndarray
    trends: np.ndarray

    @classmethod
    def of(cls, rules: np.ndarray, values: np.ndarray) -> Smoothed:
        return cls(rules, *_smooth(np.ascontiguousarray(rules), np.array(values, np.float64)))

    def at(self, places: np.ndarray) -> Smoothed:
        return Smoothed(self.rules, self.levels[:, places], self.trends[:, places])

    def forecasts(self) -> np.ndarray:
        """By each rule."""
        return self.levels + self.rules[:, [3]] + self.rules[:, [2]] * self.trends

    def advanced(self, errors: np.ndarray | float) -> Smoothed:
        alpha, beta, damping = self.rules.T[:3, :, None]
        levels, trends = self.forecasts() + alpha * errors, damping * self.trends + beta * errors
        return Smoothed(self.rules, levels, trends)


class Baseline(Struct):
    """Seasons and smoothing together: what a series' own past says, before any network."""

    seasons: Seasons
    rules: np.ndarray

    @classmethod
    def of(cls, y: np.ndarray, periods: Sequence[int] | None, factors: bool) -> Baseline:
        seasons = find_seasons(y, periods, factors)
        return cls(seasons, _best_rules(seasons.removed(y)))

    def run(self, y: np.ndarray) -> tuple[np.ndarray, Smoothed]:
        """The series without its seasons, with each gap filled from the past; and the states."""
        adjusted = self.seasons.removed(y)
        states = Smoothed.of(self.rules, adjusted)
        return np.where(np.isnan(y), states.forecasts().mean(axis=0)[:-1], adjusted), states

    def paths(self, y: np.ndarray, origins: np.ndarray, horizon: int) -> np.ndarray:
        """(origins, horizon). An *origin* is the first place that is not yet known."""
        state, steps = self.run(y)[1].at(origins), []
        for _ in range(horizon):
            steps.append(state.forecasts().mean(axis=0))
            state = state.advanced(0.0)
        return self.seasons.restored(np.transpose(steps), origins[:, None] + np.arange(horizon))


def _best_rules(values: np.ndarray) -> np.ndarray:
    """With half the series' slope (the Theta method), with all of it, and with a damped trend."""
    places = np.flatnonzero(~np.isnan(values))
    known, head = values[places], slice(_FIRST_POINTS)
    slope, (first_slope, first_level) = _line(places, known)[0], _line(places[head], known[head])
    starts = {alpha: known[: round(1 / alpha)].mean() for alpha in _ALPHAS}
    theta, drifting = (
        [(a, 0, 0, drift, starts[a] - drift * (1 + 1 / a) / 2, 0) for a in _ALPHAS]
        for drift in (slope / 2, slope)
    )
    damped = [
        (a, a * share, damping, 0, first_level - first_slope, first_slope)
        for a, share, damping in product(_ALPHAS, _TREND_SHARES, _DAMPINGS)
    ]
    families = map(np.array, [theta, drifting, damped])
    rules = np.array([_best(family, values[:_MOST_POINTS]) for family in families])
    errors = _errors_ahead(rules, values)
    return rules[errors <= _CLEARLY_WORSE * errors.min()]


def _errors_ahead(rules: np.ndarray, values: np.ndarray) -> np.ndarray:
    """Each rule's root mean square, some steps ahead, where a steady trend shows best."""
    steps = int(np.clip(len(values) // 3, 1, _MOST_STEPS))
    state = Smoothed.of(rules, values).at(np.arange(len(values) - steps + 1))
    for _ in range(steps - 1):
        state = state.advanced(0.0)
    return np.sqrt(np.nanmean(np.square(state.forecasts() - values[steps - 1 :]), axis=1))


def _line(places: np.ndarray, values: np.ndarray) -> np.ndarray:
    return np.polyfit(places, values, 1) if len(places) > 1 else np.array([0, values[0]])


def _best(rules: np.ndarray, values: np.ndarray) -> np.ndarray:
    errors = Smoothed.of(rules, values).forecasts()[:, :-1] - values
    return rules[np.nansum(np.square(errors), axis=1).argmin()]


@kernel
def _smooth(rules: np.ndarray, values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """A missing value is no surprise."""
    levels = np.empty((len(rules), len(values) + 1))
    trends = np.empty_like(levels)
    for k in range(len(rules)):
        levels[k, 0], trends[k, 0] = rules[k, 4], rules[k, 5]
        for t in range(len(values)):
            forecast = levels[k, t] + rules[k, 3] + rules[k, 2] * trends[k, t]
            error = 0.0 if np.isnan(values[t]) else values[t] - forecast
            levels[k, t + 1] = forecast + rules[k, 0] * error
            trends[k, t + 1] = rules[k, 2] * trends[k, t] + rules[k, 1] * error
    return levels, trends
