"""From each earlier version of the model file to the next."""

from collections.abc import Callable

import numpy as np

from evonet.calibration.conformal import NORMAL_TAILS
from evonet.calibration.noise import SCORE
from evonet.io.storage.values import Document, read_array


def _from_version_1(document: Document) -> Document:
    """Version 1 held one dense layer as matrices, and a warp took its column's place."""
    new = {"topology": "layers", "n_layers": 1, "max_weights": None, "calibration": "auto"}
    return document | {
        "parameters": new | document["parameters"],
        "own_code": {},
        "region": None,
        "members": [*map(_member, document["members"])],
    }


def _member(member: Document) -> Document:
    size, m = (len(read_array(member, key, None)) for key in ("hidden_biases", "output_biases"))
    n = len(read_array(member["input_scaling"], "centre", None))
    hidden = np.vstack([member["hidden_biases"], read_array(member, "input_weights", n, size)])
    outputs = np.vstack([member["output_biases"], read_array(member, "output_weights", size, m)])
    layers = [
        (member["activation"], [0, *range(1, n + 1)], hidden),
        ("identity", [0, *range(n + 1, n + size + 1)], outputs),
    ]
    return member | {
        "topology": "layers",
        "input_scaling": _scaling(member["input_scaling"]),
        "target_scaling": _scaling(member["target_scaling"]),
        "units": [
            {"kind": kind, "sources": sources, "weights": weights, "limits": None}
            for kind, sources, matrix in layers
            for weights in matrix.T.tolist()
        ],
        "least_probability": 1e-12,
        "spreads": [_spread(member["spread"], k) for k in range(m)] if member["spread"] else [],
        "skills": [],
        "suspects": [],
        "attributes": {} if member["pheromone"] is None else {"pheromone_": member["pheromone"]},
        "history": [
            record | {"n_weights": m + (n + 1 + m) * int(record["hidden_size"])}
            for record in member["history"]
        ],
    }


def _spread(saved: Document, target: int) -> Document:
    """The noise's logarithm was a line in the score, and the tails were normal."""
    knots = read_array(saved, "score_range", 2, None)[:, target]
    values = knots * read_array(saved, "noise_slope", None)[target]
    return saved | {
        "noise": saved["noise"][target],
        "noise_terms": [{"feature": SCORE, "knots": knots.tolist(), "values": values.tolist()}],
        "tails": NORMAL_TAILS.tolist(),
        "drift": saved["drift"][target],
        "least_target": None,
    }


def _scaling(saved: Document) -> Document:
    transforms = [warp | {"index": warp["column"], "kind": "asinh"} for warp in saved["warps"]]
    return saved | {"columns": list(range(len(saved["centre"]))), "transforms": transforms}


MIGRATIONS: list[Callable[[Document], Document]] = [_from_version_1]
