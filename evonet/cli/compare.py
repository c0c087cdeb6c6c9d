"""evonet compare"""

from typing import Annotated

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
    """Does evolution help? Compare the methods on a table.

    Each method and baseline gets the budget that the default took, over several seeds.
    """
    from evonet.analysis import comparison
    from evonet.analysis.validation import Experiment
    from evonet.files import write_files
    from evonet.plotting import ComparisonDisplay
    from evonet.plotting.display import blank_axes, to_png
    from evonet.tables.writing import to_csv

    data = load_dataset(
        table, target, task,
        {"sheet": sheet, "encoding": encoding, "header_row": header_row, "decimal": decimal},
        categories=category, ignore=ignore, keep=keep, group=group, time=time,
    )  # fmt: skip
    folder = output_folder(out, f"{table.stem}-compare")
    announce_compilation()
    n_rows = min(len(data.y), comparison.MOST_ROWS)
    note(f"Running {len(comparison.METHODS) + 2} methods with {seeds} seeds, on {n_rows} rows.")
    with cluster(scheduler, jobs) as n_jobs:
        experiment = Experiment(data.X, data.y.to_numpy(), data.task, data.design)
        result = comparison.compare_on(experiment, seeds, budget, None, n_jobs, seed)
    display = ComparisonDisplay(result).plot(blank_axes(ComparisonDisplay.size))
    files = {
        folder / "comparison.png": to_png(display.figure_),
        folder / "comparison.csv": to_csv(result.runs).encode(),
    }
    spare_inputs(files, table)
    write_files(files)
    summary = {
        name: row.unstack(sort=False).to_dict("index") for name, row in result.table.iterrows()
    }
    if as_json:
        emit_json(summary)
        return
    say(result.question)
    say(f"Held-out scores at equal {budget}, mean ± standard deviation of {seeds} seeds:")
    rows = [
        [name, *("{mean:.4g} ± {std:.2g}".format(**s) for s in row.values())]
        for name, row in summary.items()
    ]
    say_table(["", *next(iter(summary.values()))], rows)
    say(f"Wrote {' and '.join(map(str, files))}.")
