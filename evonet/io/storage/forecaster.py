"""A forecaster as plain values: its series, its smoothing, its widths, and its network's file."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from sklearn.base import clone
from sklearn.utils.validation import check_is_fitted

from evonet.checks import check_choice, check_number, require
from evonet.forecasting import Forecaster
from evonet.forecasting.baseline import Baseline
from evonet.forecasting.calendar import UNITS, Calendar
from evonet.forecasting.dynamics import Dynamics, Series
from evonet.forecasting.seasons import Seasons
from evonet.forecasting.smoothing import N_FIELDS
from evonet.forecasting.widths import Widths
from evonet.io.storage.reading import read_encoder
from evonet.io.storage.values import Document, read_array, read_texts
from evonet.io.storage.writing import plain
from evonet.limits import LIMITS


def describe_forecaster(forecaster: Forecaster, describe: Callable[[Any], Document]) -> Document:
    """``describe`` gives the document of a model file."""
    check_is_fitted(forecaster)
    series, seed, network = forecaster.series_, forecaster.random_state, forecaster.estimator_
    values = {
        key: np.where(np.isnan(own), np.array(None), own)
        for key, own in zip(["y", "drivers"], series[:2], strict=True)
    }
    return plain(
        {
            "parameters": {
                "lags": forecaster.lags if np.isscalar(forecaster.lags) else list(forecaster.lags),
                "season": forecaster.season,
                "random_state": seed if isinstance(seed, int | np.integer) else None,
            },
            "own_estimator": forecaster.estimator is not None and network is not None,
            "indexed": forecaster.indexed_,
            "calendar": forecaster.calendar_,
            "inputs": forecaster.encoder_ and forecaster.encoder_.inputs_,
            "series": series._asdict() | values,
            "dynamics": vars(forecaster.dynamics_) | {"network": network and describe(network)},
            "widths": forecaster.widths_,
        }
    )


def read_forecaster(document: Document, read: Callable[[Document], Any]) -> Forecaster:
    forecaster, series = Forecaster(**document["parameters"]), _series(document["series"])
    forecaster.series_, forecaster.notes_ = series, []
    forecaster.indexed_, forecaster.calendar_ = (
        bool(document["indexed"]),
        Calendar(**document["calendar"]),
    )
    check_choice("unit", forecaster.calendar_.unit, UNITS)
    check_number("step", forecaster.calendar_.step, 0, above=True)
    forecaster.encoder_ = read_encoder(document["inputs"], len(series.driver_names))
    forecaster.dynamics_ = dynamics = _dynamics(document["dynamics"], read)
    n_inputs = len(dynamics.names(series))
    fits = n_inputs == getattr(dynamics.network, "n_features_in_", n_inputs)
    fits = fits and len(dynamics.driver_baselines) == len(series.driver_names)
    require("The lags and the drivers", n_inputs, fits, "the network's inputs")
    sure, unsure = (
        Widths(
            read_array(own, "deviations", None),
            *(float(read_array(own, key)) for key in Widths._fields[1:]),
        )
        for own in document["widths"]
    )
    forecaster.widths_ = [sure, unsure]
    forecaster.future_times(1)  # a damaged calendar fails here, and not later
    return forecaster.set_params(
        estimator=clone(dynamics.network) if document["own_estimator"] else None
    )


def _series(saved: Document) -> Series:
    y, drivers = (np.array(saved[key], np.float64) for key in ("y", "drivers"))
    names = read_texts(saved, "driver_names", None)
    holds = y.ndim == 1 and drivers.shape[1:] == (len(names),) and 0 < len(y) <= len(drivers)
    require(
        "The series' shapes", (y.shape, drivers.shape), holds, "those of its places and drivers"
    )
    return Series(y, drivers, str(saved["name"]), names)


def _dynamics(saved: Document, read: Callable[[Document], Any]) -> Dynamics:
    for lag in [saved["n_driver_lags"], *saved["lags"]]:
        check_number("A lag", lag, 1, LIMITS["steps in a series"], whole=True)
    return Dynamics(
        bool(saved["on_levels"]),
        _baseline(saved["baseline"]),
        [*map(_baseline, saved["driver_baselines"])],
        read_array(saved, "lags", None).astype(np.int64),
        saved["n_driver_lags"],
        read_array(saved, "limits", 2),
        -math.inf if saved["floor"] is None else float(read_array(saved, "floor")),
        saved["network"] and read(saved["network"]),
    )


def _baseline(saved: Document) -> Baseline:
    seasons = saved["seasons"]
    patterns = [read_array({"pattern": own}, "pattern", None) for own in seasons["patterns"]]
    return Baseline(
        Seasons(patterns, bool(seasons["factors"])), read_array(saved, "rules", None, N_FIELDS)
    )
