"""The forecaster."""

import warnings
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, clone
from sklearn.utils import check_consistent_length
from sklearn.utils.validation import check_is_fitted

from evonet.calibration.conformal import LEVEL
from evonet.checks import check_level, check_number, is_among, is_integer, require
from evonet.estimators import EvoMLP, EvoMLPRegressor
from evonet.forecasting.calendar import Calendar
from evonet.forecasting.dynamics import Dynamics, Series, padded
from evonet.forecasting.widths import Widths, backtest_errors
from evonet.limits import LIMITS
from evonet.tables.columns import listed
from evonet.tables.encoder import TableEncoder, as_table, feature_names, select_inputs

LEAST_POINTS = 5
_FITTED_SHARE = 0.65  # of the series, for the fit that is tested on the rest
_POINTS_FOR_LEVELS, _WITH_DRIVERS = 150, 30  # fewer cannot show that a series keeps returning
_POINTS_FOR_LAGS = 24  # fewer cannot show that a network helps
_CHANCE = 1.6  # over the root of the tested points: the gain that a useless network may show


class Forecaster(BaseEstimator):
    """Forecasts a series from its own past, and from any drivers.

    Parameters
    ----------
    estimator : a regressor, or None
        Learns the next value from the lags. None is ``EvoMLPRegressor``, which chooses among them.
    lags : "auto", int or list of int
        The lags that are offered: those up to a number, or those listed. "auto" is up to 30, as the
        series' length allows, and the season's.
    season : "auto" or int
        The steps in a season; 1 for none. "auto" tries a day, a week and a year if there are dates,
        and else the lags at which the series is most like itself.
    random_state : int or None

    Attributes
    ----------
    season_ : int
        That of the strongest season, or 1 if the series shows none.
    lags_ : list of int
        Those that the network uses.
    estimator_ : the fitted regressor, or None
        None if no network did better than smoothing alone, on the last part of the series.
    notes_ : list of str
        What was done about unsorted rows and missing periods.
    """

    calendar_: Calendar
    indexed_: bool  # whether y was a Series, so that the forecasts are too
    encoder_: TableEncoder | None
    series_: Series

    def __init__(
        self,
        estimator: Any = None,
        lags: Any = "auto",
        season: int | str = "auto",
        random_state: Any = None,
    ) -> None:
        self.estimator = estimator
        self.lags = lags
        self.season = season
        self.random_state = random_state

    def fit(self, y: Any, X: Any = None) -> Self:
        """``y`` is an array, or a Series with a time index. ``X`` has the drivers, row for row.

        Rows at the end that have drivers and no ``y`` are the future.
        """
        check_number("season", self.season, 1, whole=True, also=["auto"])
        values, times = _values_and_times(y)
        known = times[~np.isnan(values)]
        if len(known) < LEAST_POINTS:
            raise ValueError(f"A forecast needs a series of at least {LEAST_POINTS} values.")
        fitted = clone(self)  # so that a fit that fails changes nothing
        fitted.calendar_ = Calendar.of(times[times >= known.min()])
        fitted.indexed_, fitted.encoder_ = isinstance(y, pd.Series), None
        if X is not None:
            fitted.encoder_ = TableEncoder(mark_gaps=False).fit(_rows(X, y)[times <= known.max()])
        names = feature_names(fitted.encoder_.inputs_) if fitted.encoder_ else []
        name = y.name if isinstance(getattr(y, "name", None), str) else "y"
        fitted.series_ = Series(np.empty(0), np.empty((0, len(names))), name, names)
        fitted._take(values, times, X)
        fitted._learn()
        for attribute, value in vars(fitted).items():
            if attribute.endswith("_"):
                setattr(self, attribute, value)
        return self

    def update(self, y: Any, X: Any = None) -> Self:
        """Take in new observations, without a refit. Those with no times follow the last."""
        check_is_fitted(self)
        values, times = _values_and_times(y)
        if isinstance(times, pd.RangeIndex) and times.start == 0:
            times = self.future_times(len(values))
        self._take(values, times, X if X is None else _rows(X, y))
        return self

    def predict(self, horizon: int, X: Any = None) -> Any:
        """The next values. ``X`` has the drivers' next rows; what it lacks is itself forecast."""
        return self._like_y(self._forecast(horizon, X)[0])

    def predict_interval(
        self, horizon: int, X: Any = None, level: float = LEVEL
    ) -> tuple[Any, Any]:
        """The lower and the upper bounds."""
        check_level(level)
        path, unknown = self._forecast(horizon, X)
        informed, blind = (widths.margins(horizon, level) for widths in self.widths_)
        margins = np.where(np.maximum.accumulate(unknown), np.maximum(informed, blind), informed)
        if self.dynamics_.floor > 0:
            lower, upper = path * np.exp(-margins), path * np.exp(margins)
        else:
            lower, upper = np.maximum(path - margins, self.dynamics_.floor), path + margins
        return self._like_y(lower), self._like_y(upper)

    def future_times(self, horizon: int) -> pd.Index:
        return self.calendar_.times(len(self.series_.y) + np.arange(horizon))

    @property
    def estimator_(self) -> Any:
        return self.dynamics_.network

    @property
    def season_(self) -> int:
        return next(iter(self.dynamics_.baseline.seasons.periods), 1)

    @property
    def lags_(self) -> list[int]:
        lags, network = self.dynamics_.lags, self.estimator_
        if network is None:
            return []
        if isinstance(network, EvoMLP):
            lags = lags[network.predictor_.relevances(network.n_features_in_)[: len(lags)] > 0]
        return lags.tolist()

    def _take(self, values: np.ndarray, times: pd.Index, X: Any) -> None:
        """Put the rows in their places. A value that is given replaces an earlier one."""
        places, old = self.calendar_.places(times), self.series_
        if not len(old.y):  # rows before the first value are no part of the series
            values, X = values[places >= 0], X if X is None else as_table(X)[places >= 0]
            places = places[places >= 0]
        if places.min() < 0 or places.max() > len(old.y) + LIMITS["steps in a series"]:
            raise ValueError(
                f"The times {times.min()} to {times.max()} do not continue the series."
            )
        length = max(places.max() + 1, len(old.drivers))
        y, drivers = padded(old.y, length), padded(old.drivers, length)
        changed = (y[places] != values)[~np.isnan(y[places] + values)]
        if places.min() == 0 and changed.sum() > max(len(changed) / 2, 1):
            raise ValueError(
                f"These rows begin where the series does, at {times.min()}, but hold other values. "
                "If they follow the series, give them their later times, or none."
            )
        y[places] = np.where(np.isnan(values), y[places], values)
        if X is not None:
            given = self._features(X)
            drivers[places] = np.where(np.isnan(given), drivers[places], given)
        y = y[: np.flatnonzero(~np.isnan(y))[-1] + 1]
        if len(old.y) and self.dynamics_.floor > 0 and np.nanmin(y) <= 0:
            raise ValueError(
                "The series was positive when it was fitted, and is no longer. Refit it."
            )
        self.series_, self.notes_ = old._replace(y=y, drivers=drivers), []
        if (np.diff(places) < 0).any():
            self.notes_.append("The rows were not in the order of time, and have been sorted.")
        if len(gaps := np.flatnonzero(np.isnan(y[len(old.y) :])) + len(old.y)):
            shown = listed(self.calendar_.times(gaps).astype(str).tolist(), 5, str)
            note = f"These periods have no value, and are bridged from the past: {shown}."
            self.notes_.append(note)
        for note in self.notes_:
            warnings.warn(note, stacklevel=3)

    def _features(self, X: Any) -> np.ndarray:
        """With NaN for what is unknown, which includes a driver that X has no column for."""
        if self.encoder_ is None:
            raise ValueError("This forecaster was fitted without drivers, so it takes no X.")
        names = [item.name for item in self.encoder_.inputs_]
        if set(names) & set(map(str, getattr(X, "columns", []))):
            X = as_table(X).reindex(columns=names)
        features, unknown = self.encoder_.encode(select_inputs(X, names))
        return np.where(unknown, np.nan, features)

    def _learn(self) -> None:
        """Test on the series' last part what its first teaches; then fit the better form on all."""
        series, lags = self.series_.before(len(self.series_.y)), self._offered_lags()
        periods = self.calendar_.seasons() if self.season == "auto" else [int(self.season)]
        # A lag's logarithm is seldom needed, and runs wild when a new value comes near zero.
        usual = EvoMLPRegressor(warp=None, calibration=None)
        estimator = usual if self.estimator is None else clone(self.estimator)
        if self.random_state is not None and "random_state" in estimator.get_params():
            estimator.set_params(random_state=self.random_state)
        known, driven = np.flatnonzero(~np.isnan(series.y)), bool(series.driver_names)
        start = int(known[int(_FITTED_SHARE * len(known))])
        for name, column in zip(series.driver_names, series.drivers[:start].T, strict=True):
            if np.isnan(column).all():
                raise ValueError(f"The driver {name!r} has too few early values.")
        first, enough = series.before(start), _WITH_DRIVERS if driven else _POINTS_FOR_LEVELS
        trials = [Dynamics.fit(first, periods, lags, None, on_levels=False)]
        for on_levels in [False, True][: (len(known) >= _POINTS_FOR_LAGS) + (len(known) >= enough)]:
            trials.append(Dynamics.fit(first, periods, lags, estimator, on_levels))
        best, errors = _best_trial(trials, series, start)
        blind = backtest_errors(best, series, start, False) if driven else errors
        self.widths_ = [Widths.of(each, len(series.y) - start) for each in (errors, blind)]
        estimator = None if best.network is None else estimator
        self.dynamics_ = Dynamics.fit(series, periods, lags, estimator, best.on_levels)

    def _offered_lags(self) -> list[int] | None:
        if is_among(self.lags, ["auto"]):
            return None
        lags = range(1, self.lags + 1) if is_integer(self.lags) else np.ravel(self.lags).tolist()
        holds = len(lags) > 0 and all(is_integer(k) and 0 < k < len(self.series_.y) for k in lags)
        allowed = "'auto', or whole numbers from 1 to below the series' length"
        require("lags", self.lags, holds, allowed)
        return list(lags)

    def _forecast(self, horizon: int, X: Any) -> tuple[np.ndarray, np.ndarray]:
        """The path, and the steps at which some driver is unknown."""
        check_is_fitted(self)
        check_number("horizon", horizon, 1, LIMITS["steps in a series"], whole=True)
        series, n = self.series_, len(self.series_.y)
        drivers = padded(series.drivers[: n + horizon], n + horizon)
        if X is not None:
            given = self._features(X)[:horizon]
            drivers[n : n + len(given)] = given
        path = self.dynamics_.paths(series._replace(drivers=drivers), np.array([n]), horizon)[0]
        return path, np.isnan(drivers[n:]).any(axis=1)

    def _like_y(self, values: np.ndarray) -> Any:
        if not self.indexed_:
            return values
        return pd.Series(values, self.future_times(len(values)), name=self.series_.name)


