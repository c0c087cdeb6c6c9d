"""The report's figures."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from evonet import plotting
from evonet.analysis.validation import Validation
from evonet.model import Model
from evonet.plotting.display import Display, blank_axes, to_png

_MOST_IMPORTANT = 4


class Picture(NamedTuple):
    name: str
    title: str
    caption: str
    png: bytes
    wide: bool


def draw_figures(model: Model, X: Any, y: Any, validation: Validation) -> list[Picture]:
    return [
        Picture(name, title, caption, to_png(display.figure_), display.size[0] > 7)
        for name, title, caption, display in _displays(model, X, y, validation)
    ]


def _displays(
    model: Model, X: Any, y: Any, validation: Validation
) -> Iterator[tuple[str, str, str, Any]]:
    def draw(kind: Any, *arguments: Any) -> Any:
        return kind.from_estimator(*arguments, ax=blank_axes(kind.size))

    def held_out(kind: type[plotting.PredictionDisplay | plotting.ResidualDisplay]) -> Display:
        actual, outputs = np.asarray(y)[validation.rows], validation.predictions["evonet"]
        return kind(actual, outputs, model.target_names, model.classes).plot(blank_axes())

    unseen = f"On rows that the fit never saw ({validation.method})."
    first = " This is the ensemble's first member." if len(model.networks) > 1 else ""
    errors = ("confusion", "Confusion matrix") if model.classes else ("residuals", "Residuals")
    yield "predictions", "Predicted against actual", unseen, held_out(plotting.PredictionDisplay)
    yield *errors, unseen, held_out(plotting.ResidualDisplay)
    yield (
        "convergence", "Convergence", "Fitness trades the training loss against the network's size.",
        draw(plotting.ConvergenceDisplay, model.estimator),
    )  # fmt: skip
    yield (
        "size", "Loss against size", "More units always fit the training rows better, but not new ones." + first,
        draw(plotting.ParetoDisplay, model.estimator),
    )  # fmt: skip
    yield (
        "network", "The network", "Blue weights are positive, orange ones negative; wider is larger." + first,
        draw(plotting.NetworkDisplay, model),
    )  # fmt: skip
    importance = draw(plotting.ImportanceDisplay, model, X, y)
    yield (
        "importance",
        "Input importance",
        "How much worse the model fits when one input is shuffled.",
        importance,
    )
    varying = [
        name
        for name in importance.importances.index
        if len(set(model.ranges.get(name, (0, 1)))) > 1
    ]
    if top := varying[:_MOST_IMPORTANT]:
        yield (
            "response", "Response curves", "The mean prediction as one input moves and the others stay as measured.",
            draw(plotting.ResponseDisplay, model, X, top),
        )  # fmt: skip
    if len(top) > 1:
        yield (
            "surfaces", "Response surfaces", "The same for pairs. A corner may hold no measurements.",
            draw(plotting.SurfaceDisplay, model, X, top),
        )  # fmt: skip
