"""From each earlier version of the model file to the next."""

import numpy as np

from evonet.calibration.conformal import NORMAL_TAILS
from evonet.calibration.noise import SCORE
from evonet.io.storage.schema import LARGEST, Document


def migrated(document: Document) -> Document:
    """In the present version."""
    for migrate in [_from_version_1, _from_version_2][int(document["version"]) - 1 :]:
        document = migrate(document)
    return document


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
    size, m = (len(_array(member, key, None)) for key in ("hidden_biases", "output_biases"))
    n = len(_array(member["input_scaling"], "centre", None))
    hidden = np.vstack([member["hidden_biases"], _array(member, "input_weights", n, size)])
    outputs = np.vstack([member["output_biases"], _array(member, "output_weights", size, m)])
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
    knots = _array(saved, "score_range", 2, None)[:, target]
    values = knots * _array(saved, "noise_slope", None)[target]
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


def _array(saved: Document, key: str, *shape: int | None) -> np.ndarray:
    """Of this shape, where None is any length."""
    array = np.array(saved[key])
    sizes = zip(shape, array.shape, strict=False)
    fits = array.ndim == len(shape) and all(wanted in (None, size) for wanted, size in sizes)
    if not (fits and array.size and array.dtype.kind in "bif" and np.isfinite(array).all()):
        raise ValueError(f"{key!r} must hold finite numbers in the shape {shape}.")
    return array.astype(np.float64)


def _from_version_2(document: Document) -> Document:
    """Version 2 had no summary of the rows and no archive, and wrote infinity as null."""
    region, blend = document["region"], document.get("blend")
    part = document["parameters"]["algorithm"]
    if (
        isinstance(part, dict)
        and part["name"] == "es"
        and part["parameters"]["topology_prob"] == 0.3
    ):
        part["parameters"]["topology_prob"] = "auto"  # what that default meant
    if blend and (radial := blend["radial"]):
        inputs = _keyed_scaling(radial["input_scaling"])
        radial |= {
            "distance": {"inputs": inputs, "caps": [*map(_finite, radial["caps"])]},
            "slopes": np.zeros((len(radial["centres"][0]), len(radial["biases"]))).tolist(),
            "amplitudes": blend["amplitudes"],
            "usual_closeness": blend["usual_closeness"],
        }
    return document | {
        "domain": region and region | {"relevances": region["strengths"], "summary": None},
        "blend": blend and blend | {"biases": [0.0] * len(blend["gains"])},
        "members": [*map(_member_of_version_2, document["members"])],
    }


def _member_of_version_2(member: Document) -> Document:
    units, targets = member["units"], _keyed_scaling(member["target_scaling"], " link")
    sizes = [len(member[key]["centre"]) for key in ("input_scaling", "target_scaling")]
    limits = {index: unit["limits"] for index, unit in enumerate(units) if unit["limits"]}
    logged = [k for k, link in targets["transforms"].items() if link["kind"] == "log link"]
    network = {
        "structure": [*sizes, [(unit["kind"], unit["sources"]) for unit in units]],
        "weights": [weight for unit in units for weight in unit["weights"]],
        "output_activation": member["output_activation"],
        "inputs": _keyed_scaling(member["input_scaling"]),
        "targets": targets,
        "limits": {str(i): [_finite(low, -1), _finite(high)] for i, (low, high) in limits.items()},
    }
    log = member | {
        "history": [{key: _finite(v) for key, v in row.items()} for row in member["history"]],
        "loss_curve": [*map(_finite, member["loss_curve"])],
        "least_losses": {str(size): _finite(loss) for size, loss in member["least_losses"]},
        "attributes": member.get("attributes", {}),
    }
    error_models = [
        spread
        | {"likelihood": "relative" if str(k) in logged else "absolute"}
        | {"least_target": _finite(spread["least_target"], -1)}
        for k, spread in enumerate(member["spreads"])
    ]
    return member | {"network": network, "log": log, "error_models": error_models, "formulas": []}


def _keyed_scaling(saved: Document, suffix: str = "") -> Document:
    transforms = {str(t["index"]): t | {"kind": t["kind"] + suffix} for t in saved["transforms"]}
    return saved | {"transforms": transforms}


def _finite(value: float | None, sign: int = 1) -> float:
    return sign * LARGEST if value is None else value
