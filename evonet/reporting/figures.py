"""The report's figures."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from evonet import plotting
from evonet.analysis.validation import Validation
from evonet.model import Model
from evonet.plotting.display import Display, blank_axes, to_png

_MOST_IMPORTANT = 4
_UNSEEN = "On rows that the fit never saw."
_CAPTIONS = {
    "predictions": ("Predicted against actual", _UNSEEN),
    "residuals": ("Residuals", _UNSEEN),
    "confusion": ("Confusion matrix", _UNSEEN),
    "convergence": ("Convergence", "Fitness trades the training loss against the network's size."),
    "size": ("Loss against size", "More units fit the training rows better, but not new rows."),
    "length": (
        "Error against length",
        "On rows that the fits never saw. For a shorter formula, fit with that --max-weights.",
    ),
    "network": (
        "The network",
        "Blue weights are positive and orange ones negative; wider is larger. "
        "Grey links are the factors of a product.",
    ),
    "importance": ("Input importance", "How much worse the model fits with one input shuffled."),
    "response": (
        "Response curves",
        "The mean prediction as one input moves, the rest as measured.",
    ),
    "surfaces": ("Response surfaces", "The same for pairs. A corner may hold no measurements."),
}


class Picture(NamedTuple):
    name: str
    title: str
    caption: str
    png: bytes
    wide: bool


def draw_figures(model: Model, X: Any, y: Any, validation: Validation) -> list[Picture]:
    pictures = []
    for name, display in _displays(model, X, y, validation):
        title, caption = _CAPTIONS[name]
        if len(model.networks) > 1 and name in ("size", "network"):
            caption += " This is the ensemble's first member."
        pictures.append(Picture(name, title, caption, to_png(display.figure_), display.size[0] > 7))
    return pictures


def _displays(
    model: Model, X: Any, y: Any, validation: Validation
) -> Iterator[tuple[str, Display]]:
    def draw(kind: Any, *arguments: Any) -> Any:
        return kind.from_estimator(*arguments, ax=blank_axes(kind.size))

    actual, outputs = np.asarray(y)[validation.rows], validation.predictions["evonet"]
    held_out = actual, outputs, model.target_names, model.classes
    errors = "confusion" if model.classes else "residuals"
    yield "predictions", plotting.PredictionDisplay(*held_out).plot(blank_axes())
    yield errors, plotting.ResidualDisplay(*held_out).plot(blank_axes())
    yield "convergence", draw(plotting.ConvergenceDisplay, model.estimator)
    if model.estimator.members[0].topology_ == "graph":
        yield "length", plotting.LengthDisplay(validation.scores_by_length).plot(blank_axes())
    else:
        yield "size", draw(plotting.ParetoDisplay, model.estimator)
    yield "network", draw(plotting.NetworkDisplay, model)
    yield "importance", (importance := draw(plotting.ImportanceDisplay, model, X, y))
    top = importance.importances.query("mean != 0").index[:_MOST_IMPORTANT].tolist()
    if top:
        yield "response", draw(plotting.ResponseDisplay, model, X, top)
    if len(top) > 1:
        yield "surfaces", draw(plotting.SurfaceDisplay, model, X, top)
