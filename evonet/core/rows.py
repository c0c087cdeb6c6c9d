"""A table's rows, in an order that depends on their values alone."""

import math
from typing import NamedTuple

import numpy as np

_MIXER = np.uint64(0x9E3779B97F4A7C15)
# A short table that is much repeated is meant as exact.
_COPIES_PER_ROW, _MOST_FROM_COPIES = 10, 100
_TRUTH_TABLE = 40  # the rows that a shorter one counts as
_ROWS_PER_SETTING, _MOST_SETTINGS, _MOST_ROWS = 1.25, 500, 4096
_CHUNK_CELLS = 2**16


class Rows(NamedTuple):
    inputs: np.ndarray
    targets: np.ndarray
    sample_weight: np.ndarray

    @classmethod
    def canonical(
        cls, X: np.ndarray, targets: np.ndarray, sample_weight: np.ndarray
    ) -> tuple[Rows, np.ndarray]:
        """Merge equal rows, drop weightless ones, and order the rest by their hash.

        A fit then depends neither on the order of the rows nor on whether a row is repeated or
        weighted, and the first rows are a random sample of the table. Also returns their indices.
        """
        kept = np.flatnonzero(sample_weight)
        hashes = row_hashes(X, targets)[kept]
        order = np.argsort(hashes)
        hashes, kept = hashes[order], kept[order]
        starts = np.flatnonzero(np.concatenate([[True], hashes[1:] != hashes[:-1]]))
        merged, distinct = np.add.reduceat(sample_weight[kept], starts), kept[starts]
        if np.any(sample_weight % 1):
            # Whole numbers count rows. Other weights say nothing of how much evidence there is.
            merged *= len(kept) / merged.sum()
        return cls(X.take(distinct, axis=0), targets.take(distinct, axis=0), merged), distinct

    def as_evidence(self, squared: bool) -> Rows:
        """Scale the weights to the number of independent observations that they stand for.

        A noisy measurement does not recur exactly, so copies make a row more important, but no
        surer. Where the same inputs have had several outcomes, the weights are real counts.
        """
        total = self.sample_weight.sum()
        if not squared and total < _TRUTH_TABLE and self._is_every_combination():
            return self._replace(sample_weight=self.sample_weight * (_TRUTH_TABLE / total))
        if np.all(self.sample_weight == 1):
            return self
        hashes = row_hashes(self.inputs)
        _, group, sizes = np.unique(hashes, return_inverse=True, return_counts=True)
        counted = sizes[group] > 1
        observations = mass = self.sample_weight[counted].sum()
        if len(lone := self.sample_weight[~counted]):
            # A heavy row counts as one observation, and the others as less. A few may be heavier.
            heavy = np.quantile(lone, 0.9)
            capped = np.minimum(lone, heavy)
            observations += capped.sum() / heavy
            mass += capped.sum()
        observations = max(observations, min(mass / _COPIES_PER_ROW, _MOST_FROM_COPIES))
        # Under squared error the total is the noise's degrees of freedom, so nothing may add to it.
        return self._replace(
            sample_weight=self.sample_weight * min(observations / (total if squared else mass), 1)
        )

    def _is_every_combination(self) -> bool:
        """Whether this is a truth table, such as XOR's: it leaves no other row to generalise to."""
        n_levels = [len(np.unique(column)) for column in self.inputs.T]
        several = sum(count > 1 for count in n_levels) > 1
        return several and math.prod(n_levels) == len(np.unique(self.inputs, axis=0)) == len(
            self.sample_weight
        )

    def by_setting(self) -> Rows:
        """One row for each set of inputs, with its mean targets, and on average of weight 1."""
        _, first, setting = np.unique(row_hashes(self.inputs), True, True)
        totals = np.bincount(setting, self.sample_weight)
        sums = np.column_stack(
            [np.bincount(setting, self.sample_weight * own) for own in self.targets.T]
        )
        return Rows(self.inputs[first], sums / totals[:, None], totals / totals.mean())

    def count_repeated_settings(self) -> int:
        """The different sets of inputs, if they recur so often that a network could learn each
        one's own noise by heart; and else 0."""
        first = self.inputs[:_MOST_ROWS]
        count = len(np.unique(row_hashes(first)))
        return count if _ROWS_PER_SETTING * count < len(first) and count <= _MOST_SETTINGS else 0

    def take(self, which: np.ndarray | slice) -> Rows:
        return Rows(self.inputs[which], self.targets[which], self.sample_weight[which])

    def head(self, count: int) -> Rows:
        return self.take(slice(count))


def row_hashes(*tables: np.ndarray) -> np.ndarray:
    """Of each row of these tables, set side by side."""
    n_rows, width = len(tables[0]), sum(table.shape[1] for table in tables)
    salts = np.random.default_rng(0).integers(2**64, size=width, dtype=np.uint64)
    hashes, step = np.empty(n_rows, np.uint64), max(1, _CHUNK_CELLS // width)
    for start in range(0, n_rows, step):
        span = slice(start, start + step)
        # Adding zero turns −0 into 0, whose bits differ.
        cells = (np.hstack([table[span] for table in tables]) + 0.0).view(np.uint64) + salts
        for _ in range(2):
            cells ^= cells >> np.uint64(32)
            cells *= _MIXER
        hashes[span] = cells @ (salts | np.uint64(1))
    return hashes
