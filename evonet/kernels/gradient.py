"""Backpropagation: the gradient of the error."""

from typing import NamedTuple

import numpy as np

from evonet.kernels.activations import slope
from evonet.kernels.compiling import kernel, subroutine
from evonet.kernels.evaluator import buffer, forward, layer_buffers, rows_in_tile
from evonet.kernels.losses import output_errors
from evonet.kernels.products import add_dots, combine, room_for_dots
from evonet.kernels.simd import lanes, load, store
from evonet.kernels.tiles import Tiles


class Workspace(NamedTuple):
    hidden: np.ndarray
    outputs: np.ndarray
    deltas: np.ndarray
    errors: np.ndarray
    input_sums: np.ndarray
    output_sums: np.ndarray


@subroutine
def workspace(tiles: Tiles, genome: np.ndarray) -> Workspace:
    n, m = tiles.inputs.shape[1], tiles.targets.shape[1]
    size = len(genome) // (n + m)
    hidden, outputs = layer_buffers(tiles, size)
    deltas, errors = buffer(tiles, size), buffer(tiles, m)
    sums = room_for_dots(size, n), room_for_dots(m, size + 1)
    return Workspace(hidden, outputs, deltas, errors, sums[0], sums[1])


@subroutine
def backpropagate(
    tiles: Tiles,
    genome: np.ndarray,
    activation: int,
    loss: int,
    space: Workspace,
    gradient: np.ndarray,
) -> float:
    """Write the error's gradient, and return the error."""
    hidden, outputs, deltas, errors, input_sums, output_sums = space
    n, m, size = tiles.inputs.shape[1], len(outputs), len(deltas)
    stride, error = n + m, 0.0
    input_sums.fill(0.0)
    output_sums.fill(0.0)
    for t in range(len(tiles.inputs)):
        tile, count = (tiles.inputs[t], tiles.targets[t], tiles.weights[t]), rows_in_tile(tiles, t)
        error += forward(genome, activation, loss, tile, count, hidden, outputs)
        output_errors(loss, outputs, tile[1], tile[2], count, errors)
        combine(genome, stride, stride, np.intp(1), errors, size, count, deltas)
        for j in range(size):
            for r in range(0, count, lanes(deltas)):
                store(deltas, j, r, load(deltas, j, r) * slope(activation, load(hidden, j + 1, r)))
        add_dots(deltas, tile[0], count, input_sums)
        add_dots(errors, hidden, count, output_sums)
    for j in range(size + 1):
        for k in range(m):
            gradient[j * stride + k] = output_sums[j, k]
        for a in range(n if j < size else 0):
            gradient[j * stride + m + a] = input_sums[a, j]
    return error


@kernel
def error_and_gradient(
    tiles: Tiles, genome: np.ndarray, activation: int, loss: int
) -> tuple[float, np.ndarray]:
    gradient = np.empty(len(genome))
    error = backpropagate(tiles, genome, activation, loss, workspace(tiles, genome), gradient)
    return error, gradient
