"""A network that gives a series' next value from its past, and is fed its own forecasts."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import reduce
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.lib.stride_tricks import sliding_window_view
from sklearn.base import clone

from evonet.estimators import EvoMLP, NoSkillWarning
from evonet.forecasting.smoothing import Baseline
from evonet.tables.columns import unused_name

_MOST_LAGS, _POINTS_PER_LAG = 30, 10
_MOST_DRIVER_LAGS, _POINTS_PER_DRIVER_LAG = 6, 15
_LEAST_SHARE = 0.1  # of the least value, to which a series that was never negative may fall


class Series(NamedTuple):
    """Evenly spaced values, with NaN for a gap. The drivers may go on into the future."""

    y: np.ndarray
    drivers: np.ndarray  # (places, features)
    name: str
    driver_names: list[str]

    def before(self, origin: int) -> Series:
        return self._replace(y=self.y[:origin], drivers=self.drivers[:origin])


@dataclass(frozen=True, eq=False)
class Dynamics:
    """On *changes*, the network corrects the smoothing, from the latest changes of the adjusted
    series and of the drivers. On *levels* it gives the value itself, from the latest values. That
    suits a series which keeps returning to where it has been.
    """

    on_levels: bool
    baseline: Baseline
    driver_baselines: list[Baseline]  # to forecast a driver whose future is unknown
    lags: np.ndarray
    n_driver_lags: int  # from the present one back
    limits: tuple[float, float]  # on the network's output, so that feedback cannot run away
    floor: float
    network: Any = None  # without one, this is smoothing alone

    @classmethod
    def fit(
        cls,
        series: Series,
        periods: Sequence[int] | None,
        lags: Any,
        estimator: Any,
        on_levels: bool,
    ) -> Dynamics:
        y, n, least = series.y, len(series.y), float(np.nanmin(series.y))
        baseline = Baseline.of(y, periods, factors=least > 0)
        if lags is None:
            seasonal = [period + k for period in baseline.seasons.periods for k in (0, 1)]
            recent = range(1, int(np.clip(n // _POINTS_PER_LAG, 1, _MOST_LAGS)) + 1)
            lags = [*recent, *(lag for lag in seasonal if 4 * lag < n)]
        periods = baseline.seasons.periods if periods is None else periods
        unfitted = cls(
            on_levels,
            baseline,
            [Baseline.of(column, periods, factors=False) for column in series.drivers[:n].T],
            np.unique(lags),
            1 + min(n // _POINTS_PER_DRIVER_LAG, _MOST_DRIVER_LAGS),
            (0.0, 0.0),
            _LEAST_SHARE * least if least >= 0 else -np.inf,
        )
        return unfitted if estimator is None else unfitted._trained(series, estimator)

    def names(self, series: Series) -> list[str]:
        """Of the network's inputs."""
        change = "" if self.on_levels else "_change"
        names = [f"{series.name}{change}_lag{lag}" for lag in self.lags]
        for lag in range(self.n_driver_lags):
            names += [name + change + f"_lag{lag}" * (lag > 0) for name in series.driver_names]
        names += ["season", "season_lag1", "step"] if self.on_levels else series.driver_names
        return reduce(lambda done, name: [*done, unused_name(name, done)], names, [])

    def paths(
        self, series: Series, origins: np.ndarray, horizon: int, drivers_known: bool = True
    ) -> np.ndarray:
        """(origins, horizon). From each origin on, the target is never looked at."""
        back, places = self._lookback, origins[:, None] + np.arange(-self._lookback, horizon)
        adjusted, states = self.baseline.run(series.y)
        values = self._watched(adjusted)[np.clip(places, 0, origins[:, None] - 1)]
        drivers, state = self._drivers(series, places, origins, drivers_known), states.at(origins)
        for step in range(back, back + horizon):
            window = slice(step - back, step + 1)
            inputs = self._inputs(values[:, window], drivers[:, window], places[:, step])
            outputs = self._predict(inputs, series).clip(*self.limits)
            values[:, step] = outputs + (0 if self.on_levels else state.forecasts().mean(axis=0))
            state = state.advanced(outputs)
        future = values[:, back:]
        if not self.on_levels:
            future = self.baseline.seasons.restored(future, places[:, back:])
        return np.maximum(future, self.floor)

    @property
    def _lookback(self) -> int:
        return max(int(self.lags.max()), self.n_driver_lags) + 1

    def _watched(self, adjusted: np.ndarray) -> np.ndarray:
        """The series whose lags the network sees."""
        return self.baseline.seasons.restored(adjusted) if self.on_levels else adjusted

    def _trained(self, series: Series, estimator: Any) -> Dynamics:
        n, (adjusted, states) = len(series.y), self.baseline.run(series.y)
        rows = np.flatnonzero(~np.isnan(series.y))
        rows = rows[min(self._lookback, len(rows) // 4) :]
        watched, drivers = self._watched(adjusted), self._filled_drivers(series.drivers[:n])
        inputs = self._inputs(self._windows(watched), self._windows(drivers), np.arange(n))[rows]
        target = watched[rows] - (0 if self.on_levels else states.forecasts().mean(axis=0)[rows])
        name = series.name if self.on_levels else "correction"
        with warnings.catch_warnings(action="ignore", category=NoSkillWarning):  # smoothing may do
            table = pd.DataFrame(inputs, columns=self.names(series))
            network = clone(estimator).fit(table, pd.Series(target, name=name))
        slack = (3 if self.on_levels else 0.5) * np.ptp(target)
        return replace(self, network=network, limits=(target.min() - slack, target.max() + slack))

    def _windows(self, values: np.ndarray) -> np.ndarray:
        """A view with each place's past along its second axis. The first value fills the start."""
        extended = values[np.arange(-self._lookback, len(values)).clip(0)]
        return np.moveaxis(sliding_window_view(extended, self._lookback + 1, axis=0), -1, 1)

    def _inputs(self, values: np.ndarray, drivers: np.ndarray, places: np.ndarray) -> np.ndarray:
        """From windows that end at the places to be forecast."""
        recent, now = -1 - self.lags, -1 - np.arange(self.n_driver_lags)
        if self.on_levels:
            season = self.baseline.seasons.effect(places[:, None] - [0, 1])
            parts = [values[:, recent], drivers[:, now], season, places]
        else:
            changes = values[:, recent] - values[:, recent - 1]
            parts = [changes, drivers[:, now] - drivers[:, now - 1], drivers[:, now[:1]]]
        return np.hstack([part.reshape(len(places), -1) for part in parts], dtype=np.float64)

    def _filled_drivers(self, drivers: np.ndarray) -> np.ndarray:
        """A gap gets what the driver's own past would have forecast."""
        filled = drivers.copy()
        for column, baseline in zip(filled.T, self.driver_baselines, strict=True):
            gaps = np.isnan(column)
            column[gaps] = baseline.seasons.restored(baseline.run(column)[0])[gaps]
        return filled

    def _drivers(
        self, series: Series, places: np.ndarray, origins: np.ndarray, known: bool
    ) -> np.ndarray:
        """(origins, places, features)."""
        drivers = self._filled_drivers(padded(series.drivers, places.max() + 1))[places.clip(0)]
        back, horizon = self._lookback, places.shape[1] - self._lookback
        for j, baseline in enumerate([] if known else self.driver_baselines):
            drivers[:, back:, j] = baseline.paths(series.drivers[:, j], origins, horizon)
        return drivers

    def _predict(self, inputs: np.ndarray, series: Series) -> np.ndarray:
        if self.network is None:
            return np.zeros(len(inputs))
        if isinstance(self.network, EvoMLP):  # a data frame's checks would take most of the time
            return self.network.predictor_.outputs(inputs)[:, 0]
        return np.ravel(self.network.predict(pd.DataFrame(inputs, columns=self.names(series))))


def padded(values: np.ndarray, length: int) -> np.ndarray:
    """With rows of NaN at the end, if it has fewer than ``length``."""
    missing = np.full((max(length - len(values), 0), *values.shape[1:]), np.nan)
    return np.concatenate([values, missing])
