"""evonet fit"""

from typing import Annotated, Any

from typer import Option

from evonet.cli import options
from evonet.cli.options import option
from evonet.cli.terminal import emit_json, note, say, say_table
from evonet.cli.workspace import (
    announce_compilation,
    cluster,
    load_dataset,
    output_folder,
    spare_inputs,
)

_MOST_FORMULA_LINES = 24


def fit(
    table: options.Table,
    target: options.Targets = None,
    task: options.Task = None,
    out: options.Folder = None,
    seed: options.Seed = 0,
    sheet: options.SheetName = None,
    ignore: options.Ignore = None,
    category: options.Categories = None,
    encoding: options.Encoding = None,
    header_row: options.HeaderRow = None,
    decimal: options.Decimal = None,
    algorithm: Annotated[str, option("The search.", "ga|es|aco|none")] = "ga",
    refiner: Annotated[str, option("The gradient method.", "lm|backprop|lbfgs|none")] = "lm",
    hybrid: Annotated[
        str, option("How they take turns.", "memetic|sequential|split|fusion")
    ] = "memetic",
    topology: Annotated[
        str, option("Any graph, or dense layers as in the classic methods.", "auto|graph|layers")
    ] = "auto",
    max_weights: Annotated[
        int | None, option("The most coefficients that the formula may have.", "N")
    ] = None,
    hidden_size: Annotated[
        str, option("Hidden units, or the range to search.", "auto|N|LO:HI")
    ] = "auto",
    layers: Annotated[int, option("Hidden layers, for dense layers.", "N")] = 1,
    activation: Annotated[
        str, option("Allow only this kind of hidden unit, such as tanh or relu.", "auto|KIND")
    ] = "auto",
    alpha: Annotated[str, option("The weight penalty.", "auto|NUMBER")] = "auto",
    population_size: Annotated[str, option("Networks in a generation.", "auto|N")] = "auto",
    generations: Annotated[str, option("Run exactly this many generations.", "auto|N")] = "auto",
    max_time: Annotated[float | None, option("The time limit of each fit.", "SECONDS")] = None,
    ensemble: Annotated[int, option("Average this many networks; 8 is more accurate.", "N")] = 1,
    warp: Annotated[
        bool, Option(help="Let a graph use logarithms and steps of the inputs.")
    ] = True,
    robust: Annotated[bool, Option(help="Leave out targets that are gross errors.")] = False,
    jobs: options.Jobs = None,
    scheduler: options.Scheduler = None,
    as_json: options.Json = False,
) -> None:
    """Fit a table; write model.json, report.html and figures.

    The scores are from rows that the fit never saw. The saved model is then fitted on all rows.
    """
    from sklearn.pipeline import Pipeline

    from evonet.analysis.validation import validate
    from evonet.estimators import ESTIMATORS
    from evonet.exporting.text import to_text
    from evonet.files import write_files
    from evonet.model import Model
    from evonet.reporting.facts import describe_network
    from evonet.reporting.page import model_notes, report_files
    from evonet.storage import to_bytes
    from evonet.tables import TableEncoder

    data = load_dataset(
        table, target, task, sheet=sheet, encoding=encoding, header_row=header_row,
        decimal=decimal, categories=category or (), ignore=ignore or (),
    )  # fmt: skip
    folder = output_folder(out, table.stem)
    estimator = ESTIMATORS[data.task](
        algorithm=_value(algorithm), refiner=_value(refiner), hybrid=hybrid,
        topology=topology, max_weights=max_weights, n_layers=layers,
        hidden_size=_value(hidden_size), activation=activation, alpha=_value(alpha),
        population_size=_value(population_size), n_generations=_value(generations),
        n_iter_no_change="auto" if generations == "auto" else None, max_time=max_time,
        n_ensemble=ensemble, warp="auto" if warp else None, random_state=seed,
        verbose=ensemble == 1,
        **({"robust": robust} if data.task == "regression" else {}),
    )  # fmt: skip
    pipeline = Pipeline([("encoder", TableEncoder()), ("network", estimator)])
    announce_compilation()
    with cluster(scheduler, jobs) as n_jobs:
        estimator.set_params(n_jobs=n_jobs)
        model = Model.of(pipeline.fit(data.X, data.y))
        estimator.set_params(n_jobs=None, verbose=0)
        if estimator._interrupted():  # under its own name, so that an earlier model stays
            write_files({folder / "interrupted-model.json": to_bytes(pipeline)})
            note(f"Wrote {folder / 'interrupted-model.json'}, without scores or a report.")
            raise KeyboardInterrupt
        note("Scoring on held-out rows, and drawing the report.")
        validation = validate(estimator, data.X, data.y, n_jobs)

    paths = {"model": folder / "model.json", "report": folder / "report.html"}
    files = report_files(model, data.X, data.y, validation, paths["report"], data.notes)
    files[paths["model"]] = to_bytes(pipeline)
    spare_inputs(files, table)
    write_files(files)
    note(*model_notes(model, data.X))
    formula = to_text(model)
    if as_json:
        emit_json(
            {
                "task": data.task, "targets": model.target_names, "inputs": model.input_names,
                "rows": len(data.y), "seed": seed,
                "hidden_sizes": [n.structure.n_hidden for n in model.networks],
                "n_weights": estimator.n_weights_, "formula": formula,
                "validation": validation.method, "scores": validation.scores.to_dict("index"),
                **{name: str(path) for name, path in paths.items()},
            }
        )  # fmt: skip
        return
    say(f"Held-out scores ({validation.method}, seed {seed}):")
    say_table(["", *validation.scores.columns], validation.scores.itertuples())
    say(f"Network: {describe_network(model)}.")
    if formula.count("\n") <= _MOST_FORMULA_LINES:
        say(f"\n{formula}")
    else:
        say("The report shows its formula, and what a shorter one would cost (--max-weights).")
    say(f"Wrote {paths['model']}, {paths['report']} and {len(files) - 2} figures.")


def _value(text: str) -> Any:
    """What an option's text stands for. The estimator then checks it."""
    if ":" in text:
        return tuple(map(_value, text.split(":")))
    for kind in int, float:
        try:
            return kind(text)
        except ValueError:
            pass
    return None if text.lower() == "none" else text
