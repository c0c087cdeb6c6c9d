"""The kernels' data layout: rows in tiles that fit the cache, stored column by column."""

import math
from typing import Any, NamedTuple

import numpy as np

TILE = 320  # not a power of two, or the columns of a wide tile would evict each other from cache
NOTHING = np.empty((0, 0))  # for a kernel's optional arrays


class Tiles(NamedTuple):
    """A table as (tile, column, row) arrays. The rows that pad the last tile weigh nothing."""

    inputs: np.ndarray  # its first column is all ones, for the biases
    targets: np.ndarray
    sample_weight: np.ndarray
    n_rows: int

    @classmethod
    def of(
        cls, X: np.ndarray, targets: np.ndarray, sample_weight: np.ndarray, dtype: Any = np.float64
    ) -> Tiles:
        inputs = _tiled(X, dtype, offset=1)
        inputs[:, 0] = 1
        return cls(inputs, _tiled(targets, dtype), _tiled(sample_weight[:, None], dtype), len(X))

    def part(self, start: int, stop: int) -> Tiles:
        """Tiles ``start`` to ``stop``, without copying."""
        span, n_rows = slice(start, stop), min(self.n_rows, stop * TILE) - start * TILE
        return Tiles(self.inputs[span], self.targets[span], self.sample_weight[span], n_rows)


def padded(n_rows: int) -> int:
    """The kernels take rows four vectors at a time, and a vector holds up to eight."""
    return -(-n_rows // 32) * 32


def _aligned(shape: tuple[int, ...], dtype: Any) -> np.ndarray:
    """Zeros that start on a cache line; a vector that straddles two loads at half the speed."""
    size = math.prod(shape)
    memory = np.zeros(size + 16, dtype)
    start = -memory.ctypes.data % 64 // memory.itemsize
    return memory[start : start + size].reshape(shape)


def _tiled(table: np.ndarray, dtype: Any, offset: int = 0) -> np.ndarray:
    tiles = _aligned((-(-len(table) // TILE), offset + table.shape[1], TILE), dtype)
    for index, tile in enumerate(tiles):
        rows = table[index * TILE : (index + 1) * TILE]
        tile[offset:, : len(rows)] = rows.T
    return tiles
