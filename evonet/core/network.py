"""A trained network in the user's units: all that a prediction or a formula needs."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property, partial

import numpy as np
from scipy.special import expit, softmax

from evonet.core.kernels.forward import forward
from evonet.core.kernels.program import Block
from evonet.core.kernels.tiles import NOTHING, padded
from evonet.core.scaling import Scaling
from evonet.core.structure import Structure

_CHUNK_CELLS = 2**16
OUTPUT_ACTIVATIONS: dict[str, Callable[[np.ndarray], np.ndarray]] = {
    "identity": np.asarray,
    "logistic": expit,
    "softmax": partial(softmax, axis=-1),
}


@dataclass(frozen=True, eq=False)
class Network:
    structure: Structure
    weights: np.ndarray
    output_activation: str
    inputs: Scaling
    targets: Scaling
    # The least and the greatest argument of some hidden units, by their index in the structure.
    # Only a file of format 2 has these.
    limits: dict[int, tuple[float, float]] = field(default_factory=dict)

    @cached_property
    def compact(self) -> Network:
        """The same network, without the scaled inputs that it does not use."""
        structure, used = self.structure.compact, self.structure.used_inputs
        return replace(self, structure=structure, inputs=self.inputs.take(used))

    def matrix(self, block: Block) -> np.ndarray:
        """The block's weights: one row for each source, and one column for each unit."""
        weights = self.weights[block.start : block.start + block.size * len(block.sources)]
        return weights.reshape(block.size, -1).T.copy()

    def predict(self, X: np.ndarray) -> np.ndarray:
        """The outputs, one column each."""
        return self.outputs(self.predict_scores(X))

    def predict_scores(self, X: np.ndarray) -> np.ndarray:
        result = np.empty((len(X), self.structure.n_outputs))
        for rows in self.chunks(len(X)):
            result[rows] = self.scores(self.values(X[rows]))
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
        scaled = self.structure.relevances(self.weights)[1 : self.structure.first_unit]
        return np.bincount(self.inputs.columns, np.sqrt(scaled), n_features)

    def rescored(self, gain: float, offsets: np.ndarray | float = 0.0) -> Network:
        """With the outputs' sums multiplied by the gain, and then moved by the offsets."""
        structure, weights = self.structure, self.weights.copy()
        weights[structure.starts[structure.n_hidden] :] *= gain
        weights[structure.starts[structure.n_hidden : -1]] += offsets  # each output's bias is first
        return replace(self, weights=weights)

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
