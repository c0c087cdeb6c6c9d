"""The two matrix products that the passes are made of, blocked to stay in registers."""

import numpy as np

from evonet.kernels.compiling import subroutine
from evonet.kernels.simd import lanes, load, store, total, zero


@subroutine
def combine(
    genome: np.ndarray,
    start: int,
    line_step: int,
    source_step: int,
    source: np.ndarray,
    n_lines: int,
    count: int,
    result: np.ndarray,
) -> None:
    """result[i] = Σ_a genome[start + i·line_step + a·source_step] · source[a]."""
    v = lanes(source)
    for r in range(0, count, 4 * v):
        for i in range(0, n_lines - 1, 2):
            j = i + 1
            first, second = start + i * line_step, start + j * line_step
            p0 = p1 = p2 = p3 = q0 = q1 = q2 = q3 = zero(source)
            for a in range(len(source)):
                p = genome[np.uintp(first + a * source_step)]
                q = genome[np.uintp(second + a * source_step)]
                x0, x1 = load(source, a, r), load(source, a, r + v)
                x2, x3 = load(source, a, r + 2 * v), load(source, a, r + 3 * v)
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
        if n_lines % 2:  # the odd line; with one output, the only one
            i = n_lines - 1
            p0 = p1 = p2 = p3 = zero(source)
            for a in range(len(source)):
                p = genome[np.uintp(start + i * line_step + a * source_step)]
                p0, p1 = p0 + p * load(source, a, r), p1 + p * load(source, a, r + v)
                p2, p3 = p2 + p * load(source, a, r + 2 * v), p3 + p * load(source, a, r + 3 * v)
            store(result, i, r, p0)
            store(result, i, r + v, p1)
            store(result, i, r + 2 * v, p2)
            store(result, i, r + 3 * v, p3)


@subroutine
def add_dots(left: np.ndarray, right: np.ndarray, count: int, sums: np.ndarray) -> None:
    """sums[a, i] += right[a] · left[i]; ``sums`` has room for whole blocks of 3 by 4."""
    last_left, last_right = len(left) - 1, len(right) - 1
    for a in range(0, len(right), 3):
        b, c = min(a + 1, last_right), min(a + 2, last_right)
        for i in range(0, len(left), 4):
            j, k, h = min(i + 1, last_left), min(i + 2, last_left), min(i + 3, last_left)
            a0 = a1 = a2 = a3 = b0 = b1 = b2 = b3 = c0 = c1 = c2 = c3 = zero(left)
            for r in range(0, count, lanes(left)):
                xa, xb, xc = load(right, a, r), load(right, b, r), load(right, c, r)
                y = load(left, i, r)
                a0, b0, c0 = a0 + xa * y, b0 + xb * y, c0 + xc * y
                y = load(left, j, r)
                a1, b1, c1 = a1 + xa * y, b1 + xb * y, c1 + xc * y
                y = load(left, k, r)
                a2, b2, c2 = a2 + xa * y, b2 + xb * y, c2 + xc * y
                y = load(left, h, r)
                a3, b3, c3 = a3 + xa * y, b3 + xb * y, c3 + xc * y
            block = (
                (total(a0), total(a1), total(a2), total(a3)),
                (total(b0), total(b1), total(b2), total(b3)),
                (total(c0), total(c1), total(c2), total(c3)),
            )
            for down in range(3):
                for across in range(4):
                    sums[np.uintp(a + down), np.uintp(i + across)] += block[down][across]


@subroutine
def add_moments(
    left: np.ndarray,
    first: np.ndarray,
    second: np.ndarray,
    triangle: bool,
    count: int,
    products: np.ndarray,
    sums: np.ndarray,
) -> None:
    """sums[q, i] += (first[a] ∘ second[b]) · left[i] for the q-th pair; b ≤ a in a triangle.

    The products are formed three at a time, so they never leave the first-level cache.
    """
    q = 0
    for a in range(len(first)):
        for b in range(a + 1 if triangle else len(second)):
            for r in range(0, count, lanes(left)):
                store(products, q % 3, r, load(first, a, r) * load(second, b, r))
            q += 1
            if q % 3 == 0:
                add_dots(left, products, count, sums[q - 3 :])
    add_dots(left, products[: q % 3], count, sums[q - q % 3 :])


@subroutine
def room_for_dots(n_left: int, n_right: int) -> np.ndarray:
    return np.zeros((n_right + 2, n_left + 3))
