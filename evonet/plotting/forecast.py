"""A series and its forecast, and the errors of a backtest."""

from typing import TYPE_CHECKING, Any, Self

import numpy as np
import pandas as pd
from matplotlib import dates
from matplotlib.axes import Axes

from evonet.plotting.display import BLUE, GREY, ORANGE, Display, whole_ticks
from evonet.plotting.text import literal

if TYPE_CHECKING:
    from evonet.forecasting import Forecaster
    from evonet.forecasting.backtest import Backtest

_LEVELS = {0.9: 0.18, 0.5: 0.3}  # and the opacity of each band
_LEAST_SHOWN, _SHOWN_PER_STEP = 150, 6


class ForecastDisplay(Display):
    """The end of a series, its forecast, and a fan of the 50% and 90% intervals."""

    size = (10.0, 4.0)

    def __init__(self, forecaster: Forecaster, horizon: int, X: Any = None) -> None:
        y, name = forecaster.series_.y, forecaster.series_.name
        places = np.arange(len(y))[-max(_LEAST_SHOWN, _SHOWN_PER_STEP * horizon) :]
        self.past = pd.Series(y[places], forecaster.calendar_.times(places), name=name)
        future = np.asarray(forecaster.predict(horizon, X))
        self.future = pd.Series(future, forecaster.future_times(horizon))
        self.bands = {level: forecaster.predict_interval(horizon, X, level) for level in _LEVELS}

    @classmethod
    def from_estimator(
        cls, forecaster: Forecaster, horizon: int, X: Any = None, *, ax: Axes | None = None
    ) -> Self:
        return cls(forecaster, horizon, X).plot(ax)

    def _draw(self, ax: Axes) -> None:
        before, after = (
            times.to_timestamp() if isinstance(times, pd.PeriodIndex) else times
            for times in (self.past.index, self.future.index)
        )
        # The fan opens from the last measurement.
        ahead, last = before[-1:].append(after), self.past.iloc[-1]
        ax.plot(before, self.past, ".-", color="black", lw=1, ms=3, label="measured")
        ax.plot(ahead, np.r_[last, self.future], color=BLUE, lw=1.8, label="forecast")
        for level, bounds in self.bands.items():
            (low, high), label = (np.r_[last, side] for side in bounds), f"{level:.0%} interval"
            ax.fill_between(ahead, low, high, color=BLUE, lw=0, alpha=_LEVELS[level], label=label)
        if isinstance(before, pd.DatetimeIndex):
            ax.xaxis.set_major_formatter(dates.ConciseDateFormatter(ax.xaxis.get_major_locator()))
        else:
            whole_ticks(ax.xaxis)
        ax.set_ylabel(literal(self.past.name))
        self._legend_below()


class BacktestDisplay(Display):
    """Each method's mean error against the steps ahead."""

    size = (10.0, 3.4)

    def __init__(self, backtest: Backtest) -> None:
        self.backtest = backtest

    def _draw(self, ax: Axes) -> None:
        errors = self.backtest.errors.abs().groupby("step").mean()
        styles = zip(errors, [BLUE, GREY, ORANGE], ["o-", "s--", "^:"], strict=False)
        for name, colour, style in styles:
            ax.plot(errors[name], style, color=colour, label=name, markevery=1 + len(errors) // 25)
        ax.set(xlabel="Steps ahead", ylabel="Mean absolute error", ylim=(0, None))
        whole_ticks(ax.xaxis)
        self._legend_below()
