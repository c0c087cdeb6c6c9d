"""The one kernel that differentiates a network's error."""

import numpy as np

from evonet.core.kernels.compiling import kernel, subroutine
from evonet.core.kernels.curvature import add_curvature
from evonet.core.kernels.forward import buffer, forward, rows_in_tile
from evonet.core.kernels.gradient import add_gradient, backward, fill
from evonet.core.kernels.losses import Loss, finish, output_errors, weigh_jacobian
from evonet.core.kernels.products import multiply
from evonet.core.kernels.program import N_NODES, first_source
from evonet.core.kernels.simd import lanes, load, store
from evonet.core.kernels.tiles import TILE, Tiles


@kernel
def differentiate(
    tiles: Tiles,
    program: np.ndarray,
    weights: np.ndarray,
    loss: Loss,
    gradient: np.ndarray,
    matrix: np.ndarray,
    trace: np.ndarray,
) -> float:
    """Return the error, and write its gradient. An empty ``matrix`` or ``trace`` is left out.

    ``matrix`` gets the lower triangle of the Gauss-Newton matrix, flat. ``trace`` has a column for
    each row of the padded table. It gets a line for each unit's value (an output's sum), and then,
    for each output, a line for each unit: the derivative of the output's sum in the unit's.
    """
    n_nodes, first_unit, m = program[N_NODES], tiles.inputs.shape[1], tiles.targets.shape[1]
    k, n_units = len(weights), n_nodes - first_unit
    n_jacobians = m if len(matrix) or len(trace) else 0
    # The units' slopes stand at their nodes' numbers, so they may begin inside `values`.
    work = buffer(tiles, n_nodes + (2 + n_jacobians) * n_units + (k + 1 if len(matrix) else 0))
    values, slopes, rest = work[:n_nodes], work[n_units : n_nodes + n_units], n_nodes + 2 * n_units
    deltas, outputs = work[n_nodes + n_units : rest], values[n_nodes - m :]
    jacobian_lines = work[rest : rest + n_jacobians * n_units]
    lines = work[rest + n_jacobians * n_units :]
    jacobian = jacobian_lines.reshape(n_jacobians, n_units, TILE)
    links, copied_for = np.empty(k, np.intp), np.empty(first_unit, np.intp)
    for i in range(k):
        links[i], gradient[i] = i, 0.0
    for i in range(len(matrix)):
        matrix[i] = 0.0
    for i in range(first_unit):
        copied_for[i] = -1
    error = 0.0
    for t in range(len(tiles.inputs)):
        inputs, targets, sample_weight = tiles.inputs[t], tiles.targets[t], tiles.sample_weight[t]
        count = rows_in_tile(tiles, t)
        for source in program[first_source(program) :]:
            if source < first_unit and copied_for[source] != t:
                multiply(inputs, source, inputs, np.intp(0), count, values, source)
                copied_for[source] = t
        forward(program, weights, work[:0], values, slopes, count)
        for c in range(n_jacobians):
            fill(jacobian[c], 0.0, count)
            fill(jacobian[c][n_units - m + c : n_units - m + c + 1], 1.0, count)
            backward(program, weights, values, slopes, count, jacobian[c])
        if len(trace):
            _write_out(values[first_unit:], count, trace, t * TILE)
            _write_out(jacobian_lines, count, trace[n_units:], t * TILE)
        error += finish(loss, outputs, targets, sample_weight, count)
        output_errors(loss, outputs, targets, sample_weight, count, deltas[n_units - m :])
        if n_jacobians == 1:
            for j in range(n_units - 1):
                multiply(jacobian_lines, j, deltas, n_units - 1, count, deltas, j)
        else:
            fill(deltas[: n_units - m], 0.0, count)
            backward(program, weights, values, slopes, count, deltas)
        add_gradient(program, values, deltas, count, gradient)
        if len(matrix):
            weigh_jacobian(loss, outputs, targets, sample_weight, count, jacobian)
            add_curvature(program, values, jacobian, count, lines, links, matrix)
    return error


@subroutine
def _write_out(lines: np.ndarray, count: int, trace: np.ndarray, column: int) -> None:
    for j in range(len(lines)):
        for r in range(0, count, lanes(lines)):
            store(trace, j, column + r, load(lines, j, r))
