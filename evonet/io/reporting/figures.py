"""The report's figures."""

from collections.abc import Iterator
from typing import NamedTuple

import pandas as pd

from evonet import plotting
from evonet.inspection.baselines import OURS
from evonet.inspection.effects import importances
from evonet.inspection.validation import Validation
from evonet.model import Model
from evonet.plotting import ResponseDisplay, SurfaceDisplay
from evonet.plotting.display import Display, to_png

MOST_TARGETS = 12  # that get figures
_LEAST_IMPORTANCE = 0.002  # of the most important input's
_UNSEEN = "On rows that the fit never saw."
_CAPTIONS = {
    "predictions": ("Predicted against actual", _UNSEEN),
    "residuals": ("Residuals", _UNSEEN),
    "confusion": ("Confusion matrix", _UNSEEN),
    "convergence": ("Convergence", "Fitness trades the training loss against the network's size."),
    "size": ("Loss against size", "On the training rows."),
    "length": ("Error against length", "On rows that the fits never saw."),
    "network": (
        "The network",
        "Blue weights are positive and orange ones negative; wider is larger. "
        "Grey links are the factors of a product.",
    ),
    "importance": ("Input importance", "How much worse the model fits with one input shuffled."),
    "response": (
        "Response curves",
        "What a change in one input does, among the rows that have such a value. The marks below "
        "are the rows, and a curve is dotted where there are none. Where the thin lines part, its "
        "shape is unsure.",
    ),
    "surfaces": (
        "Response surfaces",
        "The mean prediction for pairs of inputs. The dots are the rows, and a map is blank where "
        "there are none. It is hatched where fits on parts of the table disagree.",
    ),
    "fit": ("Fitted against actual", "Every run was in the fit."),
    "run_order": ("Residuals by run order", "A trend or a jump means that something drifted."),
    "contours": (
        "Contours",
        "For pairs of inputs, with the others at their middle. The dots are the runs.",
    ),
    "interactions": (
        "Interactions",
        "The other inputs are at their middle. Where the lines are not parallel, the effect of one "
        "input depends on the other.",
    ),
    "forecast": ("The forecast", "Nine future values in ten should fall inside the paler band."),
    "backtest": ("The backtest", "From origins in the past, with fits that saw only earlier rows."),
}


class Picture(NamedTuple):
    name: str
    title: str
    caption: str
    png: bytes
    wide: bool
    target: int | None  # None for a picture of the whole model


def draw(kind: str, display: Display, target: int | None = None, remark: str = "") -> Picture:
    title, caption = _CAPTIONS[kind]
    png = to_png(display.offscreen())
    return Picture(kind, title, caption + remark, png, display.size[0] > 7, target)


def draw_figures(model: Model, validation: Validation) -> list[Picture]:
    """With several targets, each has its own figures, and their names end in its number."""
    experiment, first = validation.experiment, model.estimator.members[0]
    tables = importances(model, model.features(experiment.X), experiment.y)
    pictures = [
        draw(kind, display, k)._replace(name=f"{kind}_{k + 1}" if len(tables) > 1 else kind)
        for k, table in enumerate(tables[:MOST_TARGETS])
        for kind, display in _of_target(model, validation, k, table)
    ]
    member = " This is the ensemble's first member." * (len(model.networks) > 1)
    pictures.append(draw("network", plotting.NetworkDisplay(model), remark=member))
    pictures.append(draw("convergence", plotting.ConvergenceDisplay.of(model.estimator)))
    if first.topology_ == "layers":
        remark = f" {_size_found(model)}{member}"
        pictures.append(draw("size", plotting.ParetoDisplay(first), remark=remark))
    return pictures


def _of_target(
    model: Model, validation: Validation, target: int, importance: pd.DataFrame
) -> Iterator[tuple[str, Display]]:
    name, runs, few = model.target_names[target], validation.runs, validation.few_runs
    if few:
        yield "fit", plotting.PredictionDisplay(few.targets[:, target], few.fitted(target), [name])
    else:
        outputs = validation.outputs[OURS][:, slice(None) if model.classes else target]
        held_out = validation.actual[:, target], outputs, [name], model.classes
        yield "predictions", plotting.PredictionDisplay(*held_out)
        yield "confusion" if model.classes else "residuals", plotting.ResidualDisplay(*held_out)
    if runs:
        residuals = runs.targets[:, target] - runs.fitted(target)
        yield "run_order", plotting.RunOrderDisplay(residuals, runs.order)
    yield "importance", plotting.ImportanceDisplay({name: importance}, bool(model.classes))
    if model.estimator.members[0].topology_ == "graph" and not few:
        yield "length", plotting.LengthDisplay(validation.scores_by_length(target))
    rises, refits = importance["mean"], [] if few else validation.refits
    inputs = rises.index[rises > max(_LEAST_IMPORTANCE * rises.max(), 0)].tolist()
    X, output = validation.experiment.X, None if model.classes else name
    if inputs:
        shown = inputs[: ResponseDisplay.most_inputs]
        yield "response", ResponseDisplay(model, X, shown, output, refits)
    if len(shown := inputs[: SurfaceDisplay.most_inputs]) > 1:
        yield "contours" if runs else "surfaces", SurfaceDisplay(model, X, shown, output, refits)
        if runs:
            yield "interactions", plotting.InteractionDisplay(model, X, shown, output, ())


def _size_found(model: Model) -> str:
    member = model.estimator.members[0]
    tried, chosen = member.predictor_.fits[0].log.least_losses, member.hidden_size_
    if len(tried) == 1:
        return f"Only networks of {chosen} hidden units were tried."
    if chosen == max(tried):
        return (
            f"The largest size that was tried won, {chosen}; a larger --hidden-size may do better."
        )
    return f"The search chose {chosen} hidden units, and tried up to {max(tried)}."
