"""The Gauss-Newton matrix of the error, without the rows × weights Jacobian.

With x the inputs, h the hidden outputs, s their slopes, V the output weights and G a row's
Gauss-Newton matrix over the outputs, the three blocks are sums over rows of

    input, input:    x_a·x_b · s_j·s_i·(VᵀGV)_ji
    input, output:   x_a·h_i · s_j·(GV)_kj
    output, output:  h_j·h_i · G_kc

so each is one product of (pairs) by (pairs), and the largest does not grow with the classes.
"""

import numpy as np

from evonet.kernels.activations import slope
from evonet.kernels.compiling import kernel, subroutine
from evonet.kernels.evaluator import buffer, forward, layer_buffers, rows_in_tile
from evonet.kernels.losses import output_curvature
from evonet.kernels.products import add_moments, combine, room_for_dots
from evonet.kernels.simd import lanes, load, store, zero
from evonet.kernels.tiles import Tiles


@subroutine
def pair_index(a: int, b: int) -> int:
    """Where the unordered pair stands in (0, 0), (1, 0), (1, 1), (2, 0), ..."""
    return max(a, b) * (max(a, b) + 1) // 2 + min(a, b)


@subroutine
def couple_units(
    genome: np.ndarray,
    activation: int,
    hidden: np.ndarray,
    curvature: np.ndarray,
    count: int,
    unit_output: np.ndarray,
    unit_unit: np.ndarray,
) -> None:
    """From G, fill line k·size + j with s_j·(GV)_kj, and pair (j, i) with s_j·s_i·(VᵀGV)_ji."""
    size = len(hidden) - 1
    m = len(unit_output) // size
    stride = (len(genome) - m) // size
    for k in range(m):
        row_of_g, lines = curvature[k * m : (k + 1) * m], unit_output[k * size :]
        combine(genome, stride, stride, np.intp(1), row_of_g, size, count, lines)
        for j in range(size):
            for r in range(0, count, lanes(hidden)):
                store(lines, j, r, load(lines, j, r) * slope(activation, load(hidden, j + 1, r)))
    for j in range(size):
        for i in range(j + 1):
            line = pair_index(j, i)
            for r in range(0, count, lanes(hidden)):
                entry = zero(hidden)
                for k in range(m):
                    weight = genome[np.uintp((i + 1) * stride + k)]
                    entry += load(unit_output, k * size + j, r) * weight
                store(unit_unit, line, r, entry * slope(activation, load(hidden, i + 1, r)))


@kernel
def gauss_newton(tiles: Tiles, genome: np.ndarray, activation: int, loss: int) -> np.ndarray:
    n, m = tiles.inputs.shape[1], tiles.targets.shape[1]
    stride, size = n + m, len(genome) // (n + m)
    hidden, outputs = layer_buffers(tiles, size)
    curvature, products = buffer(tiles, m * m), buffer(tiles, np.intp(3))
    unit_output, unit_unit = buffer(tiles, m * size), buffer(tiles, size * (size + 1) // 2)
    in_in = room_for_dots(len(unit_unit), n * (n + 1) // 2)
    in_out = room_for_dots(m * size, n * (size + 1))
    out_out = room_for_dots(m * m, (size + 1) * (size + 2) // 2)
    for t in range(len(tiles.inputs)):
        tile, count = (tiles.inputs[t], tiles.targets[t], tiles.weights[t]), rows_in_tile(tiles, t)
        forward(genome, activation, loss, tile, count, hidden, outputs)
        output_curvature(loss, outputs, tile[2], count, curvature)
        couple_units(genome, activation, hidden, curvature, count, unit_output, unit_unit)
        add_moments(unit_unit, tile[0], tile[0], np.bool_(True), count, products, in_in)
        add_moments(unit_output, tile[0], hidden, np.bool_(False), count, products, in_out)
        add_moments(curvature, hidden, hidden, np.bool_(True), count, products, out_out)

    matrix = np.empty((len(genome), len(genome)))
    for j in range(size):
        for a in range(n):
            line = j * stride + m + a
            for i in range(size):
                units = pair_index(j, i)
                for b in range(n):
                    matrix[line, i * stride + m + b] = in_in[pair_index(a, b), units]
            for i in range(size + 1):
                for k in range(m):
                    entry = in_out[a * (size + 1) + i, k * size + j]
                    matrix[line, i * stride + k] = matrix[i * stride + k, line] = entry
    for j in range(size + 1):
        for i in range(size + 1):
            for k in range(m):
                for c in range(m):
                    matrix[j * stride + k, i * stride + c] = out_out[pair_index(j, i), k * m + c]
    return matrix
