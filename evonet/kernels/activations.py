"""The hidden units' activation functions and their slopes, over a tile."""

import math

import numpy as np

from evonet.kernels.compiling import subroutine
from evonet.kernels.simd import Vector, exceeds, exp2, lanes, load, maximum, minimum, store

TANH, LOGISTIC, RELU = range(3)
LOG2_E = math.log2(math.e)


@subroutine
def bounded_exp2(x: Vector) -> Vector:
    # The bound is far past saturation, and keeps products clear of slow subnormal numbers.
    return exp2(minimum(maximum(x, -60.0), 60.0))


@subroutine
def activate(activation: int, hidden: np.ndarray, size: int, count: int) -> None:
    """Replace the pre-activations in lines 1 to ``size`` with the units' outputs."""
    # tanh z = 2/(1 + exp(−2z)) − 1: both sigmoids are one formula.
    height = 2.0 if activation == TANH else 1.0
    rate, floor = -height * LOG2_E, 1.0 - height
    for j in range(1, size + 1):
        if activation == RELU:
            for r in range(0, count, lanes(hidden)):
                store(hidden, j, r, maximum(load(hidden, j, r), 0.0))
        else:
            for r in range(0, count, lanes(hidden)):
                decay = bounded_exp2(load(hidden, j, r) * rate)
                store(hidden, j, r, height / (decay + 1.0) + floor)


@subroutine
def slope(activation: int, output: Vector) -> Vector:
    """The activation's derivative, from its value."""
    if activation == TANH:
        return 1.0 - output * output
    if activation == LOGISTIC:
        return output * (1.0 - output)
    return exceeds(output, 0.0)
