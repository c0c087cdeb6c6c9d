"""An ensemble's blend, to and from the plain values of a file."""

import math
from typing import Any

import numpy as np

from evonet.checks import require
from evonet.core.scaling import TRANSFORMS
from evonet.ensemble.blend import Blend
from evonet.ensemble.radial import Distance, RadialLayer
from evonet.io.storage.networks import describe_scaling, read_scaling
from evonet.io.storage.values import Document, read_array, read_number


def describe_blend(blend: Blend) -> dict[str, Any]:
    layer = blend.radial
    radial = layer and {
        "input_scaling": describe_scaling(layer.distance.inputs),
        "caps": layer.distance.caps.tolist(),
        "centres": layer.centres,
        "weights": layer.weights,
        "biases": layer.biases,
    }
    return vars(blend) | {"radial": radial}


def read_blend(
    saved: Document, n_members: int, n_features: int, n_columns: int, regression: bool
) -> Blend:
    """``n_columns`` counts the targets, or the classes."""
    shares = read_array(saved, "shares", n_members)
    holds = shares.min() >= 0 and math.isclose(shares.sum(), 1)
    require("shares", saved["shares"], holds, "non-negative, with a sum of 1")
    return Blend(
        shares,
        read_array(saved, "gains", n_columns),
        None if saved["radial"] is None else _radial(saved["radial"], n_features, n_columns),
        read_array(saved, "skills", n_columns if regression else 1),
        read_array(saved, "narrowing", n_columns),
        read_array(saved, "amplitudes", n_columns),
        float(read_array(saved, "usual_closeness")),
    )


def _radial(saved: Document, n_features: int, n_columns: int) -> RadialLayer:
    inputs = read_scaling(saved["input_scaling"], n_features, TRANSFORMS)
    caps = np.array([read_number(cap) for cap in saved["caps"]], np.float64)
    holds = len(caps) == len(inputs.columns) and caps.min() > 0
    require("caps", saved["caps"], holds, "positive or null, one for each scaled input")
    centres = read_array(saved, "centres", None, n_features)
    weights = read_array(saved, "weights", len(centres), n_columns)
    return RadialLayer(
        Distance(inputs, caps), centres, weights, read_array(saved, "biases", n_columns)
    )
