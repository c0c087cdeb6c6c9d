"""Radial units. A unit's value is 1/(1 + r), where r = Σ_f min(|x_f − c_f|, cap_f).

The centres c lie in lines, one for each feature, that are padded to whole strips.
"""

import numpy as np

from evonet.core.kernels.compiling import lean_kernel, subroutine
from evonet.core.kernels.simd import Vector, lanes, load, maximum, minimum, store, total, zero


@subroutine
def _term(value: float, centres: Vector, cap: float) -> Vector:
    return minimum(maximum(centres - value, value - centres), cap)


@lean_kernel
def radial_values(
    rows: np.ndarray, centres: np.ndarray, caps: np.ndarray, values: np.ndarray
) -> None:
    """Write each unit's value for each row."""
    v = lanes(centres)
    for r in range(0, centres.shape[1], 4 * v):
        for i in range(len(rows)):
            a = b = c = d = zero(centres) + 1.0
            for f in range(len(caps)):
                x, cap = rows[i, f], caps[f]
                a += _term(x, load(centres, f, r), cap)
                b += _term(x, load(centres, f, r + v), cap)
                c += _term(x, load(centres, f, r + 2 * v), cap)
                d += _term(x, load(centres, f, r + 3 * v), cap)
            store(values, i, r, 1.0 / a)
            store(values, i, r + v, 1.0 / b)
            store(values, i, r + 2 * v, 1.0 / c)
            store(values, i, r + 3 * v, 1.0 / d)


@lean_kernel
def weigh_terms(
    centres: np.ndarray, caps: np.ndarray, first: np.ndarray, second: np.ndarray, sums: np.ndarray
) -> None:
    """sums[0, i, f] = Σ_j first[i, j]·(feature f's term between centres i and j); so for second."""
    v = lanes(centres)
    for i in range(len(first)):
        for f in range(len(caps)):
            x, cap = centres[f, i], caps[f]
            a = b = c = d = zero(centres)
            for r in range(0, centres.shape[1], 2 * v):
                near = _term(x, load(centres, f, r), cap)
                far = _term(x, load(centres, f, r + v), cap)
                a, b = a + near * load(first, i, r), b + far * load(first, i, r + v)
                c, d = c + near * load(second, i, r), d + far * load(second, i, r + v)
            sums[0, i, f], sums[1, i, f] = total(a + b), total(c + d)
