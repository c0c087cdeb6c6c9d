"""Reading what a model knows of its own errors."""

import math

import numpy as np

from evonet.calibration.conformal import NORMAL_TAILS
from evonet.calibration.domain import Domain
from evonet.calibration.noise import SCORE, Term
from evonet.calibration.spread import Spread, basis_size
from evonet.checks import check_number, require
from evonet.core.network import Network
from evonet.io.storage.values import Document, read_array


def read_spreads(saved: list[Document], network: Network, n_features: int) -> list[Spread]:
    structure, spreads = network.structure, []
    for own, output in zip(saved, structure.outputs, strict=True):
        size, bounded = basis_size(structure, output), own["least_target"] is not None
        spreads.append(
            Spread(
                float(read_array(own, "noise")),
                [_term(term, n_features) for term in own["noise_terms"]],
                read_array(own, "tails", *NORMAL_TAILS.shape),
                read_array(own, "leverage_root", size, size),
                read_array(own, "input_range", 2, structure.n_inputs),
                float(read_array(own, "drift")),
                float(read_array(own, "least_target")) if bounded else -math.inf,
            )
        )
    return spreads


def read_region(saved: Document | None, n_features: int, n_outputs: int) -> Domain | None:
    if saved is None:
        return None
    inputs = read_array(saved, "inputs", None, n_features)
    targets = read_array(saved, "targets", len(inputs), n_outputs)
    return Domain(inputs, targets, read_array(saved, "relevances", n_features))


def _term(saved: Document, n_features: int) -> Term:
    check_number("feature", saved["feature"], SCORE, n_features - 1, whole=True)
    knots = read_array(saved, "knots", None)
    require("knots", saved["knots"], bool((np.diff(knots) >= 0).all()), "in rising order")
    return Term(saved["feature"], knots, read_array(saved, "values", len(knots)))
