"""How the prediction moves with one input."""

from itertools import batched
from math import ceil
from typing import Any, NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.patches import Patch

from evonet.inspection import effects
from evonet.plotting.display import BLUE, GREY
from evonet.plotting.inputs import InputsDisplay, label_axis
from evonet.plotting.text import literal

_N_COLUMNS, _N_STEPS, _MOST_CLASSES = 4, 24, 10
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

    most_inputs, most_rows = 12, 1000

    def _compute(self, output: Any) -> None:
        model = self.model
        shown = list(range(len(model.output_names)))[len(model.classes) == 2 :][:_MOST_CLASSES]
        shown = shown if output is None else [model.output_index(output)]
        self.sets = [shown] if model.classes else [[k] for k in shown]  # outputs that share panels
        margins = None if model.classes else self._margins()
        self.curves = [self._curve(name, margins) for name in self.names]
        self.n_columns = min(len(self.curves), _N_COLUMNS)
        self.n_lines = ceil(len(self.curves) / self.n_columns)  # for each set
        self.size = (max(2.5 * self.n_columns, 5.6), 0.7 + 2.4 * (self.n_lines * len(self.sets)))

    def _curve(self, name: str, margins: Any) -> Curve:
        model, features, (grid, places) = self.model, self.features, self._axis(name, _N_STEPS)
        if grid.dtype == object:
            rows = effects.moved(model, features[:200], [name], [grid])
            points, weights = np.arange(len(grid)), np.ones(rows.shape[:-1])
            values = [effects.mean_outputs(fit.outputs, rows, weights) for fit in self.fits]
        else:
            quantiles = np.quantile(places, np.linspace(0, 1, _N_STEPS), method="nearest")
            grid = points = np.union1d(quantiles, grid)
            column = model.spans[model.input_names.index(name)].start
            values = [effects.local_effects(f.outputs, features, column, grid) for f in self.fits]
        if model.classes:  # effects that are added up can pass the ends of the scale
            return Curve(name, grid, places, np.clip(values, 0, 1), None)
        # The usual margins among the rows nearest to each point.
        nearest = np.argsort(np.abs(points[:, None] - places))[:, : max(len(places) // 8, 3)]
        margins = np.median(margins[:, nearest], axis=2)
        never_negative = [one.least_target >= 0 for one in model.predictor.fits[0].error_models]
        margins = np.maximum(margins, np.where(never_negative, -np.abs(values[0]), -np.inf))
        return Curve(name, grid, places, np.array(values), margins)

    def _draw(self, ax: Axes) -> None:
        n_places, names = self.n_lines * self.n_columns, self.model.output_names
        grid = self._panels(n_places * len(self.sets), self.n_columns)
        for outputs, panels in zip(self.sets, batched(grid, n_places, strict=True), strict=True):
            for spare in panels[len(self.curves) :]:
                spare.remove()
            for place, (panel, curve) in enumerate(zip(panels, self.curves, strict=False)):
                for colour, output in enumerate(outputs):
                    _draw_curve(panel, curve, output, f"C{colour}" if len(outputs) > 1 else BLUE)
                if place:
                    panel.sharey(panels[0])
                if place % self.n_columns == 0:
                    panel.set_ylabel("Probability" if outputs[1:] else literal(names[outputs[0]]))
            panels[0].autoscale_view()
        self.axes_ = [panel for panel in grid if panel in self.figure_.axes]
        self._legend()

    def _legend(self) -> None:
        keys: dict[str, Any] = {
            literal(self.model.output_names[output]): Line2D([], [], color=f"C{colour}")
            for colour, output in enumerate(self.sets[0])
            if len(self.sets[0]) > 1
        }
        if len(self.fits) > 1:
            keys["fits on parts of the table"] = Line2D([], [], color=GREY, lw=0.7)
        if not self.model.classes:
            keys["90% of measurements"] = Patch(color=BLUE, alpha=0.15, lw=0)
        if keys:
            self._legend_below(keys.values(), keys, fontsize="small")


def _draw_curve(ax: Axes, curve: Curve, output: int, colour: str) -> None:
    x, (main, *others) = label_axis(ax.xaxis, curve.name, curve.grid), curve.values[..., output]
    bounds = None if curve.margins is None else main + curve.margins[..., output]
    if curve.grid.dtype == object:
        ax.plot(x, main, "o", color=colour, zorder=3)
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
    ax.plot(x, np.where(covered, main, np.nan), color=colour, lw=2, zorder=3)
    ax.plot(x, main, ":", color=colour, marker="o", markevery=alone.tolist(), markersize=5)
    for values in others:
        ax.plot(x, values, color=colour, lw=0.7, alpha=0.45)
    if bounds is not None:
        ax.fill_between(x, *bounds, color=colour, alpha=0.15, lw=0)
    rug: dict[str, Any] = {"color": "black", "alpha": 0.3, "transform": ax.get_xaxis_transform()}
    ax.plot(levels, np.zeros(len(levels)), "|", scaley=False, **rug)
