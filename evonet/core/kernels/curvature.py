"""The Gauss-Newton matrix over a tile.

Let d_j be unit j's weighted Jacobian: the derivatives of the outputs' sums in its own, times a root
of the loss's curvature. The entry for a link from a to j and a link from b to i is the sum over
rows of

    value_a · value_b · (d_j · d_i)

With one output that is the product of two lines of the Jacobian. With several, forming d_j · d_i
first keeps the cost from growing with their number.
"""

import numpy as np

from evonet.core.kernels.compiling import subroutine
from evonet.core.kernels.products import add_dots, multiply
from evonet.core.kernels.program import N_BLOCKS, read_block
from evonet.core.kernels.simd import lanes, load, store, zero
from evonet.core.units import PRODUCT


@subroutine
def add_curvature(
    program: np.ndarray,
    values: np.ndarray,
    jacobian: np.ndarray,
    count: int,
    lines: np.ndarray,
    links: np.ndarray,
    matrix: np.ndarray,
) -> None:
    """Add to the lower triangle of the flat ``matrix``; some entries above it change too.

    ``links`` counts from 0 to the number of weights, and ``lines`` has room for one more.
    """
    k, first_unit, one = len(links), len(values) - jacobian.shape[1], np.intp(1)
    if len(jacobian) == 1:
        _link_lines(program, values, jacobian, np.intp(-1), count, lines)
        for a in range(0, k, 3):
            rows = links[a : a + 3]
            add_dots(lines[: a + len(rows)], lines, rows, count, matrix[a * k :], one, k)
        return
    for index in range(program[N_BLOCKS]):
        kind, node, size, start, span = read_block(program, index)
        sources = program[span]
        for j in range(0 if kind == PRODUCT else size):
            stop = _link_lines(program, values, jacobian, node + j - first_unit, count, lines)
            entries = matrix[(start + j * len(sources)) * k :]
            add_dots(lines[:stop], values, sources, count, entries, one, k)


@subroutine
def _link_lines(
    program: np.ndarray,
    values: np.ndarray,
    jacobian: np.ndarray,
    unit: int,
    count: int,
    lines: np.ndarray,
) -> np.intp:
    """Write value_b · (d_unit · d_i) for each link up to the unit's last; return how many.

    For unit −1, write value_b · d_i for every link.
    """
    first_unit, link, spare = len(values) - jacobian.shape[1], np.intp(0), len(lines) - 1
    for index in range(program[N_BLOCKS]):
        kind, node, size, _, span = read_block(program, index)
        for i in range(node - first_unit, node - first_unit + (0 if kind == PRODUCT else size)):
            if i > unit >= 0:
                return link
            factors, factor = jacobian[0], i
            if unit >= 0:
                factors, factor = lines, spare
                for r in range(0, count, lanes(values)):
                    coupling = zero(values)
                    for c in range(len(jacobian)):
                        coupling += load(jacobian[c], unit, r) * load(jacobian[c], i, r)
                    store(lines, spare, r, coupling)
            for source in program[span]:
                multiply(factors, factor, values, source, count, lines, link)
                link += 1
    return link
