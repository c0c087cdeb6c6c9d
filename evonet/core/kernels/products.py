"""The products that the passes are made of, blocked to stay in registers."""

import numpy as np

from evonet.core.kernels.compiling import lean_kernel, subroutine
from evonet.core.kernels.simd import Vector, lanes, load, store, total, zero


@subroutine
def combine(
    weights: np.ndarray, values: np.ndarray, sources: np.ndarray, count: int, result: np.ndarray
) -> None:
    """result[i] = Σ_a weights[i·len(sources) + a] · values[sources[a]]."""
    v, n, n_lines = lanes(values), len(sources), len(result)
    for r in range(0, count, 4 * v):
        for i in range(0, n_lines - 1, 2):
            j = i + 1
            p0 = p1 = p2 = p3 = q0 = q1 = q2 = q3 = zero(values)
            for a in range(n):
                p, q, s = weights[np.uintp(i * n + a)], weights[np.uintp(j * n + a)], sources[a]
                x0, x1 = load(values, s, r), load(values, s, r + v)
                x2, x3 = load(values, s, r + 2 * v), load(values, s, r + 3 * v)
                p0, p1, p2, p3 = p0 + p * x0, p1 + p * x1, p2 + p * x2, p3 + p * x3
                q0, q1, q2, q3 = q0 + q * x0, q1 + q * x1, q2 + q * x2, q3 + q * x3
            store(result, i, r, p0)
            store(result, i, r + v, p1)
            store(result, i, r + 2 * v, p2)
            store(result, i, r + 3 * v, p3)
            store(result, j, r, q0)
            store(result, j, r + v, q1)
            store(result, j, r + 2 * v, q2)
            store(result, j, r + 3 * v, q3)
        if n_lines % 2:  # the odd line; for a sparse unit, the only one
            i = n_lines - 1
            p0 = p1 = p2 = p3 = zero(values)
            for a in range(n):
                p, s = weights[np.uintp(i * n + a)], sources[a]
                p0, p1 = p0 + p * load(values, s, r), p1 + p * load(values, s, r + v)
                p2, p3 = p2 + p * load(values, s, r + 2 * v), p3 + p * load(values, s, r + 3 * v)
            store(result, i, r, p0)
            store(result, i, r + v, p1)
            store(result, i, r + 2 * v, p2)
            store(result, i, r + 3 * v, p3)


@subroutine
def add_dots(
    left: np.ndarray,
    values: np.ndarray,
    sources: np.ndarray,
    count: int,
    sums: np.ndarray,
    left_step: int,
    source_step: int,
) -> None:
    """sums[i·left_step + a·source_step] += left[i] · values[sources[a]]."""
    last_left, last_source, v = len(left) - 1, len(sources) - 1, lanes(left)
    for a in range(0, len(sources), 3):
        sa, sb, sc = sources[a], sources[min(a + 1, last_source)], sources[min(a + 2, last_source)]
        for i in range(0, len(left), 4):
            j, k, h = min(i + 1, last_left), min(i + 2, last_left), min(i + 3, last_left)
            a0 = a1 = a2 = a3 = b0 = b1 = b2 = b3 = c0 = c1 = c2 = c3 = zero(left)
            if i == last_left:
                for r in range(0, count, v):
                    y = load(left, i, r)
                    a0, b0 = a0 + load(values, sa, r) * y, b0 + load(values, sb, r) * y
                    c0 = c0 + load(values, sc, r) * y
            else:
                for r in range(0, count, v):
                    xa, xb, xc = load(values, sa, r), load(values, sb, r), load(values, sc, r)
                    y = load(left, i, r)
                    a0, b0, c0 = a0 + xa * y, b0 + xb * y, c0 + xc * y
                    y = load(left, j, r)
                    a1, b1, c1 = a1 + xa * y, b1 + xb * y, c1 + xc * y
                    y = load(left, k, r)
                    a2, b2, c2 = a2 + xa * y, b2 + xb * y, c2 + xc * y
                    y = load(left, h, r)
                    a3, b3, c3 = a3 + xa * y, b3 + xb * y, c3 + xc * y
            at, n_left = i * left_step + a * source_step, len(left) - i
            _add_totals(sums, at, left_step, n_left, a0, a1, a2, a3)
            if a + 1 <= last_source:
                _add_totals(sums, at + source_step, left_step, n_left, b0, b1, b2, b3)
            if a + 2 <= last_source:
                _add_totals(sums, at + 2 * source_step, left_step, n_left, c0, c1, c2, c3)


@subroutine
def _add_totals(
    sums: np.ndarray, at: int, step: int, count: int, a: Vector, b: Vector, c: Vector, d: Vector
) -> None:
    sums[np.uintp(at)] += total(a)
    if count > 1:
        sums[np.uintp(at + step)] += total(b)
    if count > 2:
        sums[np.uintp(at + 2 * step)] += total(c)
    if count > 3:
        sums[np.uintp(at + 3 * step)] += total(d)


@subroutine
def multiply(
    first: np.ndarray, a: int, second: np.ndarray, b: int, count: int, result: np.ndarray, i: int
) -> None:
    """result[i] = first[a] ∘ second[b]."""
    for r in range(0, count, lanes(result)):
        store(result, i, r, load(first, a, r) * load(second, b, r))


@lean_kernel
def multiply_pairs(
    first: np.ndarray, a: np.ndarray, second: np.ndarray, b: np.ndarray, result: np.ndarray
) -> None:
    """result[i] = first[a[i]] ∘ second[b[i]], in one pass where NumPy takes three."""
    for i in range(len(result)):
        multiply(first, a[i], second, b[i], result.shape[1], result, i)
