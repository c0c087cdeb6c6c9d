"""The hidden units' activation functions and their slopes, over a tile."""

import numpy as np

from evonet.kernels.compiling import subroutine
from evonet.kernels.elementary import tanh
from evonet.kernels.simd import Vector, exceeds, lanes, load, maximum, store

TANH, LOGISTIC, RELU = range(3)


@subroutine
def activate(activation: int, hidden: np.ndarray, size: int, count: int) -> None:
    """Replace the pre-activations in lines 1 to ``size`` with the units' outputs."""
    for j in range(1, size + 1):
        if activation == TANH:
            for r in range(0, count, lanes(hidden)):
                store(hidden, j, r, tanh(load(hidden, j, r)))
        elif activation == LOGISTIC:
            for r in range(0, count, lanes(hidden)):
                store(hidden, j, r, 0.5 * tanh(0.5 * load(hidden, j, r)) + 0.5)
        else:
            for r in range(0, count, lanes(hidden)):
                store(hidden, j, r, maximum(load(hidden, j, r), 0.0))


@subroutine
def slope(activation: int, output: Vector) -> Vector:
    """The activation's derivative, from its value."""
    if activation == TANH:
        return 1.0 - output * output
    if activation == LOGISTIC:
        return output * (1.0 - output)
    return exceeds(output, 0.0)
