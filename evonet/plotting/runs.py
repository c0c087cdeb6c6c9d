"""Figures for a planned experiment."""

from itertools import combinations
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from evonet.inspection import effects
from evonet.plotting.display import BLUE, GREY, Display, whole_ticks
from evonet.plotting.inputs import InputsDisplay, label_axis
from evonet.plotting.text import literal

_N_POINTS, _N_COLUMNS, _MOST_LINES = 25, 3, 8


class InteractionDisplay(InputsDisplay):
    """The prediction against one input, with a line for each of some levels of another.

    The other inputs are at their middle. Lines that are not parallel show an interaction.
    """

    most_inputs, most_rows = 4, 500

    def _compute(self, output: Any) -> None:
        if len(self.names) < 2:
            raise ValueError("An interaction needs two inputs.")
        index = -1 if output is None else self.model.output_index(output)
        self.label, self.panels = literal(self.model.output_names[index]), []
        middle = effects.at_middle(self.model, self.features)
        for pair in combinations(self.names, 2):
            names = sorted(pair, key=lambda name: name not in self.model.ranges)  # a number on x
            grid, (levels, places) = self._axis(names[0], _N_POINTS)[0], self._axis(names[1], 2)
            if levels.dtype != object:
                levels = np.unique(np.quantile(np.unique(places), [0, 0.5, 1], method="nearest"))
            means = effects.sliced(self.model, middle, names, [grid, levels])
            self.panels.append((names, grid, levels, means[..., index]))
        self._make_room(len(self.panels), _N_COLUMNS, 3.1)

    def _draw(self, ax: Axes) -> None:
        panels = self._panels(len(self.panels), _N_COLUMNS)
        for panel, (names, grid, levels, values) in zip(panels, self.panels, strict=True):
            x, ends = (
                label_axis(panel.xaxis, names[0], grid),
                1 if grid.dtype == object else [0, -1],
            )
            for level, line in zip(levels[:_MOST_LINES], values.T, strict=False):
                label = literal(level) if isinstance(level, str) else f"{level:.4g}"
                panel.plot(x, line, "o-", markevery=ends, ms=4, label=label)
            panel.legend(title=literal(names[1]), fontsize="small", title_fontsize="small")
            if panel is not panels[0]:
                panel.sharey(panels[0])
        for panel in panels[::_N_COLUMNS]:
            panel.set_ylabel(self.label)
        panels[0].autoscale_view()


class RunOrderDisplay(Display):
    """Residuals in the order of the runs; without an ``order``, in that of the rows."""

    def __init__(self, residuals: np.ndarray, order: np.ndarray | None = None) -> None:
        self.residuals, self.order = residuals, order

    def _draw(self, ax: Axes) -> None:
        order = np.arange(1, len(self.residuals) + 1) if self.order is None else self.order
        ax.axhline(0, color=GREY, ls="--", lw=1)
        ax.plot(np.sort(order), self.residuals[order.argsort()], "o-", color=BLUE, lw=0.8)
        ax.set(
            xlabel="Place in the table" if self.order is None else "Run", ylabel="Actual − fitted"
        )
        whole_ticks(ax.xaxis)
