"""evonet forecast"""

import warnings
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from evonet.cli import options
from evonet.cli.options import flag, option
from evonet.cli.terminal import emit_json, note, say, say_table
from evonet.cli.workspace import announce_compilation, cluster, output_folder
from evonet.files import write_files

if TYPE_CHECKING:
    from evonet.forecasting import Forecaster

_SHOWN_STEPS = 24


def forecast(
    table: options.Table,
    horizon: Annotated[
        int | None,
        option("The steps to forecast. Default: the last rows that have no target.", "N", ge=1),
    ] = None,
    time: Annotated[str | None, option("The column of times. Default: detected.", "COLUMN")] = None,
    target: Annotated[
        str | None, option("The column to forecast. Default: the last.", "COLUMN")
    ] = None,
    out: options.Folder = None,
    season: Annotated[
        int | None, option("The steps in a season; 1 for none. Default: detected.", "N")
    ] = None,
    day_first: Annotated[
        bool | None, flag("How to read a date such as 01/02/2024.", "--day-first/--month-first")
    ] = None,
    model: Annotated[
        Path | None, option("A saved forecaster, to take the table's rows without a refit.", "FILE")
    ] = None,
    seed: options.Seed = 0,
    sheet: options.SheetName = None,
    ignore: options.Ignore = None,
    category: options.Categories = None,
    encoding: options.Encoding = None,
    header_row: options.HeaderRow = None,
    decimal: options.Decimal = None,
    jobs: options.Jobs = None,
    scheduler: options.Scheduler = None,
    as_json: options.Json = False,
) -> None:
    """Forecast a series; write forecast.csv, model.json and report.html.

    The other columns are drivers. Rows at the end with drivers and no target are the future.
    """
    from evonet.forecasting import Forecaster
    from evonet.forecasting.backtest import backtest
    from evonet.forecasting.reading import read_series
    from evonet.io.reporting import forecast as reporting
    from evonet.io.reporting.page import earlier_figures
    from evonet.io.storage import load, to_bytes
    from evonet.tables import read_sheet
    from evonet.tables.writing import csv_file

    forecaster = load(model) if model else Forecaster(season=season or "auto", random_state=seed)
    if not isinstance(forecaster, Forecaster):
        raise ValueError(f"{model} holds no forecaster; `evonet predict` takes such a model.")
    if model:
        target = target or forecaster.series_.name
        category = [
            item.name for item in getattr(forecaster.encoder_, "inputs_", []) if item.levels
        ]
    source = read_sheet(table, sheet, encoding, header_row=header_row, decimal=decimal)
    y, X, notes = read_series(source, time, target, day_first, category or (), ignore or ())
    if not (horizon := horizon or int((y.index > y.dropna().index.max()).sum())):
        raise ValueError("Say how many steps to forecast, with --horizon.")
    folder = output_folder(out, f"{table.stem}-forecast")
    announce_compilation()
    with warnings.catch_warnings(action="ignore", category=UserWarning):  # they are in its notes
        if model:
            y, X = _placed(y, X if forecaster.encoder_ else None, forecaster)
            forecaster.update(y, X)
        else:
            forecaster.fit(y, X)
    note(*(notes := [*notes, *forecaster.notes_, *_findings(forecaster, horizon)]))
    with cluster(scheduler, jobs) as n_jobs:
        tested = None if model else backtest(forecaster, horizon, n_jobs)

    future = reporting.forecast_table(forecaster, horizon, str(y.index.name or "time"))
    paths = {
        name.split(".")[0]: folder / name for name in ("forecast.csv", "model.json", "report.html")
    }
    files = reporting.forecast_files(forecaster, future, tested, paths["report"], notes)
    files |= {
        paths["forecast"]: csv_file(future.reset_index()),
        paths["model"]: to_bytes(forecaster),
    }
    write_files(files, replacing=earlier_figures(paths["report"]), sparing=[table, model or table])
    verdict = reporting.forecast_verdict(tested, forecaster.series_.name)
    if as_json:
        summary: dict[str, Any] = {
            "target": forecaster.series_.name, "season": forecaster.season_,
            "lags": forecaster.lags_, "verdict": verdict, "unbeaten": reporting.unbeaten(tested),
            "values": future.reset_index().to_dict("records"),
            "backtest": tested and tested.scores.to_dict("index"),
            "coverage_90": tested and tested.coverage,
        }  # fmt: skip
        emit_json(summary | {name: str(path) for name, path in paths.items()})
        return
    say("\n".join(verdict))
    if tested:
        say_table(tested.scores, "backtest")
    say()
    say_table(future.iloc[:_SHOWN_STEPS].rename(index=str), future.index.name, digits=6)
    say(f"Wrote {', '.join(map(str, paths.values()))} and {len(files) - len(paths)} figures.")


def _placed(y: Any, X: Any, forecaster: Forecaster) -> tuple[Any, Any]:
    """A table with no times follows the saved series, unless it begins with that whole series."""
    import numpy as np
    import pandas as pd

    saved = forecaster.series_.y
    repeats = np.array_equal(y.to_numpy(float)[: len(saved)], saved, equal_nan=True)
    if not isinstance(y.index, pd.RangeIndex):
        return y, X
    times = forecaster.calendar_.times(np.arange(len(y)) + (0 if repeats else len(saved)))
    return y.set_axis(times), X if X is None else X.set_axis(times)


def _findings(forecaster: Forecaster, horizon: int) -> list[str]:
    import numpy as np

    from evonet.tables.columns import listed

    (y, drivers, name, names), season = forecaster.series_, forecaster.season_
    first, last = forecaster.calendar_.times(np.array([0, len(y) - 1])).astype(str)
    found = f"a season of {season} steps" if season > 1 else "no season"
    findings = [f"The series {name!r} has {len(y)} steps, from {first} to {last}, and {found}."]
    given = (~np.isnan(drivers[len(y) : len(y) + horizon])).sum(axis=0)
    if names and forecaster.estimator_ is None:
        findings.append("The drivers are not used: the series does not show that they help.")
    elif unknown := [driver for driver, count in zip(names, given, strict=True) if count < horizon]:
        findings.append(
            f"Where the future of {listed(unknown, 5)} is not given, only the past is used."
        )
    return findings
