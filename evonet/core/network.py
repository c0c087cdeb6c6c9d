"""A trained network in the user's units: all that a prediction or a formula needs."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from evonet.core.functions import NOTHING, OUTPUT_ACTIVATIONS, padded
from evonet.core.kernels.forward import forward
from evonet.core.kernels.program import Block
from evonet.core.scaling import Scaling
from evonet.core.structure import Structure

_CHUNK_CELLS = 2**16
_MOST_EXPONENT = 41.0  # the kernels' exp goes no further


@dataclass(frozen=True, eq=False)
class Network:
    structure: Structure
    weights: np.ndarray
    output_activation: str
    inputs: Scaling
    targets: Scaling
    # The least and the greatest argument of some hidden units, by their index in the structure.
    limits: dict[int, tuple[float, float]] = field(default_factory=dict)

    @cached_property
    def compact(self) -> Network:
        """The same network, without the scaled inputs that it does not use."""
        structure, used = self.structure.compact, self.structure.used_inputs
        return replace(self, structure=structure, inputs=self.inputs.take(used))

    def matrix(self, block: Block) -> np.ndarray:
        """The block's weights: one row for each source, and one column for each unit."""
        own = self.weights[block.start : block.start + block.size * len(block.sources)]
        return own.reshape(block.size, -1).T.copy()

    def predict(self, X: np.ndarray) -> np.ndarray:
        """The outputs, one column each."""
        result = np.empty((len(X), self.structure.n_outputs))
        for rows in self.chunks(len(X)):
            result[rows] = self.outputs(self.scores(self.values(X[rows])))
        return result

    def scores(self, values: np.ndarray) -> np.ndarray:
        """The outputs' sums, one column each, from the nodes' values."""
        return values[-self.structure.n_outputs :].T

    def outputs(self, scores: np.ndarray) -> np.ndarray:
        return self.targets.undo(OUTPUT_ACTIVATIONS[self.output_activation](scores))

    def values(self, X: np.ndarray) -> np.ndarray:
        """One line for each node of the ``compact`` structure, and one column for each row."""
        compact = self.compact
        structure, width = compact.structure, padded(len(X))
        values = np.zeros((structure.n_nodes, width))
        values[0], values[1 : structure.first_unit, : len(X)] = 1, compact.inputs.apply(X).T
        forward(structure.program, self.weights, self._node_limits, values, NOTHING, width)
        return values[:, : len(X)]

    def relevances(self, n_features: int) -> np.ndarray:
        """For each feature, the size of the weights on its paths to the outputs."""
        own = self.structure.relevances(self.weights)[1 : self.structure.first_unit]
        return np.bincount(self.inputs.columns, np.sqrt(own), n_features)

    def limited(self, X: np.ndarray, headroom: float) -> Network:
        """Keep units that grow faster than a line within ``headroom`` times what these rows reach.

        Such a unit is known only where there were rows. Far outside, it would swamp the rest.
        """
        structure = self.compact.structure
        fast = [i for i, unit in enumerate(structure.hidden) if unit.kind in _LIMITS]
        if not fast:
            return self
        nodes, largest = np.add(fast, structure.first_unit), np.full(len(fast), 1e-300)
        for rows in self.chunks(len(X)):
            largest = np.maximum(largest, np.abs(self.values(X[rows])[nodes]).max(axis=1))
        peaks = zip(fast, (headroom * largest).tolist(), strict=True)
        return replace(self, limits={i: _LIMITS[structure.units[i].kind](top) for i, top in peaks})

    def chunks(self, n_rows: int) -> list[slice]:
        """Rows whose values fit in the cache, so that a long table needs no more memory."""
        # An odd number of strips, or the lines would evict each other from the cache.
        step = 32 * (_CHUNK_CELLS // 32 // self.compact.structure.n_nodes | 1)
        return [slice(start, start + step) for start in range(0, n_rows, step)]

    @cached_property
    def _node_limits(self) -> np.ndarray:
        if not self.limits:
            return NOTHING
        structure = self.compact.structure
        limits = np.tile([-np.inf, np.inf], (structure.n_nodes, 1))
        for index, pair in self.limits.items():
            limits[structure.first_unit + index] = pair
        return limits


_LIMITS: dict[str, Callable[[float], tuple[float, float]]] = {  # from the unit's greatest value
    "exp": lambda top: (-math.inf, min(math.log(top), _MOST_EXPONENT)),
    "square": lambda top: (-math.sqrt(top), math.sqrt(top)),
    "product": lambda top: (-top, top),
}
