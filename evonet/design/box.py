"""The values that each input may take. A *setting* is a row of them; a category is its place."""

import math
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from evonet.checks import check_number, is_integer, require
from evonet.model import Model
from evonet.tables.columns import listed, named
from evonet.tables.values import label

_FEW_LEVELS = range(3, 6)  # a design's round levels do not show that an input must be whole


@dataclass(frozen=True, eq=False)
class Box:
    model: Model
    low: np.ndarray
    high: np.ndarray
    steps: np.ndarray  # from `low`; 0 for any number, and 1 for whole ones and for categories
    levels: dict[int, np.ndarray]  # the allowed places of each category

    @classmethod
    def of(
        cls,
        model: Model,
        bounds: Mapping[Any, Any],
        fixed: Mapping[Any, Any],
        integers: Collection[Any] | None,
        steps: Mapping[Any, Any],
        few_levels_too: bool = False,
    ) -> Box:
        """By default an input is whole if it always was, unless it had just a few levels."""
        limits = {_name(model, key): value for key, value in bounds.items()}
        values = {_name(model, key): value for key, value in fixed.items()}
        if both := sorted(set(limits) & set(values)):
            raise ValueError(f"{listed(both)} cannot be both fixed and bounded.")
        asked = None if integers is None else {_name(model, key) for key in integers}
        sizes = {_name(model, key): size for key, size in steps.items()}
        limits |= {name: [value, value] for name, value in values.items()}
        axes: list[tuple[float, float, float]] = []
        levels = {}
        for j, (item, span) in enumerate(zip(model.inputs, model.spans, strict=True)):
            name = item.name
            if item.levels:
                require(f"The step of {name!r}", sizes.get(name), name not in sizes, "left out")
                given = limits.get(name, item.levels)
                places = levels[j] = np.unique([item.place(label(level)) for level in given])
                holds = len(places) > 0 and places[0] >= 0
                require(f"Category {name!r}", given, holds, f"among {listed(item.levels)}")
                axes.append((places[0], places[-1], 1))
                continue
            low, high = _interval(name, limits.get(name, model.ranges[name]))
            usual = math.ceil(low) <= high and model.estimator.whole_inputs_[span.start]
            usual &= few_levels_too or model.estimator.n_levels_[span.start] not in _FEW_LEVELS
            if name in sizes:
                axes.append(_stepped(name, low, high, sizes[name]))
            elif usual if asked is None else name in asked:
                holds, allowed = math.ceil(low) <= high, "wide enough for a whole number"
                require(f"The range of {name!r}", (low, high), holds, allowed)
                axes.append((math.ceil(low), math.floor(high), 1))
            else:
                axes.append((low, high, 0))
        lows, highs, strides = np.array(axes, np.float64).T
        return cls(model, lows, highs, strides, levels)

    @property
    def numeric(self) -> np.ndarray:
        return ~np.isin(np.arange(len(self.low)), list(self.levels))

    @property
    def stepped(self) -> np.ndarray:
        return self.steps > 0

    def random(self, count: int, rng: np.random.Generator) -> np.ndarray:
        low, high = self.low - self.steps / 2, self.high + self.steps / 2
        return self.snapped(rng.uniform(low, high, (count, len(low))))

    def snapped(self, settings: np.ndarray) -> np.ndarray:
        """The nearest settings that are allowed."""
        snapped = np.where(settings < self.low + 1e-12 * (self.high - self.low), self.low, settings)
        snapped = np.minimum(snapped, self.high)
        for step in np.unique(self.steps[self.stepped]).tolist():
            low, values = self.low[self.steps == step], snapped[:, self.steps == step]
            snapped[:, self.steps == step] = _tidy(
                low + np.rint((values - low) / step) * step, step
            )
        for j, places in self.levels.items():
            snapped[:, j] = places[np.abs(settings[:, [j]] - places).argmin(axis=1)]
        return snapped

    def settings(self, features: np.ndarray) -> np.ndarray:
        pairs = zip(self.model.inputs, self.model.spans, strict=True)
        parts = [features[:, at].argmax(1) if i.levels else features[:, at] for i, at in pairs]
        return np.column_stack(parts).astype(np.float64)

    def table(self, settings: np.ndarray) -> pd.DataFrame:
        """Under the inputs' names, and with a category's text."""
        return pd.DataFrame(
            {
                item.name: np.take(item.levels, column.astype(int)) if item.levels else column
                for item, column in zip(self.model.inputs, settings.T, strict=True)
            }
        )

    def outside(self, setting: np.ndarray) -> list[str]:
        """The inputs that lie outside their training range."""
        values = dict(zip(self.model.input_names, setting, strict=True))
        ranges = self.model.ranges.items()
        return [name for name, (low, high) in ranges if not low <= values[name] <= high]


def features_of(model: Model, settings: np.ndarray) -> np.ndarray:
    if not (model.marked or any(item.levels for item in model.inputs)):
        return settings
    parts = (
        settings[:, [j]] == np.arange(item.width) if item.levels else settings[:, [j]]
        for j, item in enumerate(model.inputs)
    )
    no_gaps = np.zeros((len(settings), len(model.marked)))
    return np.hstack([*parts, no_gaps], dtype=np.float64)


def _stepped(name: str, low: float, high: float, size: Any) -> tuple[float, float, float]:
    """Multiples of the step; or steps from the low end, if those arrive at the high one."""
    check_number(f"The step of {name!r}", size, 0, above=True)
    if abs(math.remainder(high - low, size)) < 1e-9 * size:
        return low, high, size
    first, last = math.ceil(low / size - 1e-9), math.floor(high / size + 1e-9)
    require(
        f"The range of {name!r}", (low, high), first <= last, f"wide enough for a step of {size}"
    )
    return _tidy(first * size, size), _tidy(last * size, size), size


def _tidy(values: Any, step: float) -> Any:
    """So that three steps of 0.1 are 0.3."""
    return np.round(values, 9 - math.floor(math.log10(step)))


def _interval(name: str, pair: Any) -> tuple[float, float]:
    try:
        low, high = map(float, pair)
    except TypeError, ValueError:
        low = high = math.nan
    holds = -math.inf < low <= high < math.inf
    require(f"The value or bounds of {name!r}", pair, holds, "finite numbers, the lower first")
    return low, high


def _name(model: Model, key: Any) -> str:
    names = model.input_names
    name = names[key] if is_integer(key) and 0 <= key < len(names) else named(names, str(key))
    if name is None:
        raise ValueError(f"The model has no input {key!r}; its inputs are {listed(names)}.")
    return name
