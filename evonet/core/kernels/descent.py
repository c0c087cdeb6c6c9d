"""Steepest descent with momentum, compiled whole because one step takes microseconds."""

import numpy as np

from evonet.core.kernels.compiling import kernel
from evonet.core.kernels.derivatives import differentiate
from evonet.core.kernels.losses import Loss
from evonet.core.kernels.tiles import TILE, Tiles


@kernel
def descend(
    tiles: Tiles,
    one_row: Tiles,
    program: np.ndarray,
    state: np.ndarray,
    loss: Loss,
    rates: np.ndarray,
    momentum: float,
    decay: np.ndarray,
    total_weight: float,
    target_error: float,
) -> np.ndarray:
    """Make one iteration for each rate, or stop at the target; return the error after each.

    ``state`` holds the weights, their last change, and the best weights that this call saw.
    An iteration is one step on the whole table or, if ``one_row`` has room for a row, one step
    on each row. ``decay`` is each weight's penalty per row.
    """
    weights, change, best = state[0], state[1], state[2]
    gradient, no_matrix, no_trace = np.empty(len(weights)), np.empty(0), np.empty((0, 0))
    errors, lowest = np.empty(len(rates)), np.inf
    by_row = one_row.n_rows > 0
    share = tiles.n_rows / total_weight if by_row else 1 / total_weight
    differentiate(tiles, program, weights, loss, gradient, no_matrix, no_trace)
    for t in range(len(rates)):
        for row in range(tiles.n_rows if by_row else 1):
            if by_row:
                for part in range(3):
                    source, copy = tiles[:3][part], one_row[:3][part]
                    for column in range(source.shape[1]):
                        copy[0, column, 0] = source[row // TILE, column, row % TILE]
                differentiate(one_row, program, weights, loss, gradient, no_matrix, no_trace)
            for i in range(len(weights)):
                slope = share * gradient[i] + decay[i] * weights[i]
                change[i] = momentum * change[i] - rates[t] * slope
                weights[i] += change[i]
        errors[t] = differentiate(tiles, program, weights, loss, gradient, no_matrix, no_trace)
        if errors[t] < lowest:
            lowest = errors[t]
            for i in range(len(weights)):
                best[i] = weights[i]
        if not target_error < errors[t] < np.inf:
            return errors[: t + 1]
    return errors
