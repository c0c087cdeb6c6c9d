"""The penalty on a network's weights."""

from typing import NamedTuple

import numpy as np

from evonet.network.architecture import Architecture


class Prior(NamedTuple):
    """Refiners minimise β·E + ½·Σ α·w², where weights of one group share an α.

    The groups are: each input's weights, the hidden biases, the output weights, the output biases.
    """

    alphas: np.ndarray
    beta: float = 1.0
    learnt: bool = False  # whether α and β are re-estimated from the evidence

    @classmethod
    def fixed(cls, architecture: Architecture, alpha: float) -> "Prior":
        return cls(np.append(np.full(architecture.n_inputs + 2, float(alpha)), 0.0))


def weight_groups(architecture: Architecture, size: int) -> np.ndarray:
    """The group of each weight in a genome."""
    n, m = architecture.n_inputs, architecture.n_outputs
    unit = np.minimum(np.arange(architecture.unit_length), n + 1)
    return np.concatenate([np.full(m, n + 2), *[unit] * size])
