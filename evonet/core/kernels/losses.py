"""The commonest likelihoods' errors and derivatives, compiled, over a tile."""

import numpy as np

from evonet.core.kernels.compiling import subroutine
from evonet.core.kernels.elementary import exp, log, sqrt
from evonet.core.kernels.simd import Vector, lanes, load, maximum, store, total, zero

LINEAR_SQUARED, STUDENT, LOGISTIC_SQUARED, LOGISTIC_LOG, SOFTMAX_LOG = range(5)
type Loss = tuple[int, float]  # one of those, and the width of Student's


@subroutine
def _excess(residual: Vector, width: float) -> Vector:
    return 1.0 + residual * residual / width


@subroutine
def finish(
    loss: Loss, outputs: np.ndarray, targets: np.ndarray, sample_weight: np.ndarray, count: int
) -> float:
    """Apply the output activation in place, and return the tile's error."""
    (code, width), error = loss, zero(outputs)
    for r in range(0, count, lanes(outputs)):
        row_error = zero(outputs)
        if code == SOFTMAX_LOG:
            top, mass = load(outputs, 0, r), zero(outputs)
            for k in range(1, len(outputs)):
                top = maximum(top, load(outputs, k, r))
            for k in range(len(outputs)):
                gap = load(outputs, k, r) - top
                share = exp(gap)
                mass += share
                row_error -= load(targets, k, r) * gap
                store(outputs, k, r, share)
            row_error += log(mass)
            for k in range(len(outputs)):
                store(outputs, k, r, load(outputs, k, r) / mass)
        else:
            for k in range(len(outputs)):
                z = output = load(outputs, k, r)
                target = load(targets, k, r)
                if code > STUDENT:
                    output = 1.0 / (1.0 + exp(0.0 - z))
                    store(outputs, k, r, output)
                if code == LOGISTIC_LOG:
                    likelier = maximum(output, 1.0 - output)
                    row_error += maximum(z, 0.0) - target * z + log(1.0 / likelier)
                elif code == STUDENT:
                    row_error += 0.5 * width * log(_excess(output - target, width))
                else:
                    row_error += 0.5 * (output - target) * (output - target)
        error += row_error * load(sample_weight, 0, r)
    return total(error)


@subroutine
def output_errors(
    loss: Loss,
    outputs: np.ndarray,
    targets: np.ndarray,
    sample_weight: np.ndarray,
    count: int,
    errors: np.ndarray,
) -> None:
    """The derivative of E with respect to each output's pre-activation."""
    code, width = loss
    for k in range(len(outputs)):
        for r in range(0, count, lanes(outputs)):
            output = load(outputs, k, r)
            error = (output - load(targets, k, r)) * load(sample_weight, 0, r)
            if code == LOGISTIC_SQUARED:
                error = error * output * (1.0 - output)
            elif code == STUDENT:
                error = error / _excess(output - load(targets, k, r), width)
            store(errors, k, r, error)


@subroutine
def weigh_jacobian(
    loss: Loss,
    outputs: np.ndarray,
    targets: np.ndarray,
    sample_weight: np.ndarray,
    count: int,
    jacobian: np.ndarray,
) -> None:
    """Multiply each unit's jacobian by a root of G, the row's Gauss-Newton matrix over the outputs.

    ``jacobian[k, j]`` is the derivative of output k's sum in unit j's. Under softmax,
    G = Σ_k p_k·(e_k − p)·(e_k − p)ᵀ, so the jacobian is centred first; else G is diagonal.
    """
    (code, width), m, n_units = loss, len(outputs), jacobian.shape[1]
    for r in range(0, count, lanes(outputs)):
        for j in range(n_units if code == SOFTMAX_LOG else 0):
            mean = zero(outputs)
            for k in range(m):
                mean += load(outputs, k, r) * load(jacobian[k], j, r)
            for k in range(m):
                store(jacobian[k], j, r, load(jacobian[k], j, r) - mean)
        for k in range(m):
            output, square = load(outputs, k, r), load(sample_weight, 0, r)
            if code == SOFTMAX_LOG:
                square = square * output
            elif code == STUDENT:
                square = square / _excess(output - load(targets, k, r), width)
            elif code > STUDENT:
                spread = output * (1.0 - output)
                square = square * (spread * spread if code == LOGISTIC_SQUARED else spread)
            root = sqrt(square)
            for j in range(n_units):
                store(jacobian[k], j, r, load(jacobian[k], j, r) * root)
