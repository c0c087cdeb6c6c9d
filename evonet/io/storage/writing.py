"""From a model to the plain values of its file."""

import math
from collections.abc import Mapping
from dataclasses import fields
from typing import Any

import numpy as np

from evonet.calibration.domain import Domain
from evonet.estimators import EvoMLP
from evonet.estimators.parameters import PARTS
from evonet.estimators.results import Fit
from evonet.io.storage.blend import describe_blend
from evonet.io.storage.networks import describe_network
from evonet.model import Model


def describe_model(model: Model) -> dict[str, Any]:
    estimator, predictor = model.estimator, model.predictor
    if not all(isinstance(label, str | int | float) for label in model.classes):
        raise ValueError(
            f"Only classes that are text or numbers can be saved; got {model.classes}."
        )
    return plain(
        {
            "task": estimator.task,
            "parameters": _parameters(estimator),
            "own_code": _own_code(estimator),
            "inputs": model.inputs if model.encoder else None,
            "feature_names": getattr(estimator, "feature_names_in_", None),
            "feature_range": estimator.input_range_,
            "whole_features": estimator.whole_inputs_,
            "target_names": getattr(estimator, "target_names_", None),
            "classes": model.classes or None,
            "region": predictor.region and _region(predictor.region),
            "members": [_member(fit) for fit in predictor.fits],
            "blend": predictor.blend and describe_blend(predictor.blend),
        }
    )


def _parameters(estimator: EvoMLP) -> dict[str, Any]:
    parameters = estimator.get_params(deep=False) | {"callback": None}
    if not isinstance(parameters["random_state"], int | np.integer):
        parameters["random_state"] = None
    if isinstance(parameters.get("class_weight"), dict):
        parameters["class_weight"] = list(parameters["class_weight"].items())
    for name, (table, _) in PARTS.items():
        part = parameters[name]
        if part is not None and not isinstance(part, str):
            parameters[name] = _part(part, table)
    return parameters


def _part(part: Any, table: Mapping[str, type]) -> dict[str, Any]:
    """A user's subclass is code, so it is saved as the class that it extends, if there is one."""
    for key, kind in table.items():
        if isinstance(part, kind):
            own = {name: getattr(part, name, usual) for name, usual in kind().get_params().items()}
            return {"name": key, "parameters": own}
    return {"name": None, "parameters": {}}


def _own_code(estimator: EvoMLP) -> dict[str, str]:
    """What each of the user's own parts was."""
    known = (str, type(None), *(kind for table, _ in PARTS.values() for kind in table.values()))
    parts = {name: getattr(estimator, name) for name in PARTS}
    own = {name: repr(part) for name, part in parts.items() if type(part) not in known}
    return own | getattr(estimator, "own_code_", {})


def _member(fit: Fit) -> dict[str, Any]:
    outcome = fit.outcome
    return {
        "seed": fit.seed,
        "topology": fit.topology,
        **describe_network(fit.network),
        "least_probability": fit.least_probability,
        "temperature": fit.temperature,
        "spreads": fit.spreads,
        "skills": fit.skills,
        "suspects": fit.suspects,
        "outliers": fit.outliers,
        "loss": outcome.loss,
        "stop_reason": outcome.stop_reason,
        "n_evaluations": outcome.n_evaluations,
        "n_steps": outcome.n_steps,
        "history": outcome.history,
        "loss_curve": outcome.loss_curve,
        "least_losses": sorted(outcome.least_losses.items()),
        "attributes": outcome.attributes,
    }


def _region(region: Domain) -> dict[str, Any]:
    return {field.name: getattr(region, field.name) for field in fields(region)}


def plain(value: Any) -> Any:
    """JSON's own types. It has no infinity, so an overflowed loss or an open limit is null."""
    if isinstance(value, np.ndarray | np.generic):
        return value.tolist()
    if hasattr(value, "_asdict"):
        value = value._asdict()
    if isinstance(value, dict):
        return {key: plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [plain(item) for item in value]
    return None if value in (math.inf, -math.inf) else value
