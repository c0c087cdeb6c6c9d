"""Proposing warps from the shape of each column. A pilot fit decides whether they are used."""

import numpy as np
from scipy.special import ndtri

from evonet.network.scaling import Scaling, Warp

_N_QUANTILES = 256
_WIDTHS = np.array([3, 1, 0.3, 0.1, 0.03, 0.003])  # in typical deviations of the column
_CHUNK_CELLS = 2**16


def tailedness(table: np.ndarray, scaling: Scaling) -> np.ndarray:
    """Each column's skewness or, where that is larger, its like for two heavy tails."""
    third, fourth = np.zeros((2, table.shape[1]))
    step = max(1, _CHUNK_CELLS // table.shape[1])
    for start in range(0, len(table), step):
        scaled = scaling.apply(table[start : start + step])
        squares = scaled * scaled
        third += np.einsum("ij,ij->j", squares, scaled)
        fourth += np.einsum("ij,ij->j", squares, squares)
    excess_kurtosis = np.maximum(fourth / len(table) - 3, 0)
    return np.maximum(np.abs(third) / len(table), np.sqrt(excess_kurtosis / 3))


def proposed_warps(table: np.ndarray, columns: np.ndarray, one_sided: bool) -> dict[int, Warp]:
    """A warp for each of the masked columns that one would help."""
    warps = {j: _normalising_warp(table[:, j], one_sided) for j in np.flatnonzero(columns).tolist()}
    return {column: warp for column, warp in warps.items() if warp}


def _normalising_warp(column: np.ndarray, one_sided: bool) -> Warp | None:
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
    forms = [] if one_sided else [(median, 3 * deviation), (median, deviation)]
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
    origin, width = forms[choice - 1]
    return Warp(float(origin), float(width), reach=float(np.abs(warped[choice - 1]).max()))
