"""Cholesky's factorisation and its uses, by SciPy's LAPACK and BLAS.

Through Python these calls would hold the GIL, and on thirty weights take three times as long.
"""

import math
from typing import Any

import numpy as np
from llvmlite import binding
from numba import types
from numba.extending import get_cython_function_address

from evonet.core.kernels.compiling import kernel, subroutine


def _routine(library: str, name: str, n_arguments: int) -> Any:
    """By name and not by address, so that the kernels that call it can be cached."""
    address = get_cython_function_address(f"scipy.linalg.cython_{library}", name)
    binding.add_symbol(f"evonet_{name}", address)
    return types.ExternalFunction(f"evonet_{name}", types.void(*[types.uintp] * n_arguments))


_dpotrf, _dpotrs = _routine("lapack", "dpotrf", 5), _routine("lapack", "dpotrs", 8)
_dtrtri, _dtrmm = _routine("lapack", "dtrtri", 6), _routine("blas", "dtrmm", 11)
# Fortran takes every argument by address: these are the places of one small array.
_LOWER, _NOT_UNIT, _SIZE, _ONE, _STATUS = range(0, 20, 4)


@subroutine
def _factorise(
    matrix: np.ndarray, scale: float, diagonal: np.ndarray, factor: np.ndarray, flags: np.ndarray
) -> bool:
    """Write the U with UᵀU = scale·matrix + diag(diagonal); return whether there is one."""
    k, at = len(diagonal), flags.ctypes.data
    flags[0], flags[1], flags[2], flags[3] = ord("L"), ord("N"), k, 1
    # The matrix is positive semi-definite up to rounding; this much of its diagonal outweighs that.
    for jitter in 1e-13, 1e-9, 1e-3:
        for i in range(k):
            for j in range(k):
                factor[i, j] = scale * matrix[j, i] if j >= i else 0.0
            factor[i, i] += jitter * factor[i, i] + diagonal[i]
        _dpotrf(at + _LOWER, at + _SIZE, factor.ctypes.data, at + _SIZE, at + _STATUS)
        if flags[4] == 0:
            return math.isfinite(factor[k - 1, k - 1])
    return False


@kernel
def damped_step(
    matrix: np.ndarray,
    gradient: np.ndarray,
    weights: np.ndarray,
    decay: np.ndarray,
    damping: float,
    moved: np.ndarray,
) -> tuple[float, float]:
    """Write w − (H + diag(decay) + damping)⁻¹·(g + decay·w).

    Returns the gain that the quadratic model expects, and the rise in the penalty ½·Σ decay·w².
    """
    k = len(weights)
    factor, flags = np.empty((k, k)), np.empty(5, np.int32)
    for i in range(k):
        moved[i] = decay[i] + damping
    if not _factorise(matrix, 1.0, moved, factor, flags):
        return 0.0, 0.0
    for i in range(k):
        moved[i] = -gradient[i] - decay[i] * weights[i]
    at, size = flags.ctypes.data, flags.ctypes.data + _SIZE
    _dpotrs(
        at + _LOWER, size, at + _ONE, factor.ctypes.data, size, moved.ctypes.data, size,
        at + _STATUS,
    )  # fmt: skip
    if flags[4] or not factor[0, 0]:  # reading them here also keeps them alive during the call
        return 0.0, 0.0
    expected = rise = 0.0
    for i in range(k):
        step, weight = moved[i], weights[i]
        expected += step * (damping * step - gradient[i] - decay[i] * weight) / 2
        rise += decay[i] * step * (weight + step / 2)
        moved[i] = weight + step
    return expected, rise


@kernel
def invert(
    matrix: np.ndarray, beta: float, alphas: np.ndarray, root: np.ndarray, variances: np.ndarray
) -> float:
    """For A = β·H + diag(α), write the S with S·Sᵀ = A⁻¹, and A⁻¹'s diagonal; return log det A."""
    flags = np.empty(5, np.int32)
    if not _factorise(matrix, beta, alphas, root, flags):
        return np.inf
    at = flags.ctypes.data
    _dtrtri(at + _LOWER, at + _NOT_UNIT, at + _SIZE, root.ctypes.data, at + _SIZE, at + _STATUS)
    log_determinant = 0.0
    for i in range(len(alphas)):
        variance = 0.0
        for j in range(i, len(alphas)):
            variance += root[i, j] * root[i, j]
        variances[i] = variance
        log_determinant -= 2 * math.log(root[i, i])
    return np.inf if flags[4] else log_determinant


@kernel
def whiten(root: np.ndarray, lines: np.ndarray) -> bool:
    """Replace the lines with Sᵀ·lines, for the triangular S that ``invert`` wrote."""
    flags, one = np.empty(6, np.int32), np.ones(1)
    flags[0], flags[1], flags[2], flags[3] = ord("L"), ord("N"), len(root), lines.shape[1]
    flags[4], flags[5] = ord("R"), ord("T")
    at = flags.ctypes.data
    width, right, transposed = at + 12, at + 16, at + 20
    _dtrmm(
        right, at + _LOWER, transposed, at + _NOT_UNIT, width, at + _SIZE, one.ctypes.data,
        root.ctypes.data, at + _SIZE, lines.ctypes.data, width,
    )  # fmt: skip
    return flags[0] > one[0]  # reading them here keeps them alive during the call
