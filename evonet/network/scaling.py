"""The map between the user's units and the network's."""

from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

_LARGEST = 1e300  # past this, a difference of two values can overflow
_LEAST_SWITCH_SPREAD = 0.4  # of the range


class Warp(NamedTuple):
    """asinh((x − origin)/width): straight near the origin, and logarithmic far from it."""

    origin: float
    width: float
    reach: float  # the largest warped size in training
    gain: float = 1.0  # on undoing, so that a warped target predicts its mean, not its median

    def apply(self, values: np.ndarray) -> np.ndarray:
        return np.arcsinh((values - self.origin) / self.width)

    def undo(self, values: np.ndarray) -> np.ndarray:
        """Past ``reach`` it goes on straight, where an exponential would explode."""
        inside = np.clip(values, -self.reach, self.reach)
        plain = np.sinh(inside) + np.cosh(self.reach) * (values - inside)
        return self.origin + self.gain * self.width * plain

    def stretch(self, values: np.ndarray) -> np.ndarray:
        """The user's units in one warped unit, at these values."""
        return np.hypot(values - self.origin, self.width)


@dataclass(frozen=True, eq=False)
class Scaling:
    """Each column is warped, if it has a warp, then centred and divided by its scale."""

    centre: np.ndarray
    scale: np.ndarray
    warps: dict[int, Warp] = field(default_factory=dict)

    @classmethod
    def identity(cls, n_columns: int) -> "Scaling":
        return cls(np.zeros(n_columns), np.ones(n_columns))

    @classmethod
    def standard(
        cls, table: np.ndarray, weights: np.ndarray, warps: dict[int, Warp] | None = None
    ) -> "Scaling":
        """To mean 0 and variance 1; a constant column keeps a scale of 1."""
        shifted = _warped(table, warps or {})
        low, high, shares = shifted.min(axis=0), shifted.max(axis=0), weights / weights.sum()
        if (largest := np.maximum(high, -low).max()) > _LARGEST:
            raise ValueError(f"Values must lie within ±{_LARGEST:g}; got one of size {largest:g}.")
        varies = high - low > 4 * np.spacing(np.abs(low))
        span = np.where(varies, high - low, np.inf)
        shifted -= low
        shifted /= span  # to [0, 1], so that squares can neither overflow nor vanish
        mean = shares @ shifted
        shifted -= mean
        variance = shares @ np.square(shifted, out=shifted)
        # Only a column of two values has this variance. Its rare one must not swamp every unit.
        two_valued = np.isclose(variance, mean * (1 - mean), rtol=1e-9, atol=0)
        spread = np.maximum(np.sqrt(variance), two_valued * _LEAST_SWITCH_SPREAD)
        scale = np.where(varies, spread * (high - low), np.maximum(np.abs(low), 1.0))
        return cls(low + mean * (high - low), scale, warps or {})

    def without_gains(self) -> "Scaling":
        return replace(self, warps={j: warp._replace(gain=1.0) for j, warp in self.warps.items()})

    def apply(self, table: np.ndarray) -> np.ndarray:
        scaled = (_warped(table, self.warps) if self.warps else table) - self.centre
        scaled /= self.scale
        return scaled

    def undo(self, scaled: np.ndarray) -> np.ndarray:
        table = scaled * self.scale + self.centre
        for column, warp in self.warps.items():
            table[:, column] = warp.undo(table[:, column])
        return table


def _warped(table: np.ndarray, warps: dict[int, Warp]) -> np.ndarray:
    copy = np.array(table, dtype=np.float64)
    for column, warp in warps.items():
        copy[:, column] = warp.apply(copy[:, column])
    return copy
