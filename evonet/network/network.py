"""A trained network in the user's units: all that a prediction or a formula needs."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from evonet.network.architecture import Architecture, Layers
from evonet.network.scaling import Scaling

_CHUNK_CELLS = 2**16


@dataclass(frozen=True, eq=False)
class Network:
    architecture: Architecture
    genome: np.ndarray
    inputs: Scaling
    targets: Scaling

    @property
    def size(self) -> int:
        return self.architecture.size(self.genome)

    @property
    def shape(self) -> str:
        """Such as "2-7-1"."""
        return f"{self.architecture.n_inputs}-{self.size}-{self.architecture.n_outputs}"

    @property
    def layers(self) -> Layers:
        return self.architecture.split(self.genome)

    def with_layers(self, **changes: np.ndarray) -> "Network":
        return replace(self, genome=self.architecture.join(self.layers._replace(**changes)))

    def predict(self, X: np.ndarray) -> np.ndarray:
        """The outputs, one column each."""
        return self.in_chunks(self._predict, X)

    def in_chunks(self, function: Callable[[np.ndarray], np.ndarray], X: np.ndarray) -> np.ndarray:
        """Apply a function that gives one column per output, in memory that X does not set."""
        step = max(1, _CHUNK_CELLS // (self.architecture.n_inputs + self.size))
        result = np.empty((len(X), self.architecture.n_outputs))
        for start in range(0, len(X), step):
            result[start : start + step] = function(X[start : start + step])
        return result

    def unscaled_layers(self) -> Layers:
        """The weights with the scalings folded in. Warps, and a logistic output's, cannot be."""
        input_weights, hidden_biases, output_weights, output_biases = self.layers
        input_weights = input_weights / self.inputs.scale[:, None]
        hidden_biases = hidden_biases - self.inputs.centre @ input_weights
        if self.architecture.output_activation == "identity":
            output_weights = output_weights * self.targets.scale
            output_biases = output_biases * self.targets.scale + self.targets.centre
        return Layers(input_weights, hidden_biases, output_weights.copy(), output_biases.copy())

    def _predict(self, X: np.ndarray) -> np.ndarray:
        architecture = self.architecture
        hidden = architecture.hidden(self.genome, self.inputs.apply(X))
        return self.targets.undo(architecture.outputs(architecture.scores(self.genome, hidden)))
