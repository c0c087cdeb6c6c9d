"""The figures of a comparison. They need no colour: each method has a different line and marker."""

from math import ceil
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import LogLocator, NullFormatter

from evonet.plotting.display import BLUE, GREY, ORANGE, Display, scale_for
from evonet.plotting.text import literal

if TYPE_CHECKING:
    from evonet.inspection.comparison import Comparison

_COLOURS = ["black", BLUE, ORANGE, "#1a8a5a", "#a23b8f"]
_DASHES = ["-", "--", "-.", ":", (0, (6, 1, 1, 1, 1, 1))]
_MARKERS = "os^Dxv*P+<h>Xdp1|"
_WIDE_RANGE = 8  # from the least score to the greatest; past this the axis is logarithmic


class _OfComparison(Display):
    def __init__(self, comparison: Comparison) -> None:
        self.comparison = comparison

    @classmethod
    def from_comparison(cls, comparison: Comparison, *, ax: Axes | None = None) -> Self:
        return cls(comparison).plot(ax)


class ComparisonDisplay(_OfComparison):
    """Each method's training loss against its work: the median of the seeds, and their middle half.

    A panel holds five methods, in the order of their held-out scores. A method that keeps no
    record is a level line, at its final loss.
    """

    def __init__(self, comparison: Comparison) -> None:
        super().__init__(comparison)
        self.n_panels = ceil(len(comparison.curves) / len(_COLOURS))
        self.size = (8.4, 4.0 if self.n_panels == 1 else 2.6 * self.n_panels)

    def _draw(self, ax: Axes) -> None:
        panels, curves = self._panels(self.n_panels, 1), self.comparison.curves
        longest = np.nanmax([1, *(work[-1] for runs in curves.values() for work, _ in runs)])
        for index, (name, runs) in enumerate(curves.items()):
            number, place = divmod(index, len(_COLOURS))
            panel, colour = panels[number], _COLOURS[place]
            spans = np.array([(work[0], work[-1]) for work, _ in runs])
            start, end = (0, longest) if np.isnan(spans).any() else np.median(spans, axis=0)
            points = np.linspace(start, end, 200)
            losses = [np.interp(points, np.nan_to_num(work), loss) for work, loss in runs]
            low, middle, high = np.quantile(losses, [0.25, 0.5, 0.75], axis=0)
            (line,) = panel.plot(points, middle, c=colour, ls=_DASHES[place], label=literal(name))
            line.set(marker=_MARKERS[index % len(_MARKERS)], markevery=(8 * place, 40), mfc="white")
            panel.fill_between(points, low, high, color=colour, alpha=0.13, lw=0)
        measure = "1 − R²" if self.comparison.measure == "RMSE" else "log-loss"
        for panel in panels[1:]:
            panel.sharey(self.ax_)
        for panel in panels:
            panel.set(ylabel=f"Training {measure}", yscale="log", xlim=(0, 1.02 * longest))
            panel.autoscale_view()
            _plain_ticks(panel.yaxis)
            panel.legend(
                loc="center left", bbox_to_anchor=(1.01, 0.5), frameon=False, handlelength=4
            )
        panel.set_xlabel("Work, in evaluations of a network")


class BoxPlotDisplay(_OfComparison):
    """Each method's held-out scores over the seeds, the best at the top."""

    def __init__(self, comparison: Comparison) -> None:
        super().__init__(comparison)
        self.size = (7.0, 1.0 + 0.33 * len(comparison.table))

    def _draw(self, ax: Axes) -> None:
        runs, measure = self.comparison.runs, self.comparison.measure
        names = self.comparison.table.index
        scores = [runs[measure][runs.method == name] for name in names]
        ax.boxplot(
            scores, orientation="horizontal", tick_labels=[*map(literal, names)], whis=(0, 100),
            widths=0.6, medianprops={"color": "black", "lw": 2}, boxprops={"color": GREY},
        )  # fmt: skip
        for place, values in enumerate(scores, 1):
            ax.plot(values, np.full(len(values), place), "o", color=BLUE, ms=3, alpha=0.7)
        ax.invert_yaxis()
        ax.set_xlabel(f"Held-out {measure}; less is better")
        ax.grid(axis="x", alpha=0.3)
        if scale_for(runs[measure], _WIDE_RANGE) == "log":
            ax.set_xscale("log")
            _plain_ticks(ax.xaxis)


def _plain_ticks(axis: Any) -> None:
    """On a logarithmic axis: 0.2 and 0.5 as well as 1, where there is room."""
    low, high = axis.get_view_interval()
    steps = [1, 1.5, 2, 3, 5, 7] if high < 5 * low else [1, 2, 5] if high < 300 * low else [1]
    axis.set_major_locator(LogLocator(subs=steps))
    axis.set_major_formatter("{x:g}")
    axis.set_minor_formatter(NullFormatter())
