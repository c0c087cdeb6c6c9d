"""What every display shares."""

import io
import warnings
from math import ceil
from typing import Any, Literal, Self

import numpy as np
from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator
from PIL import Image
from sklearn.pipeline import Pipeline

from evonet.estimators import EvoMLP
from evonet.plotting.text import use_fallback_fonts

BLUE, ORANGE, GREY = "#1f6fb2", "#d9730d", "#6b7280"
DPI = 200


class Display:
    """After ``plot``, ``ax_`` and ``figure_`` hold the drawing."""

    size: tuple[float, float] = (5.6, 4.0)

    def plot(self, ax: Any = None) -> Self:
        if ax is None:
            from matplotlib import pyplot

            ax = pyplot.figure(figsize=self.size, layout="constrained").add_subplot()
        self.ax_, self.figure_ = ax, ax.figure
        self._draw(ax)
        use_fallback_fonts(self.figure_)
        return self

    def offscreen(self) -> Figure:
        """Drawn on a figure that pyplot does not know of: no window opens, or needs closing."""
        return self.plot(Figure(self.size, DPI, layout="constrained").add_subplot()).figure_

    def _draw(self, ax: Axes) -> None:
        raise NotImplementedError

    def _panels(self, count: int, n_columns: int) -> list[Axes]:
        """Replace ``ax_`` with a grid of ``count``, which are ``axes_``."""
        self.axes_, n_columns = [self.ax_], min(count, n_columns)
        if count > 1:
            grid = self.ax_.get_subplotspec().subgridspec(ceil(count / n_columns), n_columns)
            self.ax_.remove()
            self.axes_ = [self.figure_.add_subplot(grid[index]) for index in range(count)]
            self.ax_ = self.axes_[0]
        return self.axes_

    def _make_room(self, count: int, n_columns: int, height: float) -> None:
        """Several panels take the whole width, and ``height`` for each line of them."""
        if count > 1:
            self.size = (10.0, height * ceil(count / n_columns))

    def _legend_below(self, *entries: Any, **style: Any) -> None:
        self.figure_.legend(*entries, loc="outside lower center", ncols=4, frameon=False, **style)


def members_of(estimator: Any) -> list[EvoMLP]:
    """The single networks at the end of any pipeline or search."""
    estimator = getattr(estimator, "best_estimator_", estimator)
    return (estimator[-1] if isinstance(estimator, Pipeline) else estimator).members


def scale_for(values: Any, ratio: float = 20) -> Literal["log", "linear"]:
    """Logarithmic, if they are positive and the greatest is over ``ratio`` times the least."""
    finite = np.extract(np.isfinite(values), values)
    return "log" if len(finite) and finite.max() > ratio * finite.min() > 0 else "linear"


def whole_ticks(axis: Any) -> None:
    axis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))


def to_image(figure: Figure, suffix: str) -> bytes:
    """A PNG, or a PDF or SVG whose text is drawn in a form that journals accept."""
    if suffix == "png":
        return to_png(figure)
    with rc_context({"pdf.fonttype": 42}):
        figure.savefig(file := io.BytesIO(), format=suffix)
    return file.getvalue()


def to_png(figure: Figure) -> bytes:
    canvas, file = FigureCanvasAgg(figure), io.BytesIO()
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # `lacks_font` gives one note instead
        canvas.draw()  # savefig would draw twice
    image = Image.frombuffer("RGBA", canvas.get_width_height(), canvas.buffer_rgba())
    image.convert("RGB").save(file, "png", compress_level=3, dpi=(figure.dpi, figure.dpi))
    return file.getvalue()
