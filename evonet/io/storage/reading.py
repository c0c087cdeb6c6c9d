"""From the plain values of a file to a model, trusting none of them."""

from typing import Any

import numpy as np
from deap import tools

from evonet.checks import check_choice, check_number, require
from evonet.core.network import Network
from evonet.estimators import ESTIMATORS, EvoMLP
from evonet.estimators.parameters import PARTS, Unsaved
from evonet.estimators.predictor import Predictor
from evonet.estimators.results import Fit
from evonet.evolve.config import Outcome, Solution
from evonet.io.storage.blend import read_blend
from evonet.io.storage.networks import read_network
from evonet.io.storage.uncertainty import read_region, read_spreads
from evonet.io.storage.values import Document, read_array, read_number, read_texts
from evonet.model import Model
from evonet.tables.encoder import Input, TableEncoder

_RECORD = ("gen", "nevals", "steps", "best", "mean", "loss", "hidden_size", "n_weights")


def read_model(document: Document) -> Model:
    kind, regression = ESTIMATORS[document["task"]], document["task"] == "regression"
    parameters = _parameters(document["parameters"], document["own_code"])
    ranges = read_array(document, "feature_range", 2, None)
    require("feature_range", "a high below its low", (ranges[0] <= ranges[1]).all(), "ordered")
    n_features, members = ranges.shape[1], document["members"]
    n_outputs = len(read_array(members[0]["target_scaling"], "centre", None))
    shared: Document = {
        "n_features_in_": n_features,
        "input_range_": ranges,
        "whole_inputs_": read_array(document, "whole_features", n_features).astype(bool),
    }
    if document["feature_names"] is not None:
        shared["feature_names_in_"] = np.array(
            read_texts(document, "feature_names", n_features), object
        )
    if document["target_names"] is not None:
        shared["target_names_"] = read_texts(
            document, "target_names", n_outputs if regression else 1
        )
    if document["own_code"]:
        shared["own_code_"] = {str(name): str(text) for name, text in document["own_code"].items()}
    if regression:
        shared["n_outputs_"] = n_outputs
    else:
        shared["classes_"] = _classes(document["classes"], max(n_outputs, 2))

    fits = [_fit(member, n_features, n_outputs, regression) for member in members]
    region, blend = read_region(document["region"], n_features, n_outputs), document.get("blend")
    if blend is not None:
        n_columns = n_outputs if regression else len(shared["classes_"])
        blend = read_blend(blend, len(fits), n_features, n_columns, regression)
    estimator = kind(**parameters).adopt(Predictor(fits, region, blend), shared)
    return Model(read_encoder(document["inputs"], n_features), estimator)


def _parameters(saved: Document, own_code: Document) -> Document:
    parameters = dict(saved.items())
    for name, (table, _) in PARTS.items():
        if isinstance(part := parameters[name], dict):
            kind, own = table.get(part["name"]), part["parameters"]
            parameters[name] = kind(**own) if kind else Unsaved(str(own_code[name]))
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


def read_encoder(saved: list[Document] | None, n_features: int) -> TableEncoder | None:
    if saved is None:
        return None
    encoder = TableEncoder()
    encoder.inputs_ = []
    for item in saved:
        name, fill, levels = item["name"], item["fill"], tuple(read_texts(item, "levels", None))
        require("An input's name", name, isinstance(name, str), "text")
        if levels:
            check_choice("fill", fill, levels)
        encoder.inputs_.append(
            Input(name, fill if levels else float(read_array(item, "fill")), levels)
        )
    width = sum(item.width for item in encoder.inputs_)
    require("The width of the inputs", width, width == n_features, str(n_features))
    return encoder


def _fit(member: Document, n_features: int, n_outputs: int, regression: bool) -> Fit:
    network = read_network(member, n_features, n_outputs)
    allowed = ["graph", "layers"] if network.structure.layer_sizes else ["graph"]
    check_choice("topology", member["topology"], allowed)
    check_number("least_probability", member["least_probability"], 0, 1, above=not regression)
    return Fit(
        network,
        member["topology"],
        _outcome(member, network),
        read_spreads(member["spreads"], network, n_features) if regression else [],
        float(read_array(member, "temperature")),
        float(member["least_probability"]),
        np.array([int(row) for row in member["suspects"]], np.intp),
        np.array([int(row) for row in member["outliers"]], np.intp),
        read_array(member, "skills", None) if member["skills"] else np.empty(0),
        None if member["seed"] is None else int(member["seed"]),
    )


def _outcome(member: Document, network: Network) -> Outcome:
    history = tools.Logbook()
    for record in member["history"]:
        history.header = list(dict.fromkeys([*_RECORD, *record]))
        history.record(**{key: read_number(record[key]) for key in history.header})
    saved = member.get("attributes", {})
    named = all(name.endswith("_") and not hasattr(EvoMLP, name) for name in saved)
    require("attributes", list(saved), named and "estimators_" not in saved, "an algorithm's own")
    return Outcome(
        best=Solution(network.structure, network.weights),
        loss=read_number(member["loss"]),
        stop_reason=str(member["stop_reason"]),
        history=history,
        loss_curve=[read_number(loss) for loss in member["loss_curve"]],
        n_evaluations=int(member["n_evaluations"]),
        n_steps=int(member["n_steps"]),
        least_losses={int(size): read_number(loss) for size, loss in member["least_losses"]},
        attributes={name: read_array(saved, name, None, None) for name in saved},
    )
