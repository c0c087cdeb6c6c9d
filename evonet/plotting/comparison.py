"""The convergence of several methods, overlaid."""

from typing import Self

import numpy as np
from matplotlib.axes import Axes

from evonet.analysis.comparison import DEFAULT, Comparison
from evonet.plotting.display import Display


class ComparisonDisplay(Display):
    """Each method's training loss against its work: the median over the seeds."""

    size = (8.4, 4.6)

    def __init__(self, comparison: Comparison) -> None:
        self.comparison = comparison

    @classmethod
    def from_comparison(cls, comparison: Comparison, *, ax: Axes | None = None) -> Self:
        return cls(comparison).plot(ax)

    def _draw(self, ax: Axes) -> None:
        for index, (name, curves) in enumerate(self.comparison.curves.items()):
            start, end = np.median([(work[0], work[-1]) for work, _ in curves], axis=0)
            points = np.linspace(start, end, 200)
            losses = np.median([np.interp(points, *curve) for curve in curves], axis=0)
            style = (
                {"color": "black", "linewidth": 2.5}
                if name == DEFAULT
                else {"linestyle": "--" if index % 2 else "-"}
            )
            ax.plot(points, losses, label=name, **style)
        ax.set(xlabel="Work, in evaluations of a network", ylabel="Training loss", yscale="log")
        ax.legend(fontsize="small", loc="upper left", bbox_to_anchor=(1.01, 1), frameon=False)
