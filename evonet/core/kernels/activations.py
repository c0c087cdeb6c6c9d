"""What each kind of unit computes, and its slope, over a tile."""

import math

import numpy as np

from evonet.core.kernels.compiling import lean_kernel
from evonet.core.kernels.elementary import exp, log, sin, tanh
from evonet.core.kernels.simd import exceeds, lanes, load, maximum, store

IDENTITY, TANH, LOGISTIC, RELU, SOFTPLUS, GAUSSIAN, EXP, SQUARE, SINE, PRODUCT = range(10)


@lean_kernel
def activate(kind: int, lines: np.ndarray, slopes: np.ndarray, count: int) -> None:
    """Replace each line's sums with the unit's values. Fill ``slopes`` too, unless it is empty."""
    sloped, step = len(slopes) > 0, lanes(lines)
    for j in range(len(lines)):
        if kind == TANH and not sloped:  # a search without gradients spends half its time here
            for r in range(0, count, step):
                store(lines, j, r, tanh(load(lines, j, r)))
            continue
        for r in range(0, count, step):
            z = load(lines, j, r)
            if kind == TANH:
                value = tanh(z)
                slope = 1.0 - value * value
            elif kind == LOGISTIC:
                value = 0.5 * tanh(0.5 * z) + 0.5
                slope = value * (1.0 - value)
            elif kind == RELU:
                value, slope = maximum(z, 0.0), exceeds(z, 0.0)
            elif kind == SOFTPLUS:
                positive = maximum(z, 0.0)
                value = positive + log(1.0 + exp(z - 2.0 * positive))
                slope = exp(z - value)
            elif kind == GAUSSIAN:
                value = exp(0.0 - z * z)
                slope = -2.0 * z * value
            elif kind == EXP:
                value = slope = exp(z)
            elif kind == SQUARE:
                value, slope = z * z, 2.0 * z
            else:
                value, slope = sin(z), sin(z + math.pi / 2)
            store(lines, j, r, value)
            if sloped:
                store(slopes, j, r, slope)
