"""From the plain values of a file to a model, trusting none of them."""

import math
from typing import Any

import numpy as np
from deap import tools

from evonet.checks import check_choice, check_number, require
from evonet.estimators import ESTIMATORS
from evonet.estimators.fit import Fit
from evonet.estimators.planning import PARTS
from evonet.model import Model
from evonet.network.architecture import Architecture, Layers
from evonet.network.functions import ACTIVATIONS, OUTPUT_ACTIVATIONS
from evonet.network.network import Network
from evonet.network.scaling import Scaling, Warp
from evonet.tables.encoder import Input, TableEncoder
from evonet.training.plan import Outcome
from evonet.uncertainty.spread import Spread

Document = dict[str, Any]
_RECORD = ("gen", "nevals", "steps", "best", "mean", "loss", "hidden_size")


def read_model(document: Document) -> Model:
    kind, regression = ESTIMATORS[document["task"]], document["task"] == "regression"
    parameters = _parameters(document["parameters"])
    ranges = _array(document, "feature_range", 2, None)
    require("feature_range", "a high below its low", (ranges[0] <= ranges[1]).all(), "ordered")
    n_features, members = ranges.shape[1], document["members"]
    n_outputs = len(_array(members[0], "output_biases", None))
    shared: Document = {
        "n_features_in_": n_features,
        "input_range_": ranges,
        "whole_inputs_": _array(document, "whole_features", n_features).astype(bool),
    }
    if document["feature_names"] is not None:
        shared["feature_names_in_"] = np.array(
            _texts(document, "feature_names", n_features), object
        )
    if document["target_names"] is not None:
        shared["target_names_"] = _texts(document, "target_names", n_outputs if regression else 1)
    if regression:
        shared["n_outputs_"] = n_outputs
    else:
        shared["classes_"] = _classes(document["classes"], max(n_outputs, 2))

    estimator = kind(**parameters)
    estimator._learn(shared)
    fits = [_fit(member, n_features, n_outputs, regression) for member in members]
    if len(fits) == 1:
        estimator._adopt(fits[0])
    else:
        estimator.estimators_ = [
            estimator._member(member["seed"])._adopt(fit)
            for member, fit in zip(members, fits, strict=True)
        ]
    return Model(_encoder(document["inputs"], n_features), estimator)


def _parameters(saved: Document) -> Document:
    parameters = dict(saved.items())
    for name, (table, _) in PARTS.items():
        if isinstance(part := parameters[name], dict):
            parameters[name] = table[part["name"]](**part["parameters"])
    for name, restore in ("hidden_size", tuple), ("class_weight", dict):
        if isinstance(parameters.get(name), list):
            parameters[name] = restore(parameters[name])
    return parameters


def _classes(labels: Any, count: int) -> np.ndarray:
    plain = isinstance(labels, list) and all(isinstance(item, str | int | float) for item in labels)
    require(
        "classes", labels, plain and len(set(labels)) == len(labels) == count, f"{count} labels"
    )
    return np.array(labels, dtype=object if isinstance(labels[0], str) else None)


def _encoder(saved: list[Document] | None, n_features: int) -> TableEncoder | None:
    if saved is None:
        return None
    encoder = TableEncoder()
    encoder.inputs_ = []
    for item in saved:
        name, fill, levels = item["name"], item["fill"], tuple(_texts(item, "levels", None))
        require("An input's name", name, isinstance(name, str), "text")
        if levels:
            check_choice("fill", fill, levels)
        encoder.inputs_.append(Input(name, fill if levels else float(_array(item, "fill")), levels))
    width = sum(item.width for item in encoder.inputs_)
    require("The width of the inputs", width, width == n_features, str(n_features))
    return encoder


def _fit(member: Document, n: int, m: int, regression: bool) -> Fit:
    check_choice("activation", member["activation"], ACTIVATIONS)
    check_choice("output_activation", member["output_activation"], OUTPUT_ACTIVATIONS)
    architecture = Architecture(n, m, member["activation"], member["output_activation"])
    size = len(_array(member, "hidden_biases", None))
    shapes = zip(Layers._fields, [(n, size), (size,), (size, m), (m,)], strict=True)
    genome = architecture.join(Layers(*(_array(member, key, *shape) for key, shape in shapes)))
    scalings = _scaling(member["input_scaling"], n), _scaling(member["target_scaling"], m)
    spread = None
    if regression:
        spread_shapes = {
            "noise": (m,), "noise_slope": (m,), "score_range": (2, m),
            "leverage_root": (size + 1, size + 1), "input_range": (2, n), "drift": (m,),
        }  # fmt: skip
        spread = Spread(
            **{key: _array(member["spread"], key, *shape) for key, shape in spread_shapes.items()}
        )
    outliers = np.array([int(row) for row in member["outliers"]], dtype=np.intp)
    temperature = float(_array(member, "temperature"))
    network = Network(architecture, genome, *scalings)
    return Fit(network, _outcome(member, genome), outliers, spread, temperature)


def _outcome(member: Document, genome: np.ndarray) -> Outcome:
    history = tools.Logbook()
    for record in member["history"]:
        history.header = list(dict.fromkeys([*_RECORD, *record]))
        history.record(**{key: _number(record[key]) for key in history.header})
    memory = {}
    if member["pheromone"] is not None:
        memory["pheromone"] = _array(member, "pheromone", 2, None)
    return Outcome(
        weights=genome,
        loss=_number(member["loss"]),
        stop_reason=str(member["stop_reason"]),
        history=history,
        loss_curve=[_number(loss) for loss in member["loss_curve"]],
        n_evaluations=int(member["n_evaluations"]),
        n_steps=int(member["n_steps"]),
        least_losses={int(size): _number(loss) for size, loss in member["least_losses"]},
        memory=memory,
    )


def _scaling(saved: Document, count: int) -> Scaling:
    scale, warps = _array(saved, "scale", count), {}
    require("scale", scale.min(), scale.min() > 0, "positive")
    for warp in saved["warps"]:
        check_number("column", warp["column"], 0, count - 1, whole=True)
        check_number("width", warp["width"], 0, above=True)
        warps[warp["column"]] = Warp(*(float(_array(warp, key)) for key in Warp._fields))
    return Scaling(_array(saved, "centre", count), scale, warps)


def _array(saved: Document, key: str, *shape: int | None) -> np.ndarray:
    array = np.array(saved[key])
    fits = array.ndim == len(shape) and all(
        n in (None, have) for n, have in zip(shape, array.shape, strict=True)
    )
    if not (fits and array.size and array.dtype.kind in "bif" and np.isfinite(array).all()):
        raise ValueError(f"{key!r} must hold finite numbers in the shape {shape}.")
    return array.astype(np.float64)


def _texts(saved: Document, key: str, count: int | None) -> list[str]:
    texts = saved[key]
    holds = isinstance(texts, list) and all(isinstance(text, str) for text in texts)
    require(key, texts, holds and count in (None, len(texts)), f"a list of {count or 'any'} texts")
    return texts


def _number(value: Any) -> float:
    require("A loss or count", value, value is None or isinstance(value, int | float), "a number")
    return math.inf if value is None else value
