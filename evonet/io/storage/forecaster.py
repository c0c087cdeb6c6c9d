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
from evonet.io.storage.models import describe_inputs, read_encoder
from evonet.io.storage.schema import Document, SavedInput, from_plain, read_array, to_plain
from evonet.limits import LIMITS


def describe_forecaster(forecaster: Forecaster, describe: Callable[[Any], Document]) -> Document:
    """``describe`` gives the document of a model file."""
    check_is_fitted(forecaster)
    series, seed, network = forecaster.series_, forecaster.random_state, forecaster.estimator_
    values = {
        key: np.where(np.isnan(own), np.array(None), own)
        for key, own in zip(["y", "drivers"], series[:2], strict=True)
    }
    dynamics = forecaster.dynamics_
    document = {
        "parameters": {
            "lags": forecaster.lags if np.isscalar(forecaster.lags) else list(forecaster.lags),
            "season": forecaster.season,
            "random_state": seed if isinstance(seed, int | np.integer) else None,
        },
        "own_estimator": forecaster.estimator is not None and network is not None,
        "indexed": forecaster.indexed_,
        "calendar": _by_name(forecaster.calendar_),
        "inputs": describe_inputs(forecaster.encoder_),
        "series": series._asdict() | values,
        "dynamics": _by_name(vars(dynamics))
        | {
            "network": network and describe(network),
            "floor": dynamics.floor if dynamics.floor > -math.inf else None,
        },
        "widths": _by_name(forecaster.widths_),
    }
    return to_plain(document)


def _by_name(value: Any) -> Any:
    """With a dict for each named tuple."""
    value = value._asdict() if hasattr(value, "_asdict") else value
    if isinstance(value, dict):
        return {key: _by_name(item) for key, item in value.items()}
    return [*map(_by_name, value)] if isinstance(value, list) else value


def read_forecaster(document: Document, read: Callable[[Document], Any]) -> Forecaster:
    forecaster, series = Forecaster(**document["parameters"]), _series(document["series"])
    forecaster.series_, forecaster.notes_ = series, []
    forecaster.indexed_ = bool(document["indexed"])
    forecaster.calendar_ = Calendar(**document["calendar"])
    check_choice("unit", forecaster.calendar_.unit, UNITS)
    check_number("step", forecaster.calendar_.step, 0, above=True)
    forecaster.encoder_ = read_encoder(
        from_plain(document["inputs"], list[SavedInput] | None), len(series.driver_names)
    )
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
    names = from_plain(saved["driver_names"], list[str])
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
