"""What a model file holds. msgspec checks its types, here and in the classes that these name."""

import sys
from typing import Annotated, Any

import msgspec
import numpy as np
from msgspec import Meta, Struct

import evonet
from evonet.calibration.domain import Summary
from evonet.calibration.intervals import ErrorModel
from evonet.checks import require
from evonet.core.network import Network
from evonet.core.structure import BIAS, Structure, Unit
from evonet.core.units import UNITS
from evonet.ensemble.blend import Blend
from evonet.estimators.results import Spread
from evonet.forecasting.calendar import Calendar
from evonet.forecasting.widths import Widths

FORMAT = "evonet-model"
VERSION = 3
HEADER = {"format": FORMAT, "version": VERSION, "written_by": f"evonet {evonet.__version__}"}
LARGEST = sys.float_info.max  # JSON has no infinity, and this stands for it
type Document = dict[str, Any]
type Count = Annotated[int, Meta(ge=0, lt=2**62)]


class SavedInput(Struct):
    name: str
    fill: float | str
    levels: tuple[str, ...]
    marked: bool = False


class SavedLog(Struct):
    loss: float
    stop_reason: str
    history: list[dict[str, int | float]]
    loss_curve: list[float]
    n_evaluations: Count
    n_steps: Count
    least_losses: dict[int, float]
    attributes: dict[Annotated[str, Meta(pattern="^[a-z][a-z_]*_$")], np.ndarray]


class SavedFormula(Struct, omit_defaults=True):
    network: Network | None  # None for the member's own
    error: float
    target: Count
    chosen: bool
    spread: Spread | None = None


class Member(Struct):
    network: Network
    topology: str
    log: SavedLog
    error_models: list[ErrorModel]
    formulas: list[SavedFormula]
    temperature: float
    least_probability: Annotated[float, Meta(ge=0, le=1)]
    suspects: list[Count]
    outliers: list[Count]
    skills: list[float]
    seed: int | None


class SavedDomain(Struct):
    relevances: np.ndarray
    summary: Summary | None
    inputs: np.ndarray | None = None  # these two are training rows
    targets: np.ndarray | None = None


class SavedModel(Struct, omit_defaults=True):
    task: str
    parameters: Document
    own_code: dict[str, str]
    steps: list[str] | None
    inputs: list[SavedInput] | None
    feature_names: list[str] | None
    feature_range: np.ndarray
    whole_features: list[bool]
    target_names: list[str] | None
    classes: list[str | bool | int | float] | None
    domain: SavedDomain | None
    members: Annotated[list[Member], Meta(min_length=1)]
    blend: Blend | None
    feature_levels: list[Count] | None = None


class SavedSeries(Struct):
    y: list[float | None]
    drivers: list[list[float | None]]
    name: str
    driver_names: list[str]


class SavedForecaster(Struct):
    parameters: Document
    own_estimator: bool
    indexed: bool
    calendar: Calendar
    inputs: list[SavedInput] | None
    series: SavedSeries
    dynamics: Document  # the fields of a Dynamics, with a model file for its network
    widths: Annotated[list[Widths], Meta(min_length=2, max_length=2)]


def to_plain(value: Any) -> Any:
    """In JSON's own types."""
    return msgspec.to_builtins(value, str_keys=True, enc_hook=_encode)


def from_plain(value: Any, kind: Any) -> Any:
    return msgspec.convert(value, kind, str_keys=True, dec_hook=_decode)


def _encode(value: Any) -> Any:
    if isinstance(value, Structure):
        return [value.n_inputs, value.n_outputs, value.units]
    return (np.minimum(value, LARGEST) if value.dtype.kind == "f" else value).tolist()


def _decode(kind: type, value: Any) -> Any:
    if kind is Structure:
        return _structure(*msgspec.convert(value, tuple[Count, Count, list[Unit]]))
    if value is None:  # for a field that may be null; anywhere else msgspec then refuses it
        return None
    array = np.array(value)
    if array.dtype.kind not in "if" or not np.isfinite(array).all():
        raise ValueError("An array must hold finite numbers")
    if array.dtype.kind == "i" or not array.size:  # an empty one may be of places
        return array.astype(np.intp)
    return np.where(array == LARGEST, np.inf, array)


def _structure(n_inputs: int, n_outputs: int, units: list[Unit]) -> Structure:
    """The kernels check no index, so each is checked here."""
    n_hidden = len(units) - n_outputs
    require("The number of outputs", n_outputs, 0 < n_outputs <= len(units), "among the units")
    for index, (kind, sources) in enumerate(units):
        kinds = [*UNITS, "product"] if index < n_hidden else ["identity"]
        require("A unit's kind", kind, kind in kinds, f"one of {kinds}")
        earlier = set(sources) <= set(range(n_inputs + 1 + min(index, n_hidden)))
        enough = len(sources) > 1 and BIAS not in sources if kind == "product" else bool(sources)
        require("A unit's sources", sources, earlier and enough, "earlier nodes")
    return Structure(n_inputs, n_outputs, units)
