"""How the prediction moves with two inputs."""

from itertools import combinations
from typing import Any, NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from evonet.inspection import effects
from evonet.inspection.runs import is_planned
from evonet.plotting.inputs import InputsDisplay, label_axis
from evonet.plotting.text import literal

_N_POINTS, _N_FINE, _N_COLUMNS = 20, 61, 3
_BACKGROUND_CELLS = 500  # the rows averaged over: fewer on a wide table
_DISAGREEMENT = 0.1  # of the colour scale


class Surface(NamedTuple):
    names: tuple[str, ...]
    grids: tuple[np.ndarray, ...]
    places: tuple[np.ndarray, ...]  # of the rows, along each grid
    values: np.ndarray  # (fits, points, points): the model's, then each refit's; NaN far from rows


class SurfaceDisplay(InputsDisplay):
    """Partial dependence on each pair of some inputs, as maps on one colour scale.

    A map is blank where there are no rows, and hatched where refits disagree with the model.
    A planned experiment gets whole slices with contours, with the other inputs at their middle.
    It shows one target or class; by default, the last.
    """

    most_inputs, most_rows = 4, 500

    def _compute(self, output: Any) -> None:
        if len(self.names) < 2:
            raise ValueError("A surface needs two inputs.")
        index = -1 if output is None else self.model.output_index(output)
        self.label = literal(self.model.output_names[index])
        if not self.model.classes:
            width = np.median(np.diff(self._margins()[..., index], axis=0))
            self.label += f"\n(90% of measurements: ±{width / 2:.2g})"
        self.planned = is_planned(self.model, self.features)
        surface = self._slice if self.planned else self._surface
        self.surfaces = [surface(names, index) for names in combinations(self.names, 2)]
        self._make_room(len(self.surfaces), _N_COLUMNS, 2.9)

    def _slice(self, names: tuple[str, ...], output: int) -> Surface:
        """A plan covers the space between its runs."""
        grids, places = zip(*(self._axis(name, _N_FINE) for name in names), strict=True)
        middle = np.unique(effects.at_middle(self.model, self.features), axis=0)
        means = effects.sliced(self.model, middle, names, grids)
        return Surface(names, grids, places, means[None, ..., output])

    def _surface(self, names: tuple[str, ...], output: int) -> Surface:
        grids, places = zip(*(self._axis(name, _N_POINTS) for name in names), strict=True)
        count = int(np.clip(_BACKGROUND_CELLS // self.features.shape[1], 10, 40))
        background = self.features[effects.sample_rows(len(self.features), count)]
        rows = effects.moved(self.model, background, names, grids)
        weights = effects.plausibility(self.model, rows)
        means = [effects.mean_outputs(fit.outputs, rows, weights)[..., output] for fit in self.fits]
        points = [np.arange(len(grid)) if grid.dtype == object else grid for grid in grids]
        near = effects.near_rows(np.column_stack(places), points)
        return Surface(names, grids, places, np.where(near, means, np.nan))

    def _draw(self, ax: Axes) -> None:
        panels = self._panels(len(self.surfaces), _N_COLUMNS)
        shown = np.ma.masked_invalid(np.concatenate([s.values[0].ravel() for s in self.surfaces]))
        low, high = (shown.min(), shown.max()) if shown.count() else (0, 1)
        levels = MaxNLocator(14).tick_values(low, high)
        for panel, (names, grids, places, values) in zip(panels, self.surfaces, strict=True):
            x, y = map(label_axis, (panel.xaxis, panel.yaxis), names, grids, strict=False)
            main, *others = np.ma.masked_invalid(values.transpose(0, 2, 1))
            image = panel.pcolormesh(x, y, main, vmin=levels[0], vmax=levels[-1])
            if self.planned and object not in (grids[0].dtype, grids[1].dtype):
                lines = panel.contour(x, y, main, levels, colors="white", linewidths=0.6)
                panel.clabel(lines, fontsize="x-small")
            if others:
                spread = np.ma.sqrt(np.ma.mean(np.square(np.ma.stack(others) - main), axis=0))
                unsure = np.ma.masked_less(spread, _DISAGREEMENT * np.ptp(levels))
                if unsure.count():
                    panel.pcolor(x, y, unsure, hatch="////", facecolor="none", ec="white", lw=0)
            size, alpha = (6, 1) if self.planned else (2.5, 0.6)
            panel.plot(
                *places, "ko", ms=size, mec="white", mew=size / 8, alpha=alpha, clip_on=False
            )
        self.figure_.colorbar(image, ax=self.axes_, label=self.label, aspect=35)
