"""What all the networks of one search share, and how their weights lie in a genome."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from evonet.network.functions import ACTIVATIONS, OUTPUT_ACTIVATIONS


class Layers(NamedTuple):
    """A genome's weights, laid out as in scikit-learn's MLP."""

    input_weights: np.ndarray  # inputs × units
    hidden_biases: np.ndarray
    output_weights: np.ndarray  # units × outputs
    output_biases: np.ndarray


@dataclass(frozen=True)
class Architecture:
    """A network with one hidden layer, of any size.

    A genome is the output biases, then each hidden unit's input weights, bias and output weights.
    So its length gives its size, a position means the same in genomes of any length, and
    padding with zeros changes nothing.
    """

    n_inputs: int
    n_outputs: int
    activation: str = "tanh"
    output_activation: str = "identity"

    @property
    def unit_length(self) -> int:
        return self.n_inputs + 1 + self.n_outputs

    def length(self, size: int) -> int:
        return self.n_outputs + size * self.unit_length

    def size(self, genome: np.ndarray) -> int:
        return len(genome) // self.unit_length

    def units(self, genome: np.ndarray) -> np.ndarray:
        """A view with one hidden unit in each row."""
        return genome[self.n_outputs :].reshape(-1, self.unit_length)

    def split(self, genome: np.ndarray) -> Layers:
        units, n = self.units(genome), self.n_inputs
        return Layers(units[:, :n].T, units[:, n], units[:, n + 1 :], genome[: self.n_outputs])

    @staticmethod
    def join(layers: Layers) -> np.ndarray:
        units = np.column_stack([layers.input_weights.T, *layers[1:3]])
        return np.concatenate([layers.output_biases, units.ravel()])

    def hidden(self, genome: np.ndarray, inputs: np.ndarray) -> np.ndarray:
        layers = self.split(genome)
        sums = inputs @ layers.input_weights
        sums += layers.hidden_biases
        return ACTIVATIONS[self.activation].value(sums)

    def scores(self, genome: np.ndarray, hidden: np.ndarray) -> np.ndarray:
        """The outputs before their activation."""
        layers = self.split(genome)
        return hidden @ layers.output_weights + layers.output_biases

    def outputs(self, scores: np.ndarray) -> np.ndarray:
        return OUTPUT_ACTIVATIONS[self.output_activation](scores)

    def random_units(self, count: int, rng: np.random.Generator) -> np.ndarray:
        """Units that bend within the spread of standardised inputs."""
        steepness, n = ACTIVATIONS[self.activation].steepness, self.n_inputs
        spread = np.repeat([steepness / np.sqrt(n), 0.7, 0.3], [n, 1, self.n_outputs])
        return rng.standard_normal((count, self.unit_length)) * spread

    def random_genome(self, size: int, rng: np.random.Generator) -> np.ndarray:
        return np.concatenate([np.zeros(self.n_outputs), self.random_units(size, rng).ravel()])
