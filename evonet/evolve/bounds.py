"""Which networks a search may return."""

import math
from typing import Any, NamedTuple

from evonet.checks import check_choice, check_number, is_among, is_integer, require
from evonet.core.layers import Layers
from evonet.core.structure import Structure
from evonet.core.units import UNITS
from evonet.limits import check_limit

USUAL_SIZE = 10
_MOST_GRAPH_UNITS = 100


class Bounds(NamedTuple):
    sizes: tuple[int, int]  # the hidden units of a graph, or of each layer
    most_weights: float
    kinds: tuple[str, ...]  # of hidden unit
    layers: Layers  # the dense networks on the table's own columns

    @classmethod
    def checked(
        cls,
        topology: str,
        n_inputs: int,
        n_outputs: int,
        hidden_size: Any,
        activation: str,
        n_layers: int,
        max_weights: int | None,
    ) -> Bounds:
        check_choice("activation", activation, ["auto", *UNITS])
        check_number("n_layers", n_layers, 1, whole=True)
        check_number("max_weights", max_weights, 1, whole=True, also=[None])
        graph, named = topology == "graph", activation != "auto"
        require("n_layers", n_layers, n_layers == 1 or not graph, "1 with topology='graph'")
        layers = Layers(n_inputs, n_outputs, activation if named else "tanh", n_layers)
        usual = (0, _MOST_GRAPH_UNITS) if graph else (1, max(USUAL_SIZE, n_outputs))
        low, high = usual if is_among(hidden_size, ["auto"]) else _range(hidden_size, usual[0])
        check_limit("hidden units", high * n_layers)

        # The least graph has a bias for each output, and a link into and out of each unit.
        fewest, most = n_outputs + 2 * low if graph else layers.length(low), max_weights or math.inf
        allowed = f"at least {fewest} for this table and hidden_size={hidden_size!r}"
        require("max_weights", max_weights, most >= fewest, allowed)
        while not graph and layers.length(high) > most:
            high -= 1
        check_limit("weights in a network", 0 if graph else layers.length(high))
        mixed = (*(name for name, kind in UNITS.items() if kind.frequency), "product")
        kinds = mixed if graph and not named else (layers.activation,)
        return cls((low, high), most, kinds, layers)

    def allow(self, structure: Structure) -> bool:
        """Whether a graph is within the bounds."""
        low, high = self.sizes
        return low <= structure.n_hidden <= high and structure.n_weights <= self.most_weights


def _range(hidden_size: Any, least: int) -> tuple[int, int]:
    pair = hidden_size if isinstance(hidden_size, tuple | list) else (hidden_size, hidden_size)
    holds = len(pair) == 2 and all(map(is_integer, pair)) and least <= pair[0] <= pair[1]
    allowed = f"'auto', an integer of at least {least}, or a range (smallest, largest)"
    require("hidden_size", hidden_size, holds, allowed)
    return int(pair[0]), int(pair[1])
