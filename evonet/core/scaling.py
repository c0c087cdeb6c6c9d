"""The map between the user's units and the network's."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
from msgspec import Struct

from evonet.core.expression import above, asinh, exp, log, maximum, minimum
from evonet.core.units import UNITS

_LARGEST = 1e300  # past this, a difference of two values can overflow
_LEAST_SWITCH_SPREAD = 0.4  # of the range


class Transform(Struct, tag_field="kind"):
    """A function of one column. It takes an array, or an expression for an export."""

    def apply(self, values: Any) -> Any:
        return values

    def undo(self, values: Any) -> Any:
        """Only a target's transform, its *link*, needs this."""
        raise TypeError(f"{self} is no link.")


class Warp(Transform, tag="asinh"):
    """asinh((x − origin)/width): straight near the origin, and logarithmic far from it."""

    origin: float
    width: float

    def apply(self, values: Any) -> Any:
        return asinh((values - self.origin) / self.width)


class Log(Transform, tag="log"):
    """log x, for an input that was positive in training."""

    floor: float  # a smaller x, such as zero, counts as this

    def apply(self, values: Any) -> Any:
        return log(maximum(values, self.floor))


class Step(Transform, tag="step"):
    """1 where x is above the threshold, and else 0."""

    threshold: float

    def apply(self, values: Any) -> Any:
        return above(values, self.threshold)


class Ramp(Transform, tag="ramp"):
    """From 0 at one level of x straight to 1 at the next, and level beyond them."""

    start: float
    end: float

    def apply(self, values: Any) -> Any:
        return minimum(maximum((values - self.start) / (self.end - self.start), 0), 1)


class LogLink(Transform, tag="log link"):
    """log y, for a target that was positive in training."""

    ceiling: float  # a larger logarithm counts as this, or it would overflow

    def apply(self, values: np.ndarray) -> np.ndarray:
        return np.log(values)

    def undo(self, values: Any) -> Any:
        return exp(minimum(values, self.ceiling))


class Rectifier(Transform, tag="rectifier"):
    """A target that never falls below a floor. It meets that in a corner, or bends over a width."""

    floor: float = 0.0
    width: float = 0.0

    def undo(self, values: Any) -> Any:
        if not self.width:
            return maximum(values, self.floor)
        return self.floor + self.width * UNITS["softplus"].value((values - self.floor) / self.width)


class WarpLink(Transform, tag="asinh link"):
    """A target's ``Warp``, in a file of format 1. Past ``reach`` its inverse goes on straight."""

    origin: float
    width: float
    reach: float
    gain: float

    def undo(self, values: Any) -> Any:
        inside = minimum(maximum(values, -self.reach), self.reach)
        plain = (exp(inside) - exp(0 - inside)) / 2 + np.cosh(self.reach) * (values - inside)
        return self.origin + self.gain * self.width * plain


type AnyTransform = Warp | Log | Step | Ramp | LogLink | Rectifier | WarpLink


@dataclass(frozen=True, eq=False)
class Scaling:
    """A scaled column is one of the table's, perhaps transformed, less a centre, over a scale.

    Several may come from one column of the table, such as x and log x.
    """

    centre: np.ndarray
    scale: np.ndarray
    columns: np.ndarray
    transforms: dict[int, AnyTransform] = field(default_factory=dict)  # by scaled column

    @classmethod
    def identity(cls, n_columns: int) -> Scaling:
        return cls(np.zeros(n_columns), np.ones(n_columns), np.arange(n_columns))

    @classmethod
    def standard(cls, table: np.ndarray, sample_weight: np.ndarray) -> Scaling:
        """To mean 0 and variance 1; a constant column keeps a scale of 1."""
        shifted = np.array(table, dtype=np.float64)
        low, high = shifted.min(axis=0), shifted.max(axis=0)
        shares = sample_weight / sample_weight.sum()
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
        return cls(low + mean * (high - low), scale, np.arange(len(low)))

    def extended(
        self, extras: list[tuple[int, AnyTransform]], table: np.ndarray, sample_weight: np.ndarray
    ) -> Scaling:
        """With these transforms of the table's columns after its own, standardised on the rows."""
        if not extras:
            return self
        values = np.column_stack([transform.apply(table[:, j]) for j, transform in extras])
        more = Scaling.standard(values, sample_weight)
        columns, transforms = zip(*extras, strict=True)
        return Scaling(
            np.append(self.centre, more.centre),
            np.append(self.scale, more.scale),
            np.append(self.columns, columns),
            dict(enumerate(transforms, len(self.centre))),
        )

    def take(self, which: np.ndarray) -> Scaling:
        """Only these scaled columns."""
        places = enumerate(which.tolist())
        transforms = {new: self.transforms[old] for new, old in places if old in self.transforms}
        return Scaling(self.centre[which], self.scale[which], self.columns[which], transforms)

    def apply(self, table: np.ndarray) -> np.ndarray:
        scaled = table.take(self.columns, axis=1).astype(np.float64, copy=False)
        for column, transform in self.transforms.items():
            scaled[:, column] = transform.apply(scaled[:, column])
        scaled -= self.centre
        scaled /= self.scale
        return scaled

    def undo(self, scaled: np.ndarray) -> np.ndarray:
        """From scaled targets to the user's units."""
        table = scaled * self.scale + self.centre
        for column, transform in self.transforms.items():
            table[:, column] = transform.undo(table[:, column])
        return table

    def log_stretches(self, table: np.ndarray) -> np.ndarray:
        """For each row of targets, log |dy/dt|: what turns a scaled log-density into the user's."""
        logged = [k for k, link in self.transforms.items() if isinstance(link, LogLink)]
        return np.log(self.scale).sum() + np.log(table[:, logged]).sum(axis=1)


def standard_scores(table: np.ndarray) -> np.ndarray:
    """The table under its own standard scaling, with every row counted once."""
    return Scaling.standard(table, np.ones(len(table))).apply(table)


def median_and_spread(columns: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The spread is the standard deviation of a normal column with the same median distance."""
    sample = columns[:20_000]
    median = np.median(sample, axis=0)
    return median, 1.4826 * np.median(np.abs(sample - median), axis=0)
