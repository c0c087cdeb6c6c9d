"""evonet compare"""

from typing import Annotated

from evonet.cli import options
from evonet.cli.options import Texts, option
from evonet.cli.terminal import emit_json, note, say, say_table
from evonet.cli.workspace import announce_compilation, cluster, load_dataset, output_folder
from evonet.files import write_files


def compare(
    table: options.Table,
    target: options.Targets = None,
    task: options.Task = None,
    out: options.Folder = None,
    seed: options.Seed = 0,
    seeds: Annotated[int, option("How many seeds, each with its own held-out rows.", "N")] = 5,
    budget: Annotated[
        str, option("What is made equal; only work is repeatable.", "work|time")
    ] = "work",
    method: Annotated[
        Texts,
        option(
            "Such as GA-BP, PSO-BP, DE, CMA-LM:memetic or forest; may be repeated.",
            "NAME",
            "--method",
            "--methods",
        ),
    ] = None,
    formats: Annotated[
        Texts, option("Of the figures; may be repeated.", "png|pdf|svg", "--format")
    ] = None,
    sheet: options.SheetName = None,
    ignore: options.Ignore = None,
    category: options.Categories = None,
    keep: options.Keep = None,
    group: options.Group = None,
    time: options.Time = None,
    encoding: options.Encoding = None,
    header_row: options.HeaderRow = None,
    decimal: options.Decimal = None,
    jobs: options.Jobs = None,
    scheduler: options.Scheduler = None,
    as_json: options.Json = False,
) -> None:
    """Compare methods on a table, and test which differences are real.

    Each evolutionary method gets the budget that the default took. It writes the tables as CSV and
    LaTeX, a box plot, and the convergence curves.
    """
    from evonet.checks import check_choice
    from evonet.inspection.comparison.methods import DEFAULT, chosen_methods
    from evonet.inspection.comparison.running import MOST_ROWS, compare_on
    from evonet.inspection.validation import Experiment
    from evonet.plotting import BoxPlotDisplay, ComparisonDisplay
    from evonet.plotting.display import to_image
    from evonet.tables import read_sheet
    from evonet.tables.writing import csv_file

    for suffix in (suffixes := [text.lower() for text in formats or ["png"]]):
        check_choice("--format", suffix, ["png", "pdf", "svg"])
    source = read_sheet(table, sheet, encoding, header_row=header_row, decimal=decimal)
    data = load_dataset(
        source, targets=target, task=task,
        categories=category, ignore=ignore, keep=keep, group=group, time=time,
    )  # fmt: skip
    names = [name.strip() for text in method or [] for name in text.split(",")]
    chosen, folder = chosen_methods(names, data.task), output_folder(out, f"{table.stem}-compare")
    announce_compilation()
    n_rows = min(len(data.y), MOST_ROWS) if DEFAULT in chosen else len(data.y)
    note(f"Running {len(chosen)} methods with {seeds} seeds, on {n_rows} rows.")
    with cluster(scheduler, jobs) as n_jobs:
        experiment = Experiment(data.X, data.y.to_numpy(), data.task, data.design)
        result = compare_on(experiment, seeds, budget, names, n_jobs, seed)
    means = result.table.set_axis(result.table.columns.map(", ".join), axis=1).reset_index()
    tables = {"comparison": result.runs, "summary": means, "tests": result.tests}
    files = {folder / f"{name}.csv": csv_file(frame) for name, frame in tables.items()}
    files[folder / "tables.tex"] = result.to_latex().encode()
    displays = {"comparison": ComparisonDisplay(result), "boxes": BoxPlotDisplay(result)}
    for name, display in displays.items():
        figure = display.offscreen()
        files |= {folder / f"{name}.{suffix}": to_image(figure, suffix) for suffix in suffixes}
    write_files(files, sparing=[table])
    if as_json:
        note(result.verdict)
        emit_json(
            {k: row.unstack(sort=False).to_dict("index") for k, row in result.table.iterrows()}
        )
        return
    say(f"{result.question}\nMean ± standard deviation of {seeds} seeds:")
    say_table(result.summary)
    say(f"\n{result.verdict}\nWrote {', '.join(path.name for path in files)} in {folder}.")
