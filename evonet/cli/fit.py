"""evonet fit"""

import warnings
from contextlib import suppress
from typing import TYPE_CHECKING, Annotated, Any

from evonet.cli import options
from evonet.cli.options import flag, option
from evonet.cli.terminal import CLEAN_UPS, emit_json, note, say, say_table
from evonet.cli.workspace import announce_compilation, cluster, load_dataset, output_folder
from evonet.files import write_files

if TYPE_CHECKING:
    from evonet.inspection.validation import Validation
    from evonet.io.reporting.verdict import Verdict
    from evonet.model import Model

_MOST_FORMULA_LINES, _MOST_NAMED = 24, 12


def fit(
    table: options.Table,
    target: options.Targets = None,
    task: options.Task = None,
    out: options.Folder = None,
    seed: options.Seed = 0,
    sheet: options.SheetName = None,
    ignore: options.Ignore = None,
    category: options.Categories = None,
    keep: options.Keep = None,
    group: options.Group = None,
    time: options.Time = None,
    encoding: options.Encoding = None,
    header_row: options.HeaderRow = None,
    decimal: options.Decimal = None,
    algorithm: Annotated[
        str, option("The search, such as ga, es, aco, cma or pso; or none.", "NAME")
    ] = "ga",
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
    ensemble: Annotated[int, option("Combine this many networks; 8 is more accurate.", "N")] = 1,
    warp: Annotated[bool, flag("Let a graph use logarithms and steps of the inputs.")] = True,
    noise: Annotated[
        str,
        option("Whether it has one size, or is a share of the target.", "auto|absolute|relative"),
    ] = "auto",
    robust: Annotated[bool, flag("Give no say to targets that are gross errors.")] = False,
    with_rows: options.WithRows = False,
    jobs: options.Jobs = None,
    scheduler: options.Scheduler = None,
    as_json: options.Json = False,
) -> None:
    """Fit a table; write model.json, report.html and figures.

    The scores are from rows that the fit never saw. The saved model is then fitted on all rows.
    """
    from sklearn.pipeline import Pipeline

    from evonet.core.threads import using_threads
    from evonet.estimators import ESTIMATORS, NoSkillWarning
    from evonet.inspection.validation import validate
    from evonet.io.reporting.page import earlier_figures, model_notes, report_files
    from evonet.io.reporting.verdict import verdicts
    from evonet.io.storage import to_bytes
    from evonet.model import Model
    from evonet.tables import TableEncoder, read_sheet

    source = read_sheet(table, sheet, encoding, header_row=header_row, decimal=decimal)
    data = load_dataset(
        source, targets=target, task=task,
        categories=category, ignore=ignore, keep=keep, group=group, time=time,
    )  # fmt: skip
    folder = output_folder(out, table.stem)
    estimator = ESTIMATORS[data.task](
        algorithm=_value(algorithm), refiner=_value(refiner), hybrid=hybrid,
        topology=topology, max_weights=max_weights, n_layers=layers,
        hidden_size=_value(hidden_size), activation=activation, alpha=_value(alpha),
        population_size=_value(population_size), n_generations=_value(generations),
        n_iter_no_change="auto" if generations == "auto" else None, max_time=max_time,
        n_ensemble=ensemble, warp="auto" if warp else None, random_state=seed,
        verbose=ensemble == 1, calibration="forward" if data.design.forward else "auto",
    )  # fmt: skip
    if data.task == "regression":
        estimator.set_params(noise=noise, robust=robust)
    elif noise != "auto":
        raise ValueError("--noise is for regression, and this target holds classes; see --task.")
    if ensemble > 1 and not with_rows:
        estimator.set_params(blend="networks")
        note(
            "This ensemble gets no radial layer, because that layer would put the training rows "
            "into model.json. To allow that, for a more accurate model, pass --with-rows."
        )
    pipeline = Pipeline([("encoder", TableEncoder()), ("network", estimator)])
    announce_compilation()
    CLEAN_UPS.enter_context(using_threads(None))  # threaded BLAS would only slow the report
    with cluster(scheduler, jobs) as n_jobs:
        estimator.set_params(n_jobs=n_jobs)
        with warnings.catch_warnings(action="ignore", category=NoSkillWarning):  # see the verdict
            model = Model.of(pipeline.fit(data.X, data.y, network__groups=data.design.groups))
        estimator.set_params(n_jobs=None, verbose=0)
        if estimator.interrupted:  # under its own name, so that an earlier model stays
            write_files({folder / "interrupted-model.json": to_bytes(pipeline, with_rows)})
            note(f"Wrote {folder / 'interrupted-model.json'}, without scores or a report.")
            raise KeyboardInterrupt
        note("Scoring on held-out rows, and drawing the report.")
        validation = validate(model, data.X, data.y, data.design, n_jobs)

    paths = {"model": folder / "model.json", "report": folder / "report.html"}
    files = report_files(model, validation, data.X.index, data.notes, paths["report"])
    judged = verdicts(model, validation, data.row_names)
    files[paths["model"]] = to_bytes(pipeline, with_rows)
    write_files(files, replacing=earlier_figures(paths["report"]), sparing=[table])
    note(*model_notes(model, data.row_names))
    judged.sort(key=lambda verdict: not verdict.failed)
    if as_json:
        note(*(verdict.headline for verdict in judged if verdict.failed))
        emit_json(_summary(model, validation, judged) | {k: str(path) for k, path in paths.items()})
        return
    _show(model, validation, judged)
    say(f"Wrote {paths['model']}, {paths['report']} and {len(files) - 2} figures.")


