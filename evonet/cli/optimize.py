"""evonet optimize"""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from evonet.cli import options
from evonet.cli.options import Texts, flag, option
from evonet.cli.terminal import emit_json, note, say, say_table
from evonet.cli.workspace import output_folder
from evonet.files import write_files

if TYPE_CHECKING:
    from evonet.design import Optimum

_SHOWN_TRADE_OFFS = 8


def optimize(
    model: options.ModelFile,
    goal: Annotated[
        list[str],
        option("What is wanted. Repeat it, with --output, to trade off.", "max|min|VALUE"),
    ],
    output: Annotated[
        Texts, option("What each goal is for: a target, a class, an input or a formula.", "NAME")
    ] = None,
    require: Annotated[
        Texts, option("A condition, such as 'water <= 0.5 * cement'; may be repeated.", "RULE")
    ] = None,
    fix: Annotated[Texts, option("Hold an input at a value; may be repeated.", "NAME=V")] = None,
    bound: Annotated[
        Texts,
        option(
            "An input's range, or a category's choices as A:B:C. Default: as in training.",
            "NAME=LO:HI",
        ),
    ] = None,
    integer: Annotated[
        Texts,
        option(
            "An input that takes whole numbers, or `none`. Default: those that always did, "
            "unless they had three to five levels.",
            "NAME",
        ),
    ] = None,
    step: Annotated[
        Texts, option("The step in which an input is set; may be repeated.", "NAME=SIZE")
    ] = None,
    anywhere: Annotated[
        bool, flag("Allow settings that are unlike every training row.", "--anywhere")
    ] = False,
    out: Annotated[
        Path | None, option("The folder for a trade-off's files. Default: a new one, here.", "DIR")
    ] = None,
    seed: options.Seed = 0,
    as_json: options.Json = False,
) -> None:
    """Find the best settings that are like the training rows.

    With several goals, it writes their trade-offs as front.csv and front.png.
    """
    from evonet.design import optimize_inputs
    from evonet.io.storage import load
    from evonet.model import Model

    view = Model.of(load(model))
    names = view.input_names
    keys: list[Any] = output or (view.target_names if len(goal) > 1 else [None])
    if len(set(keys)) != len(goal) or len(keys) != len(goal):
        raise ValueError(f"Each --goal needs its own --output; got {len(goal)} goals for {keys}.")
    bounds = {name: text.split(":") for name, text in _assignments("--bound", bound, names).items()}
    sizes = _assignments("--step", step, names)
    folder = output_folder(out, "front") if len(goal) > 1 else None
    best = optimize_inputs(
        view, dict(zip(keys, map(_number_or_text, goal), strict=True)), bounds,
        _assignments("--fix", fix, names), integers=[] if integer == ["none"] else integer or None,
        steps={name: _number_or_text(size) for name, size in sizes.items()},
        require=require or (), anywhere=anywhere, random_state=seed,
    )  # fmt: skip
    note(*_cautions(best))
    if not len(best.nearest):
        note("To see the nearest real rows too, fit the model with --with-rows.")
    paths = _write_front(best, folder, model) if folder else {}
    if as_json:
        emit_json(_summary(best) | paths)
    else:
        _show(best, paths)


def _cautions(best: Optimum) -> list[str]:
    from evonet.tables.columns import listed

    cautions, (aim, *others) = [], best.goals.values()
    if best.outside:
        cautions.append(
            f"Outside the training range, so this is an extrapolation: {listed(best.outside)}."
        )
    elif best.extrapolates:
        cautions.append(
            "These settings are unlike every training row, so this is an extrapolation."
        )
    if not (others or isinstance(aim, str)) and abs(best.prediction - aim) > (best.std or 0.01):
        cautions.append(f"No allowed inputs reach {aim:g}; these come nearest.")
    return cautions


def _write_front(best: Optimum, folder: Path, model: Path) -> dict[str, str]:
    from evonet.plotting import FrontDisplay
    from evonet.plotting.display import to_png
    from evonet.tables.writing import csv_file

    table, figure = folder / "front.csv", folder / "front.png"
    files = {table: csv_file(best.front), figure: to_png(FrontDisplay(best).offscreen())}
    write_files(files, sparing=[model])
    return {"front_csv": str(table), "front_png": str(figure)}


def _summary(best: Optimum) -> dict[str, Any]:
    first = best.outputs.reindex([next(iter(best.goals))]).iloc[0]
    tables = {"nearest": best.nearest, "alternatives": best.alternatives, "front": best.front}
    return {
        "x": best.x.to_dict(),
        "prediction": best.prediction,
        "std": best.std,
        "interval_90": None if best.std is None else [first.lower_90, first.upper_90],
        "outputs": best.outputs.to_dict("index"),
        "extrapolates": best.extrapolates,
        "windows": best.windows.to_dict("index"),
        "margin": best.margin,
        "whole": best.whole.to_dict("records"),
    } | {name: table.to_dict("records") for name, table in tables.items()}


def _show(best: Optimum, paths: dict[str, str]) -> None:
    def show(title: str, table: Any) -> None:
        if len(table):
            say(f"\n{title}")
            shown = table.loc[:, ~table.columns.str.match("(lower|upper)_90_")]
            say_table(shown.set_axis(range(1, len(table) + 1)).T)

    if paths:
        say("The most even compromise:")
    say_table(best.x.to_frame("value"), "input", digits=7)
    for name, (value, *bounds) in zip(best.outputs.index, best.outputs.to_numpy(), strict=True):
        within = " (90% interval {:.6g} to {:.6g})".format(*bounds) if bounds else ""
        say(f"Predicted {name}: {value:.6g}{within}")
    show("The best in whole numbers (for these alone, use --integer):", best.whole)
    if len(best.windows):
        first = next(iter(best.goals))
        say(f"\nHow far each input may stray alone, before {first} suffers by {best.margin:.2g}:")
        say_table(best.windows, "input")
    show("The nearest real rows, as measured:", best.nearest)
    show("Other settings that are nearly as good:", best.alternatives)
    if paths:
        step = -(-len(best.front) // _SHOWN_TRADE_OFFS)
        show(f"Some of the {len(best.front)} trade-offs:", best.front[::step])
        say(f"Wrote {' and '.join(paths.values())}.")


def _number_or_text(text: str) -> Any:
    try:
        return float(text)
    except ValueError:
        return text


def _assignments(flag: str, texts: Texts, names: Sequence[str]) -> dict[str, str]:
    values = {}
    for text in texts or []:
        # A name may itself hold "=", so the model's own names are tried first.
        starts = [name for name in names if text.startswith(f"{name}=")]
        name = max(starts, key=len, default=text.partition("=")[0])
        if name == text:
            raise ValueError(f"{flag} must have the form NAME=...; got {text!r}.")
        values[name] = text[len(name) + 1 :]
    return values
