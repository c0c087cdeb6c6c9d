"""The forward pass, and the one kernel that scores networks."""

import numpy as np

from evonet.kernels.activations import activate
from evonet.kernels.compiling import kernel, subroutine
from evonet.kernels.losses import finish
from evonet.kernels.products import combine
from evonet.kernels.simd import lanes
from evonet.kernels.tiles import TILE, Tiles


@subroutine
def rows_in_tile(tiles: Tiles, index: int) -> int:
    """The tile's rows, rounded up to the four vectors that ``combine`` takes at a time."""
    strip = 4 * lanes(tiles.inputs)
    return (min(TILE, tiles.n_rows - index * TILE) + strip - 1) // strip * strip


@subroutine
def buffer(tiles: Tiles, n_lines: int) -> np.ndarray:
    """Working space for ``n_lines`` values of each row of a tile, aligned like the tiles."""
    memory = np.empty(n_lines * TILE + 16, tiles.inputs.dtype)
    start = -np.intp(memory.ctypes.data) % 64 // memory.itemsize
    return memory[start : start + n_lines * TILE].reshape(n_lines, TILE)


@subroutine
def layer_buffers(tiles: Tiles, size: int) -> tuple[np.ndarray, np.ndarray]:
    hidden = buffer(tiles, size + 1)
    for r in range(TILE):
        hidden[0, r] = 1
    return hidden, buffer(tiles, tiles.targets.shape[1])


@subroutine
def forward(
    genome: np.ndarray,
    activation: int,
    loss: int,
    tile: tuple[np.ndarray, np.ndarray, np.ndarray],
    count: int,
    hidden: np.ndarray,
    outputs: np.ndarray,
) -> float:
    """Fill ``hidden`` (whose line 0 is all ones) and ``outputs``; return the tile's error."""
    inputs, targets, weights = tile
    m = len(outputs)
    stride = len(inputs) + m
    size = len(genome) // stride
    combine(genome, m, stride, np.intp(1), inputs, size, count, hidden[1:])
    activate(activation, hidden, size, count)
    combine(genome, np.intp(0), np.intp(1), stride, hidden[: size + 1], m, count, outputs)
    return finish(loss, outputs, targets, weights, count)


@kernel
def population_errors(
    tiles: Tiles,
    genomes: np.ndarray,
    starts: np.ndarray,
    activation: int,
    loss: int,
    largest_size: int,
) -> np.ndarray:
    """The error of each genome; the i-th runs from ``starts[i]`` to ``starts[i + 1]``.

    Every network visits a tile while it is in the cache, so the rows are read once.
    """
    hidden, outputs = layer_buffers(tiles, largest_size)
    errors = np.zeros(len(starts) - 1)
    for t in range(len(tiles.inputs)):
        tile, count = (tiles.inputs[t], tiles.targets[t], tiles.weights[t]), rows_in_tile(tiles, t)
        for i in range(len(errors)):
            genome = genomes[starts[i] : starts[i + 1]]
            errors[i] += forward(genome, activation, loss, tile, count, hidden, outputs)
    return errors
