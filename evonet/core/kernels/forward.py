"""The forward pass, and the one kernel that scores networks."""

import numpy as np

from evonet.core.kernels.activations import activate
from evonet.core.kernels.compiling import allocator, kernel, lean_kernel, subroutine
from evonet.core.kernels.losses import Loss, finish
from evonet.core.kernels.products import combine, multiply
from evonet.core.kernels.program import N_BLOCKS, N_NODES, N_WEIGHTS, read_block
from evonet.core.kernels.simd import lanes, load, maximum, minimum, store
from evonet.core.kernels.tiles import TILE, Tiles
from evonet.core.units import IDENTITY, PRODUCT


@subroutine
def rows_in_tile(tiles: Tiles, index: int) -> int:
    """The tile's rows, rounded up to the four vectors that ``combine`` takes at a time."""
    strip = 4 * lanes(tiles.inputs)
    return (min(TILE, tiles.n_rows - index * TILE) + strip - 1) // strip * strip


@allocator
def buffer(tiles: Tiles, n_lines: int) -> np.ndarray:
    """Working space for ``n_lines`` values of each row of a tile, aligned like the tiles."""
    memory = np.empty(n_lines * TILE + 16, tiles.inputs.dtype)
    start = -np.intp(memory.ctypes.data) % 64 // memory.itemsize
    return memory[start : start + n_lines * TILE].reshape(n_lines, TILE)


@lean_kernel
def forward(
    program: np.ndarray,
    weights: np.ndarray,
    limits: np.ndarray,
    values: np.ndarray,
    slopes: np.ndarray,
    count: int,
) -> None:
    """From the inputs' lines of ``values``, fill those of the units and the outputs' sums.

    ``slopes`` has a line for each node too, and ``limits`` a least and a greatest argument for
    each. Either may be empty.
    """
    for index in range(program[N_BLOCKS]):
        kind, node, size, start, span = read_block(program, index)
        sources, units = program[span], slice(node, node + size)
        if kind == PRODUCT:
            for a in range(1, len(sources)):
                earlier = sources[0] if a == 1 else node
                multiply(values, earlier, values, sources[a], count, values, node)
        else:
            combine(weights[start:], values, sources, count, values[units])
        for j in range(node, node + size if len(limits) else node):
            for r in range(0, count, lanes(values)):
                raised = maximum(load(values, j, r), limits[j, 0])
                store(values, j, r, minimum(raised, limits[j, 1]))
        if kind != IDENTITY and kind != PRODUCT:
            activate(kind, values[units], slopes[units], count)


@kernel
def population_errors(
    tiles: Tiles,
    programs: np.ndarray,
    starts: np.ndarray,
    weights: np.ndarray,
    loss: Loss,
    common: np.ndarray,
    first_common: int,
) -> np.ndarray:
    """The error of each network. The i-th program begins at ``starts[i]``; weights lie in turn.

    Every network visits a tile while it is in the cache, so the rows are read once. ``common`` has
    the weights of the units that ``share_units`` took out, whose nodes begin at ``first_common``.
    """
    kind, _, _, _, span = read_block(programs, 0)
    sources, m = programs[span], tiles.targets.shape[1]
    values = buffer(tiles, first_common + len(common) // len(sources))
    errors = np.zeros(len(starts))
    nothing = values[:0]
    for t in range(len(tiles.inputs)):
        inputs, targets, sample_weight = tiles.inputs[t], tiles.targets[t], tiles.sample_weight[t]
        count, first = rows_in_tile(tiles, t), 0
        for node in range(len(inputs)):
            multiply(inputs, node, inputs, np.intp(0), count, values, node)
        combine(common, values, sources, count, values[first_common:])
        activate(kind, values[first_common:], nothing, count)
        for i in range(len(starts)):
            program = programs[starts[i] :]
            forward(program, weights[first:], nothing, values, nothing, count)
            outputs = values[program[N_NODES] - m : program[N_NODES]]
            errors[i] += finish(loss, outputs, targets, sample_weight, count)
            first += program[N_WEIGHTS]
    return errors