def _best_trial(trials: list[Dynamics], series: Series, start: int) -> tuple[Dynamics, np.ndarray]:
    """They come in rising order of risk. Each must gain clearly, and lose nothing far ahead."""
    best, errors = trials[0], backtest_errors(trials[0], series, start, True)
    for trial in trials[1:]:
        trial_errors = backtest_errors(trial, series, start, True)
        near, far = (
            np.nanmean(np.abs(trial_errors[:, :h])) / (np.nanmean(np.abs(errors[:, :h])) + 1e-300)
            for h in (2, None)
        )
        # Far ahead the errors overlap, and a lucky trend would look like skill.
        gain = near if best.network is None else np.sqrt(near * far)
        if gain < 1 - _CHANCE / np.sqrt(len(series.y) - start) and far < 1:
            best, errors = trial, trial_errors
    return best, errors


def _values_and_times(y: Any) -> tuple[np.ndarray, pd.Index]:
    require("The shape of y", np.shape(y), np.ndim(y) == 1, "that of one series")
    series = pd.Series(y)
    values, times = series.to_numpy(np.float64, na_value=np.nan), series.index
    require("y", "an infinite value", not np.isinf(values).any(), "finite")
    if times.inferred_type in ("date", "datetime"):
        times = pd.DatetimeIndex(times)
    timed = isinstance(times, pd.DatetimeIndex | pd.PeriodIndex) or times.dtype.kind in "iuf"
    require("The index of y", times[:1].tolist(), timed, "dates or numbers; see pandas.to_datetime")
    return values, times


def _rows(X: Any, y: Any) -> pd.DataFrame:
    check_consistent_length(X, y)
    return X if isinstance(X, pd.DataFrame) else as_table(X)
