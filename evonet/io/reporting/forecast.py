"""A forecast's table, verdict and page."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from evonet.forecasting import Forecaster
from evonet.forecasting.backtest import OURS, Backtest
from evonet.io.exporting.forecast import forecaster_text
from evonet.io.reporting.figures import draw
from evonet.io.reporting.page import page_files
from evonet.plotting.forecast import BacktestDisplay, ForecastDisplay

_LEAST_GAIN = 0.02


def forecast_table(forecaster: Forecaster, horizon: int, time_name: str) -> pd.DataFrame:
    lower, upper = np.array(forecaster.predict_interval(horizon))
    forecast = np.asarray(forecaster.predict(horizon))
    columns = {"forecast": forecast, "lower_90": lower, "upper_90": upper}
    times = forecaster.future_times(horizon)
    times = times if times.dtype.kind in "if" else times.astype(str)
    return pd.DataFrame(columns, times.rename("time" if time_name in columns else time_name))


def unbeaten(backtest: Backtest | None) -> list[str]:
    """The naive forecasts that did about as well as ours, or better."""
    if backtest is None:
        return []
    errors = backtest.scores.MAE
    return errors.index[errors * (1 - _LEAST_GAIN) <= errors[OURS]].drop(OURS).tolist()


def forecast_verdict(backtest: Backtest | None, name: str) -> list[str]:
    if backtest is None:
        return ["There is no backtest, so nothing shows how far to trust this forecast."]
    errors, others = backtest.scores.MAE, unbeaten(backtest)
    size = f"forecasts of {name} were off by {errors[OURS]:.3g} on average"
    if others:
        best = errors[others].idxmin()
        first = f"evonet does not beat the {best} forecast ({errors[best]:.3g}): its {size}."
    else:
        beaten = " and the ".join(errors.index[1:])
        first = f"In the backtest, {size}. That beats the {beaten} forecast."
    return [
        first,
        f"The 90% interval held {backtest.coverage:.0%} of the values, from {backtest.n_origins} "
        "past origins. The naive forecast repeats the last value, and the seasonal one the last "
        "season.",
    ]


def forecast_files(
    forecaster: Forecaster,
    table: pd.DataFrame,
    backtest: Backtest | None,
    path: Path,
    notes: Sequence[str],
) -> dict[Path, bytes]:
    """The contents of the page, and of its figures beside it."""
    pictures = [draw("forecast", ForecastDisplay(forecaster, len(table)))]
    if backtest:
        pictures.append(draw("backtest", BacktestDisplay(backtest)))
    return page_files(
        path,
        "forecast.html.jinja",
        pictures,
        name=forecaster.series_.name,
        verdict=forecast_verdict(backtest, forecaster.series_.name),
        failed=backtest is None or bool(unbeaten(backtest)),
        notes=notes,
        backtest=backtest,
        forecast=table,
        formula=forecaster_text(forecaster),
    )