def _show(model: Model, validation: Validation, verdicts: list[Verdict]) -> None:
    from evonet.inspection.anova import effects
    from evonet.io.reporting.facts import describe_network
    from evonet.io.reporting.few_runs import BASIS
    from evonet.tables.columns import listed

    for verdict in verdicts:
        say("\n".join([verdict.headline, *verdict.findings, f"Next: {verdict.advice[0]}", ""]))
    say(f"The inputs are {listed(model.input_names, _MOST_NAMED)}.")
    runs, seed = validation.runs, model.estimator.random_state
    say(BASIS if validation.few_runs else validation.experiment.design.question)
    for target, name in enumerate(model.target_names):
        if runs:
            say(f"The fit of {name} to all the runs:")
            say_table(runs.fits(target))
            table, notes = effects(runs, target)
            if len(clear := table[table["p"] < 0.05]):
                say(
                    "\n".join(
                        ["", *notes, "The effects that stand out, from low to high (p < 0.05):"]
                    )
                )
                say_table(clear)
        if not validation.few_runs:
            say(f"Held-out scores for {name} ({validation.method}, seed {seed}):")
            say_table(validation.scores(target))
    say(f"\nThe network is {describe_network(model)}.")
    if (formula := model.text()).count("\n") <= _MOST_FORMULA_LINES:
        say(formula)
    else:
        say("The report shows its formula, and what a shorter one would cost (--max-weights).")


def _summary(model: Model, validation: Validation, verdicts: list[Verdict]) -> dict[str, Any]:
    """With several targets, each model's scores, and the coverage, go by the target's name."""
    from evonet.inspection.anova import effects

    def by_target(values: list[Any]) -> Any:
        return dict(zip(model.target_names, values, strict=True)) if len(values) > 1 else values[0]

    targets = range(len(model.target_names))
    scores = [validation.scores(target).to_dict("index") for target in targets]
    planned = (runs := validation.runs) and {
        "pure_error": by_target([runs.pure_error(k).deviation for k in targets]),
        "fits": by_target([runs.fits(k).to_dict("index") for k in targets]),
        "effects": by_target([effects(runs, k).table.to_dict("index") for k in targets]),
    }
    return {
        "task": model.estimator.task, "targets": model.target_names, "inputs": model.input_names,
        "rows": len(validation.experiment.y), "seed": model.estimator.random_state,
        "hidden_sizes": [network.structure.n_hidden for network in model.networks],
        "n_weights": model.estimator.n_weights_, "formula": model.text(),
        "verdict": [" ".join([verdict.headline, *verdict.findings]) for verdict in verdicts],
        "failed": [verdict.target for verdict in verdicts if verdict.failed],
        "validation": validation.method, "question": validation.experiment.design.question,
        "scores": {name: by_target([table[name] for table in scores]) for name in scores[0]},
        "coverage_90": None if model.classes else by_target([*map(validation.coverage, targets)]),
        "planned": planned,
    }  # fmt: skip


def _value(text: str) -> Any:
    """What an option's text stands for. The estimator then checks it."""
    if ":" in text:
        return tuple(map(_value, text.split(":")))
    for kind in int, float:
        with suppress(ValueError):
            return kind(text)
    return None if text.lower() == "none" else text
