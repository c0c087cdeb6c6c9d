"""A forecaster as plain values: its series, its smoothing, its widths, and its network's file."""

import math

import numpy as np
from sklearn.base import clone
from sklearn.utils.validation import check_is_fitted

from evonet.checks import check_number, is_integer, require
from evonet.forecasting import Forecaster
from evonet.forecasting.dynamics import Dynamics, Series
from evonet.forecasting.smoothing import N_FIELDS
from evonet.io.storage.models import describe_inputs, describe_model, read_encoder, read_model
from evonet.io.storage.schema import (
    HEADER,
    Document,
    SavedForecaster,
    SavedSeries,
    from_plain,
    to_plain,
)
from evonet.limits import LIMITS


def describe_forecaster(forecaster: Forecaster) -> Document:
    check_is_fitted(forecaster)
    series, dynamics, seed = forecaster.series_, forecaster.dynamics_, forecaster.random_state
    y, drivers = (np.where(np.isnan(part), np.array(None), part).tolist() for part in series[:2])
    network = dynamics.network and describe_model(dynamics.network, with_rows=True)
    floor = dynamics.floor if dynamics.floor > -math.inf else None
    saved = SavedForecaster(
        parameters={
            "lags": forecaster.lags if np.isscalar(forecaster.lags) else list(forecaster.lags),
            "season": forecaster.season,
            "random_state": seed if is_integer(seed) else None,
        },
        own_estimator=forecaster.estimator is not None and network is not None,
        indexed=forecaster.indexed_,
        calendar=forecaster.calendar_,
        inputs=describe_inputs(forecaster.encoder_),
        series=SavedSeries(y, drivers, series.name, series.driver_names),
        dynamics=vars(dynamics) | {"network": network, "floor": floor},
        widths=forecaster.widths_,
    )
    return HEADER | {"task": "forecast"} | to_plain(saved)


def read_forecaster(document: Document) -> Forecaster:
    saved = from_plain(document, SavedForecaster)
    network = saved.dynamics["network"] and read_model(saved.dynamics["network"])
    floor = -math.inf if saved.dynamics["floor"] is None else saved.dynamics["floor"]
    y, drivers = np.array(saved.series.y, float), np.array(saved.series.drivers, float)
    forecaster = Forecaster(clone(network) if saved.own_estimator else None, **saved.parameters)
    forecaster.series_ = Series(y, drivers, saved.series.name, saved.series.driver_names)
    forecaster.encoder_ = read_encoder(saved.inputs, len(saved.series.driver_names))
    forecaster.calendar_, forecaster.indexed_ = saved.calendar, saved.indexed
    forecaster.widths_, forecaster.notes_ = saved.widths, []
    forecaster.dynamics_ = from_plain(
        saved.dynamics | {"network": network, "floor": floor}, Dynamics
    )
    _try_out(forecaster)
    return forecaster


def _try_out(forecaster: Forecaster) -> None:
    """Parts that do not fit together fail here, and not in some later forecast."""
    (y, drivers, _, names), dynamics = forecaster.series_, forecaster.dynamics_
    fits = drivers.shape[1:] == (len(names),) and 0 < len(y) <= len(drivers)
    require("The drivers' shape", drivers.shape, fits, "that of the series' places and drivers")
    for lag in [dynamics.n_driver_lags, *dynamics.lags.tolist()]:
        check_number("A lag", lag, 1, LIMITS["steps in a series"], whole=True)
    for baseline in dynamics.baseline, *dynamics.driver_baselines:  # the kernel would not notice
        shape = baseline.rules.shape
        require("The rules' shape", shape, shape[1:] == (N_FIELDS,), f"(rules, {N_FIELDS})")
    n_inputs = len(dynamics.names(forecaster.series_))
    fits = n_inputs == getattr(dynamics.network, "n_features_in_", n_inputs)
    require("The lags and the drivers", n_inputs, fits, "the network's inputs")
    forecaster.future_times(1)
    with np.errstate(all="ignore"):
        bounds = np.array(forecaster.predict_interval(1))
    require("Its forecast", bounds.tolist(), bool(np.isfinite(bounds).all()), "finite")
