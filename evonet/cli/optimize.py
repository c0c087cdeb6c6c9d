"""evonet optimize"""

from collections.abc import Sequence
from typing import Annotated, Any

from evonet.cli import options
from evonet.cli.options import option
from evonet.cli.terminal import emit_json, note, say, say_table


def optimize(
    model: options.ModelFile,
    goal: Annotated[str, option("What the prediction should be.", "max|min|VALUE")],
    fix: Annotated[
        list[str] | None, option("Hold an input at a value; may be repeated.", "NAME=V")
    ] = None,
    bound: Annotated[
        list[str] | None,
        option(
            "An input's range, or a category's choices as A:B:C. Default: as in training.",
            "NAME=LO:HI",
        ),
    ] = None,
    integer: Annotated[
        list[str] | None,
        option(
            "An input that takes whole numbers, or `none`. Default: those that did in training.",
            "NAME",
        ),
    ] = None,
    output: Annotated[
        str | None, option("The target or class, where there are several.", "NAME")
    ] = None,
    seed: options.Seed = 0,
    as_json: options.Json = False,
) -> None:
    """Find the inputs that give the best prediction."""
    from evonet.analysis.optimisation import optimize_inputs
    from evonet.model import Model
    from evonet.storage import load
    from evonet.tables.columns import listed
    from evonet.uncertainty.tails import Z_SCORE

    view = Model.of(load(model))
    names = view.input_names
    bounds = {name: text.split(":") for name, text in _assignments("--bound", bound, names).items()}
    best = optimize_inputs(
        view, _goal(goal), bounds, _assignments("--fix", fix, names),
        integers=[] if integer == ["none"] else integer or None, output=output, random_state=seed,
    )  # fmt: skip
    if best.outside:
        note(f"Outside the training range, so this is an extrapolation: {listed(best.outside)}.")
    interval = (
        None
        if best.std is None
        else [best.prediction + sign * Z_SCORE * best.std for sign in (-1, 1)]
    )
    if goal not in ("max", "min") and abs(best.prediction - float(goal)) > (best.std or 0.01):
        note(f"No allowed inputs reach {goal}; these come nearest.")
    if as_json:
        emit_json(
            {
                "x": best.x.to_dict(),
                "prediction": best.prediction,
                "std": best.std,
                "interval_90": interval,
            }
        )
        return
    say_table(
        ["input", "value"],
        [(k, v if isinstance(v, str) else f"{v:.7g}") for k, v in best.x.items()],
    )
    within = f" (90% interval {interval[0]:.6g} to {interval[1]:.6g})" if interval else ""
    say(f"Predicted {view.output_names[view.output_index(output)]}: {best.prediction:.6g}{within}")


def _goal(text: str) -> Any:
    try:
        return float(text)
    except ValueError:
        return text


def _assignments(flag: str, texts: list[str] | None, names: Sequence[str]) -> dict[str, str]:
    values = {}
    for text in texts or []:
        # A name may itself hold "=", so the model's own names are tried first.
        starts = [name for name in names if text.startswith(f"{name}=")]
        name = max(starts, key=len, default=text.partition("=")[0])
        if name == text:
            raise ValueError(f"{flag} must have the form NAME=...; got {text!r}.")
        values[name] = text[len(name) + 1 :]
    return values
