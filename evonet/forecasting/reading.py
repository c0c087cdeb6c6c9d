"""From a table in a file to a series, its times and its drivers."""

import re
from collections.abc import Collection

import numpy as np
import pandas as pd

from evonet.forecasting.calendar import Calendar
from evonet.tables.columns import Column, listed, named
from evonet.tables.encoder import is_numeric
from evonet.tables.reading import typed_columns
from evonet.tables.roles import COUNTERS, role_of
from evonet.tables.sheet import Sheet
from evonet.tables.targets import usual_target
from evonet.tables.times import date_readings, numbered_dates

_PARTS = {"quarter": "Q", "qtr": "Q", "month": "M", "月": "M", "月份": "M", "季度": "Q"}
_CLOCKS = ["time", "hour", "时间"]
_CLEARLY_FEWER = 3  # times the periods, for one order of day and month to settle it


def read_series(
    sheet: Sheet,
    time: Column | None = None,
    target: Column | None = None,
    day_first: bool | None = None,
    categories: Collection[Column] = (),
    ignore: Collection[Column] = (),
) -> tuple[pd.Series, pd.DataFrame | None, list[str]]:
    """The series, with its times as the index; any drivers; and notes."""
    table, name = typed_columns(sheet, categories, ignore, ()), target and sheet.find(target)
    try:
        times, used, notes = _times(sheet, table, time and sheet.find(time), day_first, name)
        rest = table.drop(columns=used, errors="ignore")
        if not name:
            name, more = usual_target(rest.select_dtypes("number"))
            notes += more
        if name not in rest or not is_numeric(rest[name]):
            raise ValueError(f"The target {name!r} must hold numbers, and be no time.")
    except ValueError as error:
        raise ValueError(f"{sheet.path}: {error}") from error
    rest, kept = rest.set_axis(times), {*map(sheet.find, categories)}
    idle = [
        other
        for other in rest.columns.difference([name, *kept], sort=False)
        if role_of(rest[other], other == table.columns[0]) not in ("input", "elapsed time")
    ]
    notes += [f"Left out {listed(idle)}: labels and dates are no drivers."] * bool(idle)
    X = rest.drop(columns=[name, *idle])
    return rest[name], X if X.shape[1] else None, sheet.notes + notes


def _times(
    sheet: Sheet, table: pd.DataFrame, name: object, day_first: bool | None, target: object
) -> tuple[pd.Index, list[str], list[str]]:
    """The times, the columns that they come from, and notes."""
    others = [other for other in table if other != target][: None if target else -1]
    roles = {other: role_of(table[other], other == table.columns[0]) for other in table}
    timed = [o for role in ("date", "elapsed time") for o in table if roles[o] == role]
    counters = [o for o in others if roles[o] in COUNTERS and is_numeric(table[o])]
    timed += [o for o in others if named([o], "year") or o in counters]
    timed += [o for o in others[:1] if is_numeric(table[o]) and np.ptp(np.diff(table[o])) < 1e-6]
    if not (name := name or next((o for o in timed if o != target), None)):
        note = "Found no column of times (see --time), so the rows are taken to be in order."
        return pd.RangeIndex(1, len(table) + 1), [], [note]
    column, used = table[name], [str(name)]
    if column.isna().any():
        raise ValueError(f"row {column.isna().idxmax()} has no time in {name!r}.")
    if not column.is_unique:  # a year beside its months, or a date beside its hours
        column, used = _with_finer_part(column, sheet, others)
    if is_numeric(column):
        dates = numbered_dates(column) if roles[used[0]] == "date" else None
        return pd.Index(column if dates is None else dates, name=used[0]), used, []
    return _dates(column, day_first).rename(used[0]), used, []


def _with_finer_part(
    column: pd.Series, sheet: Sheet, others: list[str]
) -> tuple[pd.Series, list[str]]:
    name, texts = str(column.name), sheet.labels(str(column.name))
    for title in _PARTS if is_numeric(column) else _CLOCKS:
        if (part := named(others, title)) and part != name:
            finer = sheet.labels(part).fillna("")
            if title in _PARTS:
                mark = finer.str.isdecimal().map({True: _PARTS[title], False: " "})
                return (texts + mark + finer).rename(name), [name, part]
            clock = finer.where(finer.str.contains(":"), finer + ":00")
            return (texts.str.removesuffix(" 00:00:00") + " " + clock).rename(name), [name, part]
    return column, [name]


def _dates(column: pd.Series, day_first: bool | None) -> pd.Index:
    readings = date_readings(column)
    if not readings or readings[0].isna().any():
        row = readings[0].isna().idxmax() if readings else column.index[0]
        raise ValueError(f"row {row} holds {column[row]!r} in {column.name!r}, which is no date.")
    times = [pd.DatetimeIndex(reading) for reading in readings]
    if len(times) > 1 and day_first is None:
        lengths = [_n_periods(reading) for reading in times]
        if not max(lengths) > _CLEARLY_FEWER * min(lengths):
            example = column[(times[0] != times[1])].iloc[0]
            raise ValueError(
                f"{example!r} in {column.name!r} could begin with the day or with the month. Say "
                "which, with --day-first or --month-first."
            )
        day_first = lengths[0] < lengths[1]
    chosen, text = times[0 if day_first else -1], str(column.iloc[0]).casefold()
    if re.search(r"q\d|\d季|第", text):
        return chosen.to_period("Q")
    numbers = re.findall(r"\d+|[a-z]{3,}", text)
    return chosen.to_period("M") if len(numbers) == 2 and "w" not in text else chosen


def _n_periods(times: pd.Index) -> float:
    try:
        return float(Calendar.of(times).places(times).max() + 1)
    except ValueError:
        return np.inf
