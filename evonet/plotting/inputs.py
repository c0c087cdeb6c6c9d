"""What the figures that have inputs on their axes share."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from evonet.estimators import EvoMLP
from evonet.model import Model
from evonet.plotting.display import Display
from evonet.plotting.text import literal
from evonet.tables.columns import find_column


class InputsDisplay(Display):
    @classmethod
    def from_estimator(
        cls,
        estimator: Any,
        X: Any,
        inputs: Sequence[str] | None = None,
        *,
        output: Any = None,
        refits: Sequence[Any] = (),
        ax: Axes | None = None,
    ) -> Self:
        """``output`` chooses one target or class. ``refits`` are models fitted on other rows."""
        return cls.of(Model.of(estimator), X, inputs, output, refits).plot(ax)

    @classmethod
    def of(
        cls, model: Model, X: Any, inputs: Sequence[str] | None, output: Any, refits: Sequence[Any]
    ) -> Self:
        """Computed, and not yet drawn."""
        raise NotImplementedError


def chosen_inputs(model: Model, inputs: Sequence[str] | None, most: int) -> list[str]:
    """Those asked for; or else those that the model uses most, and at least two if it has two."""
    if inputs:
        return [find_column(model.input_names, name) for name in inputs]
    count = int(np.clip(np.count_nonzero(model.relevances), 2, most))
    strongest = np.argsort(-model.relevances, kind="stable")[:count]
    return [model.input_names[index] for index in sorted(strongest)]


def comparable(model: Model, refits: Sequence[Any]) -> list[Model]:
    """Those that have the model's features and classes; a part of a table may lack some."""

    def layout(view: Model) -> tuple[list[Any], list[Any]]:
        return [item.levels for item in view.inputs], view.classes

    views = [view for view in map(Model.of, refits) if isinstance(view.estimator, EvoMLP)]
    return [view for view in views if layout(view) == layout(model)]


def input_places(model: Model, features: np.ndarray, name: str) -> np.ndarray:
    """Where each row stands on this input's axis."""
    index = model.input_names.index(name)
    own = features[:, model.spans[index]]
    return own.argmax(axis=1) if model.inputs[index].levels else own[:, 0]


def label_axis(axis: Any, name: str, values: np.ndarray) -> np.ndarray:
    """Label an axis, and say where on it the grid's values stand."""
    axis.set_label_text(literal(name))
    if values.dtype != object:
        axis.set_major_locator(MaxNLocator(4, integer=bool(np.ptp(values) >= 3)))
        return values
    places = np.arange(len(values))
    step = 1 + len(values) // 13
    slanted = axis.axis_name == "x" and sum(map(len, values[::step])) > 16
    style = {"rotation": 45, "ha": "right"} if slanted else {}
    axis.set_ticks(places[::step], [literal(level) for level in values[::step]], **style)
    return places
