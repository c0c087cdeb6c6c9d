"""A table's rows, in an order that depends on their values alone."""

from typing import NamedTuple

import numpy as np

_MIXER = np.uint64(0x9E3779B97F4A7C15)
_LEAST_EVIDENCE = 100  # rows; a short table that is repeated may be meant as exact
_CHUNK_CELLS = 2**16


class Rows(NamedTuple):
    inputs: np.ndarray
    targets: np.ndarray
    weights: np.ndarray

    @classmethod
    def canonical(
        cls, X: np.ndarray, targets: np.ndarray, weights: np.ndarray
    ) -> tuple["Rows", np.ndarray]:
        """Merge equal rows, drop weightless ones, and order the rest by their hash.

        A fit then depends neither on the order of the rows nor on whether a row is repeated or
        weighted, and the first rows are a random sample of the table. Also returns their indices.
        """
        kept = np.flatnonzero(weights)
        hashes = _hashes(X, targets)[kept]
        order = np.argsort(hashes)
        hashes, kept = hashes[order], kept[order]
        starts = np.flatnonzero(np.concatenate([[True], hashes[1:] != hashes[:-1]]))
        merged, distinct = np.add.reduceat(weights[kept], starts), kept[starts]
        if np.any(weights % 1):
            # Whole numbers count rows. Other weights say nothing of how much evidence there is.
            merged *= len(kept) / merged.sum()
        return cls(X.take(distinct, axis=0), targets.take(distinct, axis=0), merged), distinct

    def without_copies(self) -> "Rows":
        """Real measurements do not all recur, so a factor common to all weights is no evidence."""
        factor = min(self.weights.min(), self.weights.sum() / _LEAST_EVIDENCE)
        return self._replace(weights=self.weights / factor) if factor > 1 else self

    def take(self, which: np.ndarray | slice) -> "Rows":
        return Rows(self.inputs[which], self.targets[which], self.weights[which])

    def head(self, count: int) -> "Rows":
        return self.take(slice(count))


def _hashes(X: np.ndarray, targets: np.ndarray) -> np.ndarray:
    width = X.shape[1] + targets.shape[1]
    salts = np.random.default_rng(0).integers(2**64, size=width, dtype=np.uint64)
    hashes, step = np.empty(len(X), np.uint64), max(1, _CHUNK_CELLS // width)
    for start in range(0, len(X), step):
        span = slice(start, start + step)
        # Adding zero turns −0 into 0, whose bits differ.
        cells = (np.hstack([X[span], targets[span]]) + 0.0).view(np.uint64) + salts
        for _ in range(2):
            cells ^= cells >> np.uint64(32)
            cells *= _MIXER
        hashes[span] = cells @ (salts | np.uint64(1))
    return hashes
