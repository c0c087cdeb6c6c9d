"""Backpropagation over a tile."""

import numpy as np

from evonet.core.kernels.compiling import subroutine
from evonet.core.kernels.products import add_dots, multiply
from evonet.core.kernels.program import N_BLOCKS, read_block
from evonet.core.kernels.simd import lanes, load, store, zero
from evonet.core.units import IDENTITY, PRODUCT


@subroutine
def fill(lines: np.ndarray, value: float, count: int) -> None:
    for j in range(len(lines)):
        for r in range(0, count, lanes(lines)):
            store(lines, j, r, zero(lines) + value)


@subroutine
def backward(
    program: np.ndarray,
    weights: np.ndarray,
    values: np.ndarray,
    slopes: np.ndarray,
    count: int,
    deltas: np.ndarray,
) -> None:
    """Carry derivatives from the outputs' sums back to every unit's.

    ``deltas`` has a line for each hidden unit, all zero, and then one for each output.
    """
    first_unit, step = len(values) - len(deltas), lanes(values)
    for index in range(program[N_BLOCKS] - 1, -1, -1):
        kind, node, size, start, span = read_block(program, index)
        sources, unit = program[span], node - first_unit
        if kind != IDENTITY and kind != PRODUCT:
            for j in range(size):
                multiply(deltas, unit + j, slopes, node + j, count, deltas, unit + j)
        for a in range(len(sources)):
            source = sources[a] - first_unit
            for r in range(0, count if source >= 0 else 0, step):
                if kind == PRODUCT:
                    share = load(deltas, unit, r)
                    for b in range(len(sources)):
                        if b != a:
                            share = share * load(values, sources[b], r)
                else:
                    share = zero(values)
                    for j in range(size):
                        weight = weights[np.uintp(start + j * len(sources) + a)]
                        share += weight * load(deltas, unit + j, r)
                store(deltas, source, r, load(deltas, source, r) + share)


@subroutine
def add_gradient(
    program: np.ndarray, values: np.ndarray, deltas: np.ndarray, count: int, gradient: np.ndarray
) -> None:
    """A weight's derivative is its source's value times its unit's delta, over the rows."""
    first_unit = len(values) - len(deltas)
    for index in range(program[N_BLOCKS]):
        kind, node, size, start, span = read_block(program, index)
        if kind != PRODUCT:
            sources, lines = program[span], deltas[node - first_unit : node - first_unit + size]
            add_dots(lines, values, sources, count, gradient[start:], len(sources), np.intp(1))
