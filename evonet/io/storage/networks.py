"""A network, to and from plain values. The kernels check no index, so each is checked here."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from evonet.checks import check_choice, check_number, require
from evonet.core.functions import ACTIVATIONS, OUTPUT_ACTIVATIONS
from evonet.core.network import Network
from evonet.core.scaling import TARGET_TRANSFORMS, TRANSFORMS, Scaling
from evonet.core.structure import BIAS, Structure, Unit
from evonet.io.storage.values import Document, read_array, read_number


def describe_network(network: Network) -> dict[str, Any]:
    return {
        "output_activation": network.output_activation,
        "input_scaling": describe_scaling(network.inputs),
        "target_scaling": describe_scaling(network.targets),
        "units": [
            {**unit._asdict(), "weights": weights, "limits": network.limits.get(index)}
            for index, (_, unit, weights) in enumerate(network.structure.walk(network.weights))
        ],
    }


def read_network(member: Document, n_features: int, n_outputs: int) -> Network:
    check_choice("output_activation", member["output_activation"], OUTPUT_ACTIVATIONS)
    inputs = read_scaling(member["input_scaling"], n_features, TRANSFORMS)
    targets = read_scaling(member["target_scaling"], n_outputs, TARGET_TRANSFORMS)
    require("The targets' columns", targets.columns, len(targets.columns) == n_outputs, "complete")
    first_unit, n_hidden = len(inputs.centre) + 1, len(member["units"]) - n_outputs
    check_number("The number of hidden units", n_hidden, 0)
    units, weights, limits = [], [], {}
    for index, saved in enumerate(member["units"]):
        kinds = [*ACTIVATIONS, "product"] if index < n_hidden else ["identity"]
        check_choice("kind", saved["kind"], kinds)
        unit = Unit(saved["kind"], _indices(saved, "sources", first_unit + min(index, n_hidden)))
        factors = len(unit.sources) > 1 and BIAS not in unit.sources
        require("A product's sources", unit.sources, bool(unit.n_weights) or factors, "two or more")
        units.append(unit)
        if unit.n_weights:
            weights.append(read_array(saved, "weights", unit.n_weights))
        if saved["limits"] is not None:
            low, high = saved["limits"]
            limits[index] = -math.inf if low is None else read_number(low), read_number(high)
            require(
                "limits",
                saved["limits"],
                float(limits[index][0]) <= float(limits[index][1]),
                "ordered",
            )
    structure = Structure(first_unit - 1, n_outputs, units)
    return Network(
        structure, np.concatenate(weights), member["output_activation"], inputs, targets, limits
    )


def describe_scaling(scaling: Scaling) -> dict[str, Any]:
    names = {kind: name for name, kind in [*TRANSFORMS.items(), *TARGET_TRANSFORMS.items()]}
    transforms = [
        {"index": index, "kind": names[type(transform)], **transform._asdict()}
        for index, transform in scaling.transforms.items()
    ]
    return vars(scaling) | {"transforms": transforms}


def read_scaling(saved: Document, n_columns: int, kinds: Mapping[str, Any]) -> Scaling:
    columns = np.array(_indices(saved, "columns", n_columns))
    scale, transforms = read_array(saved, "scale", len(columns)), {}
    require("scale", scale.min(), scale.min() > 0, "positive")
    for transform in saved["transforms"]:
        check_choice("A transform's kind", transform["kind"], kinds)
        check_number("index", transform["index"], 0, len(columns) - 1, whole=True)
        kind = kinds[transform["kind"]]
        for key in {"width", "floor"}.intersection(kind._fields):
            check_number(key, transform[key], 0, above=True)
        transforms[transform["index"]] = kind(
            *(float(read_array(transform, f)) for f in kind._fields)
        )
    return Scaling(read_array(saved, "centre", len(columns)), scale, columns, transforms)


def _indices(saved: Document, key: str, count: int) -> tuple[int, ...]:
    indices = read_array(saved, key, None)
    holds = not np.any(indices % 1) and indices.min() >= 0 and indices.max() < count
    require(key, saved[key], holds, f"whole numbers from 0 to {count - 1}")
    return tuple(indices.astype(int).tolist())
