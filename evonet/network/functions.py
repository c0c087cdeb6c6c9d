"""The activations and losses on offer, by name."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np
from scipy.special import expit, softmax

Elementwise = Callable[[np.ndarray], np.ndarray]


class Activation(NamedTuple):
    value: Elementwise
    slope: Elementwise  # of the value, not of the argument
    steepness: float  # how much larger than tanh's its input weights are, for the same curve


ACTIVATIONS = {
    "tanh": Activation(np.tanh, lambda h: 1 - h * h, 1.0),
    "logistic": Activation(expit, lambda h: h * (1 - h), 2.0),
    "relu": Activation(lambda z: np.maximum(z, 0), np.sign, 1.0),
}

OUTPUT_ACTIVATIONS: dict[str, Elementwise] = {
    "identity": np.asarray,
    "logistic": expit,
    "softmax": partial(softmax, axis=-1),
}
