"""A table's rows, in an order that depends on their values alone."""

import math
from typing import NamedTuple

import numpy as np

_MIXER = np.uint64(0x9E3779B97F4A7C15)
# A short table that is much repeated is meant as exact.
_COPIES_PER_ROW, _MOST_FROM_COPIES = 10, 100
_TRUTH_TABLE = 40  # the rows that a shorter one counts as
_ROWS_PER_SETTING, _MOST_SETTINGS, _MOST_ROWS = 1.25, 500, 4096
LEAST_SETTINGS = 10  # a table with fewer is a list of its cases, and new rows will repeat them
REPLICATED = 1.5  # rows for each setting
MANY_SETTINGS = 20  # a smaller design needs its replicates to measure the noise
_CHUNK_CELLS = 2**16


class Rows(NamedTuple):
    inputs: np.ndarray
    targets: np.ndarray
    sample_weight: np.ndarray
    groups: np.ndarray | None = None  # a number for each row's group, or for its time

    @property
    def group_numbers(self) -> np.ndarray:
        """Without groups, each row stands alone."""
        return np.arange(len(self.sample_weight)) if self.groups is None else self.groups

    def canonical(self) -> tuple[Rows, np.ndarray]:
        """Merge equal rows, drop weightless ones, and order the rest by their hash.

        A fit then depends neither on the order of the rows nor on whether a row is repeated or
        weighted, and the first rows are a random sample of the table. Also returns their indices.
        """
        kept, groups = np.flatnonzero(self.sample_weight), self.groups
        labels = [] if groups is None else [groups[:, None]]
        hashes = row_hashes(self.inputs, self.targets, *labels)[kept]
        order = np.argsort(hashes)
        hashes, kept = hashes[order], kept[order]
        starts = np.flatnonzero(np.concatenate([[True], hashes[1:] != hashes[:-1]]))
        merged, distinct = np.add.reduceat(self.sample_weight[kept], starts), kept[starts]
        if np.any(self.sample_weight % 1):
            # Whole numbers count rows. Other weights say nothing of how much evidence there is.
            merged *= len(kept) / merged.sum()
        return self.take(distinct)._replace(sample_weight=merged), distinct

    def without_class_weights(self) -> tuple[Rows, np.ndarray]:
        """Take the mean weight of each class out of its rows, and return those means too.

        Weighting a class shifts the balance, and adds no evidence. Counts of outcomes stay.
        """
        classes = each_class(self.targets)
        if np.all(self.sample_weight == 1) or self._counted().mean() > 0.5:
            return self, np.ones(classes.shape[1])
        means = self.sample_weight @ classes / np.maximum(classes.sum(axis=0), 1)
        return self._replace(sample_weight=self.sample_weight / (classes @ means)), means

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
        counted = self._counted()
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

    def _counted(self) -> np.ndarray:
        """The rows whose inputs have had another outcome too."""
        _, setting, sizes = np.unique(row_hashes(self.inputs), False, True, True)
        return sizes[setting] > 1

    def _is_every_combination(self) -> bool:
        """Whether this is a truth table, such as XOR's: it leaves no other row to generalise to."""
        n_levels = count_levels(self.inputs).tolist()
        several = sum(count > 1 for count in n_levels) > 1
        return several and math.prod(n_levels) == len(np.unique(self.inputs, axis=0)) == len(
            self.sample_weight
        )

    def repeated_settings(self) -> np.ndarray | None:
        """A number for each row's inputs, if those recur so often that a network could learn each
        setting's own error by heart."""
        first = self.inputs[:_MOST_ROWS]
        count = len(np.unique(row_hashes(first)))
        if not LEAST_SETTINGS <= count <= min(_MOST_SETTINGS, (len(first) - 1) / _ROWS_PER_SETTING):
            return None
        if count < MANY_SETTINGS and len(first) < REPLICATED * count:  # a design with centre runs
            return None
        return np.unique(row_hashes(self.inputs), return_inverse=True)[1]

    def take(self, which: np.ndarray | slice) -> Rows:
        return Rows(*(part if part is None else part[which] for part in self))  # type: ignore[arg-type]

    def head(self, count: int) -> Rows:
        return self.take(slice(count))


def each_class(chances: np.ndarray) -> np.ndarray:
    """With a column for each class, where one column stood for two classes."""
    return np.hstack([1 - chances, chances]) if chances.shape[1] == 1 else chances


def count_levels(table: np.ndarray) -> np.ndarray:
    """How many different values each column has."""
    ordered = np.sort(table, axis=0)
    return 1 + np.count_nonzero(ordered[1:] != ordered[:-1], axis=0)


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
