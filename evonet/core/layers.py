"""Dense layers: their structure at each size, and how their weights lie in a genome."""

from dataclasses import dataclass, field
from functools import lru_cache

import numpy as np

from evonet.core.network import Network
from evonet.core.structure import BIAS, Structure, Unit


@dataclass(frozen=True)
class Layers:
    """Dense networks with ``n_layers`` hidden layers of one size, whatever that size is.

    A genome is the output biases, and then one run of genes for each *column*: the j-th units of
    all the layers, with their links to the inputs, the outputs, and the columns up to the j-th.
    With one layer, a run is a unit's input weights, bias and output weights. So a genome's length
    gives its size, a position means the same at any length, and padding with zeros changes nothing.
    """

    n_inputs: int
    n_outputs: int
    activation: str = "tanh"
    n_layers: int = 1
    _sizes: dict[int, int] = field(default_factory=dict, compare=False, repr=False)

    @property
    def unit_length(self) -> int:
        """The genes of a unit, with one layer."""
        return self.n_inputs + 1 + self.n_outputs

    def length(self, size: int) -> int:
        between = (self.n_layers - 1) * size * (size + 1)
        return self.n_outputs + size * self.unit_length + between

    def size(self, length: int) -> int:
        """The size of a layer in a genome of this length."""
        if length not in self._sizes:
            size = 1
            while self.length(size) < length:
                size += 1
            if self.length(size) != length:
                raise ValueError(
                    f"A genome must hold whole units, and so have {self.length(1)}, "
                    f"{self.length(2)}, {self.length(3)}, ... weights; got {length}."
                )
            self._sizes[length] = size
        return self._sizes[length]

    def structure(self, size: int) -> Structure:
        return _plan(self, size)[0]

    def order(self, size: int) -> np.ndarray:
        """``genome[order]`` are the weights of ``structure``."""
        return _plan(self, size)[1]

    def decode(self, genome: np.ndarray) -> tuple[Structure, np.ndarray]:
        structure, order, _ = _plan(self, self.size(len(genome)))
        return structure, genome[order]

    def encode(self, weights: np.ndarray) -> np.ndarray:
        genome = np.empty(len(weights))
        genome[self.order(self.size(len(weights)))] = weights
        return genome

    def output_weights(self, genome: np.ndarray) -> np.ndarray:
        """Where they stand in the genome: one row for each column, one entry for each output."""
        size = self.size(len(genome))
        places = self.order(size)[-self.n_outputs * (size + 1) :]
        return places.reshape(self.n_outputs, -1)[:, 1:].T

    def without_column(self, genome: np.ndarray, column: int) -> np.ndarray:
        return genome[(_plan(self, self.size(len(genome)))[2] != column).all(axis=0)]

    def random_genome(self, size: int, rng: np.random.Generator) -> np.ndarray:
        """Units that bend within the spread of standardised inputs."""
        spreads = _spreads(self, size)
        return spreads * rng.standard_normal(len(spreads))


def unscaled_layers(network: Network) -> list[tuple[np.ndarray, np.ndarray]]:
    """A dense network's weights and biases, as in scikit-learn's MLP, with its scalings folded in.

    Transforms, and the scaling of a logistic output, cannot be folded in.
    """
    inputs, targets = network.inputs, network.targets
    layers = [(matrix[1:], matrix[0]) for matrix in map(network.matrix, network.structure.blocks)]
    (first, first_biases), (last, last_biases) = layers[0], layers[-1]
    first /= inputs.scale[:, None]
    first_biases -= inputs.centre @ first
    if network.output_activation == "identity":
        last *= targets.scale
        last_biases[:] = last_biases * targets.scale + targets.centre
    return layers


@lru_cache(maxsize=256)
def _plan(layers: Layers, size: int) -> tuple[Structure, np.ndarray, np.ndarray]:
    """The structure, the order, and the two columns that each gene joins; −1 stands for none."""
    fed_by, units = range(1, layers.n_inputs + 1), []
    for _ in range(layers.n_layers):
        units += [Unit(layers.activation, (BIAS, *fed_by))] * size
        fed_by = range(fed_by.stop, fed_by.stop + size)
    units += [Unit("identity", (BIAS, *fed_by))] * layers.n_outputs
    structure = Structure(layers.n_inputs, layers.n_outputs, units)

    sources, targets = structure.link_sources, structure.link_units + structure.first_unit
    nodes = np.stack([sources, targets])
    hidden = (structure.first_unit <= nodes) & (nodes < structure.first_output)
    depths, columns = np.where(hidden, np.divmod(nodes - structure.first_unit, size), -1)
    depths[1, ~hidden[1]] = layers.n_layers
    genes = np.lexsort([sources, sources == BIAS, targets, depths[1], columns.max(axis=0)])
    return structure, np.argsort(genes), columns[:, genes]


@lru_cache(maxsize=256)
def _spreads(layers: Layers, size: int) -> np.ndarray:
    return layers.encode(layers.structure(size).initial_deviations)
