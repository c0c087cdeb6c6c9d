"""The transforms of the inputs that a graph is offered. The search decides which it uses."""

import math
from itertools import pairwise

import numpy as np
from scipy.special import ndtri

from evonet.core.rows import MANY_SETTINGS, REPLICATED, Rows, count_levels, row_hashes
from evonet.core.scaling import AnyTransform, Log, Ramp, Scaling, Step, Warp

_MOST_ROWS = 4096  # to judge a column's shape by
_MOST_INPUTS = 256  # past this, the choice among the inputs themselves is hard enough
_LOG_FLOOR = 1e-6  # of the least training value, so that a power law goes on far below the rows
_LEAST_LEVELS, _MOST_LEVELS = 4, 12  # for steps; a smooth parabola passes through any three
_HEAVY_TAILS = 1.0  # as a skewness
_N_QUANTILES = 256
_WIDTHS = np.array([3, 1, 0.3, 0.1, 0.03, 0.003])  # in typical deviations of the column


def with_transforms(scaling: Scaling, rows: Rows) -> Scaling:
    """Add the logarithm of each positive input, a warp of each skewed one, and steps or ramps."""
    if len(scaling.centre) > _MOST_INPUTS:
        return scaling
    sample, least = rows.head(_MOST_ROWS), rows.inputs.min(axis=0)
    tails = _tailedness(scaling.apply(sample.inputs))
    extras: list[tuple[int, AnyTransform]] = []
    factorial = _is_replicated_factorial(sample.inputs)
    for j, column in enumerate(sample.inputs.T):
        levels = np.unique(column)
        if len(levels) < 3:  # every transform of two values is a line
            continue
        if least[j] * _LOG_FLOOR > 0:
            extras.append((j, Log(float(least[j] * _LOG_FLOOR))))
        elif tails[j] > _HEAVY_TAILS and (warp := _normalising_warp(column)):
            extras.append((j, warp))
        if factorial:
            extras += [(j, Ramp(*pair)) for pair in pairwise(levels.tolist())]
        elif _LEAST_LEVELS <= len(levels) <= min(_MOST_LEVELS, len(column) / 8):
            extras += [(j, Step(middle)) for middle in ((levels[1:] + levels[:-1]) / 2).tolist()]
    return scaling.extended(extras, sample.inputs, sample.sample_weight)


def _is_replicated_factorial(X: np.ndarray) -> bool:
    """Whether it has a few levels of several inputs, in every combination and more than once."""
    if (n_settings := len(np.unique(row_hashes(X)))) >= MANY_SETTINGS:
        return False
    n_levels = count_levels(X).tolist()
    return max(n_levels) < math.prod(n_levels) == n_settings <= len(X) / REPLICATED


def _tailedness(scaled: np.ndarray) -> np.ndarray:
    """Each column's skewness or, where that is larger, its like for two heavy tails."""
    squares = scaled * scaled
    excess_kurtosis = np.maximum(np.mean(squares * squares, axis=0) - 3, 0)
    return np.maximum(np.abs(np.mean(squares * scaled, axis=0)), np.sqrt(excess_kurtosis / 3))


def _normalising_warp(column: np.ndarray) -> Warp | None:
    """The mildest warp that leaves the column about as near to normal as any does."""
    ranks = np.linspace(0, len(column) - 1, min(len(column), _N_QUANTILES)).astype(int)
    values = np.sort(column)[ranks]
    distinct = np.unique(values)
    if len(distinct) < 4:
        return None
    quartiles = np.quantile(distinct, [0.25, 0.75])
    deviation, median = (quartiles[1] - quartiles[0]) / 1.35, values[len(values) // 2]
    low, high = values[0], values[-1]
    end, outward = (low, -1) if high - median >= median - low else (high, 1)
    forms = [(median, 3 * deviation), (median, deviation)]
    forms += [(end + outward * width, width / 2) for width in deviation * _WIDTHS]
    origins, widths = np.array(forms).T[:, :, None]
    warped = np.arcsinh((values - origins) / widths)
    shapes = np.vstack([(values - median) / (high - low), warped])
    shapes -= shapes.mean(axis=1, keepdims=True)
    normal = ndtri((np.arange(len(values)) + 0.5) / len(values))
    misfits = 1 - (shapes @ normal) ** 2 / (np.square(shapes).sum(axis=1) * (normal @ normal))
    choice = int(np.argmax(misfits <= misfits.min() + 0.1 * (misfits[0] - misfits.min())))
    if not choice:
        return None
    origin, width = map(float, forms[choice - 1])
    places = 1 - math.floor(math.log10(width))  # they will stand in the formula
    return Warp(round(origin, places), round(width, places))
