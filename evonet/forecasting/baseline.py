"""Seasons and smoothing together: what a series' own past says, before any network."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from evonet.forecasting.seasons import Seasons, find_seasons
from evonet.forecasting.smoothing import Smoothed, best_rules


class Baseline(NamedTuple):
    seasons: Seasons
    rules: np.ndarray

    @classmethod
    def of(cls, y: np.ndarray, periods: Sequence[int] | None, factors: bool) -> Baseline:
        seasons = find_seasons(y, periods, factors)
        return cls(seasons, best_rules(seasons.removed(y, np.arange(len(y)))))

    def run(self, y: np.ndarray) -> tuple[np.ndarray, Smoothed]:
        """The series without its seasons, with each gap filled from the past; and the states."""
        adjusted = self.seasons.removed(y, np.arange(len(y)))
        states = Smoothed.of(self.rules, adjusted)
        return np.where(np.isnan(y), states.forecasts().mean(axis=0)[:-1], adjusted), states

    def paths(self, y: np.ndarray, origins: np.ndarray, horizon: int) -> np.ndarray:
        """(origins, horizon). An *origin* is the first place that is not yet known."""
        state, steps = self.run(y)[1].at(origins), []
        for _ in range(horizon):
            steps.append(state.forecasts().mean(axis=0))
            state = state.advanced(0.0)
        return self.seasons.restored(np.transpose(steps), origins[:, None] + np.arange(horizon))
