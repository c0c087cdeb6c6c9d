"""A layer of radial units, each centred on a training row.

A small graph is smooth, and describes the whole table at once. Boosted trees beat it where a row is
best predicted by the rows that are near it along each axis, or that share a value with it exactly.
These units see both.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from evonet.core.kernels.radial import radial_values
from evonet.core.kernels.tiles import padded
from evonet.core.scaling import Scaling

_CHUNK_CELLS = 2**17


@dataclass(frozen=True, eq=False)
class Distance:
    """Between two rows, the sum over the scaled features of min(|difference|, cap)."""

    inputs: Scaling
    caps: np.ndarray

    def stretched(self, factors: np.ndarray) -> Distance:
        """With each feature's term multiplied by its factor."""
        return Distance(
            replace(self.inputs, scale=self.inputs.scale / factors), self.caps * factors
        )

    def take(self, features: np.ndarray) -> Distance:
        return Distance(self.inputs.take(features), self.caps[features])

    def terms(self, X: np.ndarray) -> np.ndarray:
        """Each feature's mean term, between a row and the next."""
        scaled = self.inputs.apply(X)
        return np.minimum(np.abs(scaled - np.roll(scaled, 1, axis=0)), self.caps).mean(axis=0)

    def lines(self, centres: np.ndarray) -> np.ndarray:
        """The centres as the kernels take them."""
        lines = np.zeros((len(self.caps), padded(len(centres))))
        lines[:, : len(centres)] = self.inputs.apply(centres).T
        return lines

    def closeness(self, X: np.ndarray, lines: np.ndarray) -> np.ndarray:
        """1/(1 + distance) from each row to each centre, and then to the padding."""
        values = np.empty((len(X), lines.shape[1]))
        radial_values(self.inputs.apply(X), lines, self.caps, values)
        return values


@dataclass(frozen=True, eq=False)
class RadialLayer:
    """Each output is a line, plus a weighted sum of a row's closeness to each centre."""

    distance: Distance
    centres: np.ndarray  # in the user's units
    weights: np.ndarray  # (centres, outputs)
    biases: np.ndarray
    slopes: np.ndarray  # (the table's features, outputs)
    amplitudes: np.ndarray  # each output's deviation under the Gaussian process
    usual_closeness: float  # most rows have a centre that is at least this close

    @property
    def n_weights(self) -> int:
        in_units = len(self.centres) * len(self.distance.caps) + self.weights.size
        return in_units + self.biases.size + int(np.count_nonzero(self.slopes))

    def predict(self, X: np.ndarray) -> np.ndarray:
        sums = np.vstack([values @ self.weights for values in self._values(X)])
        return sums + X @ self.slopes + self.biases

    def remote_variance(self, X: np.ndarray) -> np.ndarray:
        """What the layer cannot know of a row that has no centre as close as usual."""
        closeness = np.concatenate([values.max(axis=1) for values in self._values(X)])
        shortfall = np.maximum(self.usual_closeness - closeness, 0)
        return 2 * np.square(np.outer(shortfall**0.5, self.amplitudes))  # the rise in the variogram

    def nearest(self, X: np.ndarray, count: int) -> np.ndarray:
        """The places of so many centres that are closest to each row."""
        parts = (np.argpartition(-values, count - 1)[:, :count] for values in self._values(X))
        return np.vstack(list(parts))

    def times(self, factors: np.ndarray) -> RadialLayer:
        """With each output multiplied by its factor."""
        scaled = {name: getattr(self, name) * factors for name in ("weights", "biases", "slopes")}
        return replace(self, amplitudes=self.amplitudes * np.sqrt(factors), **scaled)

    def relevances(self, n_features: int) -> np.ndarray:
        """How much of the distance between rows comes from each of the table's features."""
        terms = self.distance.terms(self.centres)
        return np.bincount(self.distance.inputs.columns, terms / terms.sum(), n_features)

    def _values(self, X: np.ndarray) -> Iterator[np.ndarray]:
        """The units' values, for as many rows at a time as fit in the cache."""
        for rows in np.array_split(X, 1 + len(X) * len(self.centres) // _CHUNK_CELLS):
            yield self.distance.closeness(rows, self._lines)[:, : len(self.centres)]

    @cached_property
    def _lines(self) -> np.ndarray:
        return self.distance.lines(self.centres)
