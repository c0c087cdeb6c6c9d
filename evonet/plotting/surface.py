"""How the prediction moves with two inputs."""

from collections.abc import Sequence
from itertools import combinations
from typing import Any, NamedTuple, Self

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from evonet.inspection import effects
from evonet.model import Model
from evonet.plotting.display import Display
from evonet.plotting.inputs import (
    InputsDisplay,
    chosen_inputs,
    comparable,
    input_places,
    label_axis,
)
from evonet.plotting.text import literal

MOST_INPUTS = 4
_N_POINTS, _N_COLUMNS, _MOST_DOTS = 20, 3, 500
_BACKGROUND_CELLS = 500  # the rows averaged over: fewer on a wide table
_DISAGREEMENT = 0.1  # of the colour scale


class Surface(NamedTuple):
    names: tuple[str, ...]
    grids: list[np.ndarray]
    places: np.ndarray  # (rows, 2)
    values: np.ndarray  # (fits, points, points): the model's, then each refit's; NaN far from rows


class SurfaceDisplay(InputsDisplay):
    """Partial dependence on each pair of some inputs, as maps on one colour scale.

    A map is blank where there are no rows, and hatched where refits disagree with the model.
    It shows one target or class; by default, the last.
    """

    def __init__(self, surfaces: list[Surface], label: str) -> None:
        self.surfaces, self.label = surfaces, label
        n_lines = -(-len(surfaces) // _N_COLUMNS)
        self.size = (10.0, 2.9 * n_lines) if len(surfaces) > 1 else Display.size

    @classmethod
    def of(
        cls, model: Model, X: Any, inputs: Sequence[str] | None, output: Any, refits: Sequence[Any]
    ) -> Self:
        pairs = list(combinations(chosen_inputs(model, inputs, MOST_INPUTS), 2))
        if not pairs:
            raise ValueError("A surface needs two inputs.")
        features, fits = model.features(X), [model, *comparable(model, refits)]
        features = features[effects.sample_rows(len(features), _MOST_DOTS)]
        index = -1 if output is None else model.output_index(output)
        label = literal(model.output_names[index])
        if not model.classes:
            bounds = model.predictor.interval(features, model.predictor.doubt(features))[..., index]
            label += f"\n(90% of measurements: ±{np.median(np.diff(bounds, axis=0)) / 2:.2g})"
        return cls([_surface(fits, features, names, index) for names in pairs], label)

    def _draw(self, ax: Axes) -> None:
        self.axes_ = self._panels(ax, len(self.surfaces), _N_COLUMNS)
        self.ax_ = self.axes_[0]
        shown = np.ma.masked_invalid(np.concatenate([s.values[0].ravel() for s in self.surfaces]))
        levels = MaxNLocator(14).tick_values(
            *(shown.min(), shown.max()) if shown.count() else (0, 1)
        )
        for panel, (names, grids, places, values) in zip(self.axes_, self.surfaces, strict=True):
            x, y = map(label_axis, (panel.xaxis, panel.yaxis), names, grids, strict=False)
            own, *others = np.ma.masked_invalid(values.transpose(0, 2, 1))
            image = panel.pcolormesh(x, y, own, vmin=levels[0], vmax=levels[-1])
            if others:
                spread = np.ma.sqrt(np.ma.mean(np.square(np.ma.stack(others) - own), axis=0))
                unsure = np.ma.masked_less(spread, _DISAGREEMENT * np.ptp(levels))
                if unsure.count():
                    panel.pcolor(x, y, unsure, hatch="////", facecolor="none", ec="white", lw=0)
            panel.plot(*places.T, "o", ms=2.5, color="black", mec="white", mew=0.3, alpha=0.6)
        self.figure_.colorbar(image, ax=self.axes_, label=self.label, aspect=35)


def _surface(
    fits: list[Model], features: np.ndarray, names: tuple[str, ...], output: int
) -> Surface:
    model, grids = fits[0], []
    places = np.column_stack([input_places(model, features, name) for name in names])
    for name, own in zip(names, places.T, strict=True):
        levels = model.inputs[model.input_names.index(name)].levels
        grids.append(
            np.array(levels, object) if levels else np.linspace(own.min(), own.max(), _N_POINTS)
        )
    count = int(np.clip(_BACKGROUND_CELLS // features.shape[1], 10, 40))
    rows = effects.moved(model, features[effects.sample_rows(len(features), count)], names, grids)
    points = [np.arange(len(grid)) if grid.dtype == object else grid for grid in grids]
    weights = effects.plausibility(model, rows)
    values = [effects.mean_outputs(fit.outputs, rows, weights)[..., output] for fit in fits]
    return Surface(
        names, grids, places, np.where(effects.near_rows(places, points), values, np.nan)
    )
