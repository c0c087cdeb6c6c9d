"""A forecaster's settings, tried from past origins beside the naive forecasts."""

import warnings
from typing import NamedTuple

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from sklearn.base import clone

from evonet.forecasting.forecaster import LEAST_POINTS, Forecaster

OURS, NAIVE, SEASONAL = "evonet", "naive", "seasonal naive"
_N_FITS, _POINTS_FOR_ONE_FIT, _ORIGINS_PER_FIT = 3, 5000, 8


class Backtest(NamedTuple):
    """``errors`` has a row for each forecast value: its step, and each method's error."""

    errors: pd.DataFrame
    coverage: float  # of our 90% intervals
    n_origins: int

    @property
    def scores(self) -> pd.DataFrame:
        errors = self.errors.drop(columns="step")
        return pd.DataFrame({"MAE": errors.abs().mean(), "RMSE": errors.pow(2).mean() ** 0.5})


def backtest(forecaster: Forecaster, horizon: int, n_jobs: int | None = None) -> Backtest | None:
    """Each fit sees only what came before its origins. None if the series is too short.

    A driver's future is given to it only as far as it is given for the real forecast.
    """
    y = forecaster.series_.y
    n, known = len(y), np.flatnonzero(~np.isnan(y))
    if len(known) <= LEAST_POINTS:
        return None
    start = max(n - max(3 * horizon, n // 5), n // 2, known[LEAST_POINTS - 1] + 1)
    n_fits = _N_FITS if n < _POINTS_FOR_ONE_FIT else 1
    last = max(n - horizon, (start + n) // 2)
    after_values = known[:-1] + 1  # a forecaster's origin is the place after its last value
    wanted = np.linspace(start, last, n_fits * _ORIGINS_PER_FIT)
    origins = np.unique(after_values[np.searchsorted(after_values[:-1], wanted.astype(int))])
    groups = [group for group in np.array_split(origins, n_fits) if len(group)]
    parts = Parallel(n_jobs)(delayed(_roll)(forecaster, group, horizon) for group in groups)
    table = pd.concat([frame for part in parts for frame in part]).dropna(subset=OURS)
    return Backtest(table.drop(columns="inside").dropna(axis=1), table.inside.mean(), len(origins))


def _roll(whole: Forecaster, origins: np.ndarray, horizon: int) -> list[pd.DataFrame]:
    (y, drivers, *_), n = whole.series_, len(whole.series_.y)
    given = np.zeros((horizon, drivers.shape[1]), bool)
    given[: len(drivers) - n] = ~np.isnan(drivers[n : n + horizon])
    periods = whole.calendar_.seasons() or []
    season = whole.season_ if whole.season_ > 1 else min(periods, default=1)
    bridged, frames = pd.Series(y).ffill().to_numpy(), []
    series = pd.Series(y, whole.calendar_.times(np.arange(n)))
    driven = drivers.shape[1] > 0

    def before(origin: int) -> tuple[pd.Series, pd.DataFrame | None]:
        return series.iloc[:origin], pd.DataFrame(drivers[:origin]) if driven else None

    with warnings.catch_warnings(action="ignore", category=UserWarning):  # the notes, once more
        forecaster = clone(whole).fit(*before(origins[0]))
        for origin in origins.tolist():
            forecaster.update(*before(origin))
            actual = y[origin : origin + horizon]
            steps = np.arange(len(actual))
            future = np.where(given[steps], drivers[origin + steps], np.nan) if driven else None
            lower, upper = np.array(forecaster.predict_interval(len(actual), future))
            ours = forecaster.predict(len(actual), future).to_numpy()
            guesses = {OURS: ours, NAIVE: bridged[origin - 1]}
            if 1 < season <= origins[0]:
                guesses[SEASONAL] = bridged[origin - season + steps % season]
            errors = {name: actual - guess for name, guess in guesses.items()}
            inside = (lower <= actual) & (actual <= upper)
            frames.append(pd.DataFrame({"step": steps + 1, **errors, "inside": inside}))
    return frames
