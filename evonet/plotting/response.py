"""How the prediction moves with one input, or with two."""

from collections.abc import Sequence
from itertools import combinations
from typing import Any, NamedTuple, Self

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from evonet.analysis.effects import grid, response, sample_rows
from evonet.model import Model
from evonet.plotting.display import Display
from evonet.plotting.text import literal
from evonet.tables.columns import find_column

_BACKGROUND_CELLS = 1000  # the rows averaged over: fewer on a wide table
_MOST_CURVES = 10


class Response(NamedTuple):
    names: tuple[str, ...]
    grids: list[np.ndarray]
    values: np.ndarray  # an axis for each input, then the outputs


def _responses(
    model: Model, X: Any, groups: Sequence[tuple[str, ...]], n_points: int
) -> list[Response]:
    features = model.features(X)
    background = features[
        sample_rows(len(features), int(np.clip(_BACKGROUND_CELLS // features.shape[1], 10, 100)))
    ]
    grids = [[grid(model, name, n_points) for name in names] for names in groups]
    return [
        Response(names, g, response(model, background, names, g))
        for names, g in zip(groups, grids, strict=True)
    ]


def _chosen(model: Model, inputs: Sequence[str] | None) -> list[str]:
    return [find_column(model.input_names, name) for name in inputs or model.input_names[:4]]


def _positions(axis: Any, name: str, values: np.ndarray) -> np.ndarray:
    """Label an axis, and say where on it the grid's values stand."""
    axis.set_label_text(literal(name))
    if values.dtype != object:
        axis.set_major_locator(MaxNLocator(4))
        return values
    places = np.arange(len(values))
    step = 1 + len(values) // 13
    slanted = axis.axis_name == "x" and sum(map(len, values[::step])) > 24
    style = {"rotation": 45, "ha": "right"} if slanted else {}
    axis.set_ticks(places[::step], [literal(level) for level in values[::step]], **style)
    return places


class ResponseDisplay(Display):
    """Partial dependence on each of some inputs: by default, the first four."""

    size = (10.0, 3.0)

    def __init__(self, responses: list[Response], outputs: dict[int, str]) -> None:
        self.responses, self.outputs = responses, outputs

    @classmethod
    def from_estimator(
        cls, estimator: Any, X: Any, inputs: Sequence[str] | None = None, *, ax: Axes | None = None
    ) -> Self:
        model = Model.of(estimator)
        outputs = list(enumerate(model.output_names))[len(model.classes) == 2 :][:_MOST_CURVES]
        return cls(
            _responses(model, X, [(name,) for name in _chosen(model, inputs)], 50), dict(outputs)
        ).plot(ax)

    def _draw(self, ax: Axes) -> None:
        self.axes_ = self._panels(ax, len(self.responses), 4)
        self.ax_, names = self.axes_[0], [literal(name) for name in self.outputs.values()]
        for panel, ((name,), (values,), outputs) in zip(self.axes_, self.responses, strict=True):
            style = "o" if values.dtype == object else "-"
            lines = panel.plot(
                _positions(panel.xaxis, name, values), outputs[:, list(self.outputs)], style
            )
            if panel is not self.ax_:
                panel.sharey(self.ax_)
        self.ax_.set_ylabel(names[0] if len(names) == 1 else "Prediction")
        if len(names) > 1:
            panel.legend(lines, names, fontsize="small", loc="upper left", bbox_to_anchor=(1, 1))
        self.ax_.autoscale_view()


class SurfaceDisplay(Display):
    """Partial dependence on each pair of some inputs, as contour maps on one colour scale."""

    size = (10.0, 5.8)

    def __init__(self, responses: list[Response], output: int, output_name: str) -> None:
        self.responses, self.output, self.output_name = responses, output, output_name

    @classmethod
    def from_estimator(
        cls,
        estimator: Any,
        X: Any,
        inputs: Sequence[str] | None = None,
        *,
        output: Any = None,
        ax: Axes | None = None,
    ) -> Self:
        """``output`` is the target or class to show; by default, the last."""
        model = Model.of(estimator)
        pairs = list(combinations(_chosen(model, inputs), 2))
        if not pairs:
            raise ValueError("A surface needs two inputs.")
        index = -1 if output is None else model.output_index(output)
        return cls(_responses(model, X, pairs, 20), index, model.output_names[index]).plot(ax)

    def _draw(self, ax: Axes) -> None:
        self.axes_ = self._panels(ax, len(self.responses), 3)
        self.ax_ = self.axes_[0]
        surfaces = [item.values[..., self.output].T for item in self.responses]
        low, high = min(s.min() for s in surfaces), max(s.max() for s in surfaces)
        levels = MaxNLocator(14).tick_values(low, high)
        for panel, (names, grids, _), surface in zip(
            self.axes_, self.responses, surfaces, strict=True
        ):
            x, y = map(_positions, (panel.xaxis, panel.yaxis), names, grids)
            if any(values.dtype == object for values in grids):
                image: Any = panel.pcolormesh(x, y, surface, vmin=levels[0], vmax=levels[-1])
            else:
                image = panel.contourf(x, y, surface, levels)
        self.figure_.colorbar(image, ax=self.axes_, label=literal(self.output_name), aspect=35)
