"""The values that each input may take. A *setting* is a row of them; a category is its place."""

import math
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from evonet.checks import is_integer, require
from evonet.model import Model
from evonet.tables.columns import listed, named
from evonet.tables.values import label


@dataclass(frozen=True, eq=False)
class Box:
    model: Model
    low: np.ndarray
    high: np.ndarray
    whole: np.ndarray  # whole numbers, and categories
    levels: dict[int, np.ndarray]  # the allowed places of each category

    @classmethod
    def of(
        cls,
        model: Model,
        bounds: Mapping[Any, Any],
        fixed: Mapping[Any, Any],
        integers: Collection[Any] | None,
    ) -> Box:
        limits = {_name(model, key): value for key, value in bounds.items()}
        values = {_name(model, key): value for key, value in fixed.items()}
        if both := sorted(set(limits) & set(values)):
            raise ValueError(f"{listed(both)} cannot be both fixed and bounded.")
        asked = None if integers is None else {_name(model, key) for key in integers}
        limits |= {name: [value, value] for name, value in values.items()}
        axes, levels = [], {}
        for j, (item, span) in enumerate(zip(model.inputs, model.spans, strict=True)):
            name = item.name
            if item.levels:
                given = limits.get(name, item.levels)
                places = levels[j] = np.unique([item.place(label(level)) for level in given])
                holds = len(places) > 0 and places[0] >= 0
                require(f"Category {name!r}", given, holds, f"among {listed(item.levels)}")
                axes.append((places[0], places[-1], True))
                continue
            low, high = _interval(name, limits.get(name, model.ranges[name]))
            has_whole = math.ceil(low) <= high
            usual = has_whole and model.estimator.whole_inputs_[span.start]
            whole = usual if asked is None else name in asked
            allowed = "wide enough for a whole number"
            require(f"The range of {name!r}", (low, high), has_whole or not whole, allowed)
            axes.append((math.ceil(low), math.floor(high), True) if whole else (low, high, False))
        lows, highs, wholes = np.array(axes, np.float64).T
        return cls(model, lows, highs, wholes.astype(bool), levels)

    @property
    def numeric(self) -> np.ndarray:
        return ~np.isin(np.arange(len(self.low)), list(self.levels))

    def random(self, count: int, rng: np.random.Generator) -> np.ndarray:
        low, high = self.low - self.whole / 2, self.high + self.whole / 2
        return self.snapped(rng.uniform(low, high, (count, len(low))))

    def snapped(self, settings: np.ndarray) -> np.ndarray:
        """The nearest settings that are allowed."""
        snapped = np.where(self.whole, np.rint(settings), settings).clip(self.low, self.high)
        for j, places in self.levels.items():
            snapped[:, j] = places[np.abs(settings[:, [j]] - places).argmin(axis=1)]
        return snapped

    def features(self, settings: np.ndarray) -> np.ndarray:
        if not (self.levels or self.model.marked):
            return settings
        parts = (
            settings[:, [j]] == np.arange(item.width) if item.levels else settings[:, [j]]
            for j, item in enumerate(self.model.inputs)
        )
        no_gaps = np.zeros((len(settings), len(self.model.marked)))
        return np.hstack([*parts, no_gaps], dtype=np.float64)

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
