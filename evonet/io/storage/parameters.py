"""An estimator's parameters, to and from plain values. A model file holds no code."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from evonet.estimators import EvoMLP
from evonet.estimators.parameters import PARTS, Unsaved
from evonet.io.storage.schema import Document


def describe(estimator: EvoMLP) -> Document:
    parameters = estimator.get_params(deep=False) | {"callback": None}
    if not isinstance(parameters["random_state"], int | np.integer):
        parameters["random_state"] = None
    if isinstance(parameters.get("class_weight"), dict):
        parameters["class_weight"] = list(parameters["class_weight"].items())
    for name, (table, _) in PARTS.items():
        if not isinstance(parameters[name], str | None):
            parameters[name] = _part(parameters[name], table)
    return parameters


def read(saved: Document, own_code: dict[str, str]) -> Document:
    parameters = dict(saved)
    for name, (table, _) in PARTS.items():
        if isinstance(part := parameters[name], dict):
            kind = table.get(part["name"])
            parameters[name] = kind(**part["parameters"]) if kind else Unsaved(own_code[name])
    for name, restore in ("hidden_size", tuple), ("class_weight", dict):
        if isinstance(parameters.get(name), list):
            parameters[name] = restore(parameters[name])
    return parameters


def own_code(estimator: EvoMLP) -> dict[str, str]:
    """What each of the user's own parts was."""
    known = (str, type(None), *(kind for table, _ in PARTS.values() for kind in table.values()))
    parts = {name: getattr(estimator, name) for name in PARTS}
    custom = {name: repr(part) for name, part in parts.items() if type(part) not in known}
    return custom | getattr(estimator, "own_code_", {})


def _part(part: Any, table: Mapping[str, type]) -> Document:
    """A user's subclass is saved as the class that it extends, if there is one."""
    for key, kind in table.items():
        if isinstance(part, kind):
            defaults = kind().get_params()
            given = {name: getattr(part, name, default) for name, default in defaults.items()}
            return {"name": key, "parameters": given}
    return {"name": None, "parameters": {}}
