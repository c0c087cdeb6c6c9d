"""What every display shares."""

import io
import warnings
from typing import Any, Self

from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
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

    def plot_offscreen(self) -> Self:
        return self.plot(blank_axes(self.size))

    def _draw(self, ax: Axes) -> None:
        raise NotImplementedError

    @staticmethod
    def _panels(ax: Any, count: int, n_columns: int) -> list[Axes]:
        """Replace the axes with a grid of ``count``."""
        if count == 1:
            return [ax]
        n_columns, figure, place = min(count, n_columns), ax.figure, ax.get_subplotspec()
        grid = place.subgridspec(-(-count // n_columns), n_columns)
        ax.remove()
        return [figure.add_subplot(grid[index]) for index in range(count)]


def members_of(estimator: Any) -> list[EvoMLP]:
    """The single networks at the end of any pipeline or search."""
    estimator = getattr(estimator, "best_estimator_", estimator)
    return (estimator[-1] if isinstance(estimator, Pipeline) else estimator).members


def blank_axes(size: tuple[float, float] = Display.size) -> Axes:
    """Axes that pyplot does not know of, so no window opens and nothing needs closing."""
    return Figure(figsize=size, dpi=DPI, layout="constrained").add_subplot()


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
