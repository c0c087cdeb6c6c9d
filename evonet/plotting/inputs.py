"""What the figures that have inputs on their axes share."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from evonet.inspection.effects import sample_rows
from evonet.model import Model
from evonet.plotting.display import Display
from evonet.plotting.text import literal
from evonet.tables.columns import find_column


class InputsDisplay(Display):
    """``fits`` are the model and then its refits; ``names`` are the inputs that are shown."""

    most_inputs: int
    most_rows: int

    def __init__(
        self, model: Model, X: Any, inputs: Sequence[str] | None, output: Any, refits: Sequence[Any]
    ) -> None:
        features = model.features(X)
        self.features = features[sample_rows(len(features), self.most_rows)]
        self.model, self.fits = model, [model, *_comparable(model, refits)]
        self.names = [find_column(model.input_names, name) for name in inputs or self._strongest()]
        self._compute(output)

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
        return cls(Model.of(estimator), X, inputs, output, refits).plot(ax)

    def _compute(self, output: Any) -> None:
        raise NotImplementedError

    def _strongest(self) -> list[str]:
        """The inputs that the model uses most, and at least two if it has two."""
        count = int(np.clip(np.count_nonzero(self.model.relevances), 2, self.most_inputs))
        strongest = np.argsort(-self.model.relevances, kind="stable")[:count]
        return [self.model.input_names[index] for index in sorted(strongest)]

    def _axis(self, name: str, n_points: int) -> tuple[np.ndarray, np.ndarray]:
        """A grid of the input's numbers or levels, and where each row stands along it."""
        index = self.model.input_names.index(name)
        columns = self.features[:, self.model.spans[index]]
        if levels := self.model.inputs[index].levels:
            return np.array(levels, object), columns.argmax(axis=1)
        return np.linspace(columns.min(), columns.max(), n_points), columns[:, 0]

    def _margins(self) -> np.ndarray:
        """From each row's prediction to the ends of its 90% interval: (2, rows, targets)."""
        doubt = self.model.predictor.doubt(self.features)
        return self.model.predictor.interval(self.features, doubt) - doubt.outputs


def _comparable(model: Model, refits: Sequence[Any]) -> list[Model]:
    """Those that have the model's features and classes; a part of a table may lack some."""

    def layout(view: Model) -> tuple[list[Any], list[Any]]:
        return [item.levels for item in view.inputs], view.classes

    return [view for view in map(Model.of, refits) if layout(view) == layout(model)]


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
