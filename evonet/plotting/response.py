"""How the prediction moves with one input."""

from collections.abc import Sequence
from typing import Any, NamedTuple, Self

import numpy as np
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.patches import Patch

from evonet.inspection import effects
from evonet.model import Model
from evonet.plotting.display import BLUE, GREY
from evonet.plotting.inputs import (
    InputsDisplay,
    chosen_inputs,
    comparable,
    input_places,
    label_axis,
)
from evonet.plotting.text import literal

MOST_INPUTS = 12
_N_COLUMNS, _N_STEPS, _MOST_ROWS, _MOST_CLASSES = 4, 24, 1000, 10
_WIDEST_GAP = 0.15  # of the range; across a wider one the curve is dotted


class Curve(NamedTuple):
    name: str
    grid: np.ndarray  # numbers, or a category's levels
    places: np.ndarray  # of the rows, along the grid
    values: np.ndarray  # (fits, points, outputs): the model's, then each refit's
    margins: np.ndarray | None  # (2, points, outputs): how far the 90% interval reaches


class ResponseDisplay(InputsDisplay):
    """Accumulated local effects of some inputs: by default, of those that the model uses.

    Each target has its own panels. A curve is dotted where no row is near.
    """

    def __init__(self, curves: list[Curve], outputs: dict[int, str], classes: bool) -> None:
        self.curves, self.outputs, self.classes = curves, outputs, classes
        n_columns = min(len(curves), _N_COLUMNS)
        n_lines = -(-len(curves) // n_columns) * (1 if classes else len(outputs))
        self.size = (max(2.5 * n_columns, 5.6), 0.7 + 2.4 * n_lines)

    @classmethod
    def of(
        cls, model: Model, X: Any, inputs: Sequence[str] | None, output: Any, refits: Sequence[Any]
    ) -> Self:
        features = model.features(X)
        features = features[effects.sample_rows(len(features), _MOST_ROWS)]
        shown = list(range(len(model.output_names)))[len(model.classes) == 2 :][:_MOST_CLASSES]
        shown = shown if output is None else [model.output_index(output)]
        margins = None
        if not model.classes:
            doubt = model.predictor.doubt(features)
            margins = model.predictor.interval(features, doubt) - doubt.outputs
        fits = [model, *comparable(model, refits)]
        names = chosen_inputs(model, inputs, MOST_INPUTS)
        curves = [_curve(fits, features, name, margins) for name in names]
        return cls(curves, {k: model.output_names[k] for k in shown}, bool(model.classes))

    def _draw(self, ax: Axes) -> None:
        sets = [list(self.outputs)] if self.classes else [[k] for k in self.outputs]
        n_columns = min(len(self.curves), _N_COLUMNS)
        n_places = -(-len(self.curves) // n_columns) * n_columns
        panels, self.axes_ = self._panels(ax, n_places * len(sets), n_columns), []
        for number, outputs in enumerate(sets):
            own = panels[number * n_places : (number + 1) * n_places]
            for spare in own[len(self.curves) :]:
                spare.remove()
            for place, (panel, curve) in enumerate(zip(own, self.curves, strict=False)):
                for colour, output in enumerate(outputs):
                    _draw_curve(panel, curve, output, f"C{colour}" if len(outputs) > 1 else BLUE)
                if place:
                    panel.sharey(own[0])
                if place % n_columns == 0:
                    name = self.outputs[outputs[0]] if len(outputs) == 1 else "Probability"
                    panel.set_ylabel(literal(name))
                self.axes_.append(panel)
            own[0].autoscale_view()
        self.ax_ = self.axes_[0]
        self._legend()

    def _legend(self) -> None:
        several, first = self.classes and len(self.outputs) > 1, self.curves[0]
        keys: dict[str, Any] = {
            literal(name): Line2D([], [], color=f"C{colour}")
            for colour, name in enumerate(self.outputs.values() if several else [])
        }
        if len(first.values) > 1:
            keys["fits on parts of the table"] = Line2D([], [], color=GREY, lw=0.7)
        if first.margins is not None:
            keys["90% of measurements"] = Patch(color=BLUE, alpha=0.15, lw=0)
        if keys:
            self.figure_.legend(
                keys.values(), keys, loc="outside lower center", ncols=min(len(keys), 4),
                fontsize="small", frameon=False,
            )  # fmt: skip


def _curve(fits: list[Model], features: np.ndarray, name: str, margins: Any) -> Curve:
    model, places = fits[0], input_places(fits[0], features, name)
    index = model.input_names.index(name)
    if levels := model.inputs[index].levels:
        grid, points = np.array(levels, object), np.arange(len(levels))
        rows = effects.moved(model, features[:200], [name], [grid])
        values = [effects.mean_outputs(fit.outputs, rows, np.ones(rows.shape[:-1])) for fit in fits]
    else:
        quantiles = np.quantile(places, np.linspace(0, 1, _N_STEPS), method="nearest")
        grid = points = np.union1d(quantiles, np.linspace(places.min(), places.max(), _N_STEPS))
        column = model.spans[index].start
        values = [effects.local_effects(fit.outputs, features, column, grid) for fit in fits]
    if model.classes:  # effects that are added up can pass the ends of the scale
        values = [own.clip(0, 1) for own in values]
    if margins is not None:  # the usual reach among the rows nearest to each point
        nearest = np.argsort(np.abs(points[:, None] - places))[:, : max(len(places) // 8, 3)]
        margins = np.median(margins[:, nearest], axis=2)
        never_negative = [
            spread.least_target >= 0 for spread in model.predictor.fits[0].error_models
        ]
        margins = np.maximum(margins, np.where(never_negative, -np.abs(values[0]), -np.inf))
    return Curve(name, grid, places, np.array(values), margins)


def _draw_curve(ax: Axes, curve: Curve, output: int, colour: str) -> None:
    x, (own, *others) = label_axis(ax.xaxis, curve.name, curve.grid), curve.values[..., output]
    bounds = None if curve.margins is None else own + curve.margins[..., output]
    if curve.grid.dtype == object:
        ax.plot(x, own, "o", color=colour, zorder=3)
        for values in others:
            ax.plot(x, values, "_", color=colour, alpha=0.5, markersize=14)
        if bounds is not None:
            ax.bar(x, bounds[1] - bounds[0], 0.5, bounds[0], color=colour, alpha=0.15)
            ax.use_sticky_edges = False
        return
    levels = np.unique(curve.places)
    above = np.searchsorted(levels, x).clip(max=len(levels) - 1)
    gaps = levels[above] - levels[np.maximum(above - 1, 0)]
    covered = np.isin(x, levels) | (gaps <= _WIDEST_GAP * np.ptp(levels))
    alone = covered & ~np.r_[False, covered[:-1]] & ~np.r_[covered[1:], False]
    ax.plot(x, np.where(covered, own, np.nan), color=colour, lw=2, zorder=3)
    ax.plot(x, own, ":", color=colour, marker="o", markevery=alone.tolist(), markersize=5)
    for values in others:
        ax.plot(x, values, color=colour, lw=0.7, alpha=0.45)
    if bounds is not None:
        ax.fill_between(x, *bounds, color=colour, alpha=0.15, lw=0)
    rug: dict[str, Any] = {"color": "black", "alpha": 0.3, "transform": ax.get_xaxis_transform()}
    ax.plot(levels, np.zeros(len(levels)), "|", scaley=False, **rug)
