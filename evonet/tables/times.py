"""Dates and times, as people write them."""

import re
from typing import Any

import numpy as np
import pandas as pd

from evonet.tables.values import labels

_MONTHS = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"]
_MONTH = rf"(?P<month>(?:{'|'.join(_MONTHS)})[a-z]{{0,6}})\.?"
_YEAR, _SHORT_YEAR = r"(?P<year>[12]\d{3})", r"(?P<year>[12]\d{3}|\d\d)"
_DAY = r"(?P<day>\d\d?)(?:st|nd|rd|th)?"
_CLOCK = r"\d\d?:\d\d(?::\d\d(?:[.,]\d+)?)?(?: ?[ap]m)?"
_THEN = rf"(?:(?:,? +|t)(?P<clock>{_CLOCK}) ?(?P<zone>z|utc|[+-]\d\d:?\d\d)?)?"
_DATES = [
    re.compile(r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?" + pattern + _THEN, re.ASCII)
    for pattern in [
        rf"{_YEAR}[-/.年] ?(?P<month>\d\d?)[-/.月] ?{_DAY}日?",
        rf"(?P<first>\d\d?)(?P<mark>[-/.])(?P<second>\d\d?)(?P=mark){_SHORT_YEAR}",
        rf"{_DAY}\.?[-/ ]?{_MONTH}[-/, ]*{_SHORT_YEAR}",
        rf"{_MONTH} {_DAY},? {_YEAR}",
        rf"{_YEAR}[-/ ]{_MONTH}(?:[-/ ]{_DAY})?",
        rf"{_MONTH}[-/', ]*{_SHORT_YEAR}",
        rf"{_YEAR}(?:[-/年]| ?m)(?P<month>\d\d?)月?",
        rf"(?P<month>\d\d?)[-/]{_YEAR}",
        rf"{_YEAR}[-/ 年]?[q第](?P<quarter>[1-4])(?:季度)?",
        rf"q(?P<quarter>[1-4])[-/' ]*{_SHORT_YEAR}",
        rf"{_YEAR}[- ]?w(?P<week>\d\d?)",
        rf"{_YEAR}年",
    ]
]
_LEAST_SHARE = 0.9  # of a column's cells, for it to hold dates
_CENTURY_TURN = 69  # a two-digit year below this is 20xx, as in POSIX
# Numbers that may be dates: their least and greatest, and how pandas reads them.
_NUMBERED: list[tuple[float, float, dict[str, Any]]] = [
    (20_000, 60_000, {"unit": "D", "origin": "1899-12-30"}),  # a spreadsheet's serial days
    (190_001, 210_012, {"format": "%Y%m"}),
    (19_000_101, 21_001_231, {"format": "%Y%m%d"}),
    (6e8, 4e9, {"unit": "s"}),
    (6e11, 4e12, {"unit": "ms"}),
]


def date_readings(column: pd.Series) -> list[pd.Series]:
    """The column as dates: not at all, in one way, or both day first and month first."""
    if pd.api.types.is_datetime64_any_dtype(column):
        return [column.dt.tz_localize(None)]
    if pd.api.types.is_numeric_dtype(column):
        return []
    codes, texts = pd.factorize(labels(column))
    if not any(_fields(text) for text in texts[:20]):
        return []
    fields, readings = [*map(_fields, texts), {}], []
    for day_first in [True, False][: 1 + any("first" in parts for parts in fields)]:
        dates = _dates(pd.DataFrame(fields), day_first)
        readings.append(pd.Series(dates.to_numpy()[codes], column.index, name=column.name))
    most = max(reading.count() for reading in readings)
    if most < _LEAST_SHARE * np.count_nonzero(codes >= 0):
        return []
    first, *others = (reading for reading in readings if reading.count() == most)
    return [first, *(reading for reading in others if not reading.equals(first))]


def numbered_dates(column: pd.Series) -> pd.Series | None:
    """A column of numbers as dates, if they could be: 45292, 202401, 20240101 or Unix time."""
    for low, high, reading in _NUMBERED:
        if low <= column.min() and column.max() <= high:
            values = labels(column) if "format" in reading else column
            dates = pd.to_datetime(values, errors="coerce", **reading).dt.round("s")
            return dates if dates.count() == column.count() else None
    return None


def holds_clock_times(column: pd.Series) -> bool:
    """Times of day that run on. Others may be durations, or ratios such as 1:10."""
    texts = labels(column.iloc[:100]).dropna().str.casefold().tolist()
    if len(texts) < 3 or not all(re.fullmatch(_CLOCK, text) for text in texts):
        return False
    seconds = np.array([*map(_since_midnight, texts)])
    running = len(set(texts)) >= min(len(texts), 12) and np.mean(np.diff(seconds) >= 0) > 0.85
    return bool(running and seconds.max() < 86_400)


def _fields(text: str) -> dict[str, str]:
    text = text.casefold()
    return next((found.groupdict() for form in _DATES if (found := form.fullmatch(text))), {})


def _dates(fields: pd.DataFrame, day_first: bool) -> pd.Series:
    """NaT where there is no such date. Times in several zones become UTC."""
    names = ["year", "month", "day", "first", "second", "quarter", "week"]
    fields = fields.reindex(columns=[*names, "clock", "zone"]).astype(object)
    by_name = fields.month.astype(str).str[:3].map({m: k for k, m in enumerate(_MONTHS, 1)})
    year, month, day, first, second, quarter, week = (
        pd.to_numeric(fields[name], errors="coerce") for name in names
    )
    first, second = (first, second) if day_first else (second, first)
    parts = {
        "year": year + (year < 100) * np.where(year < _CENTURY_TURN, 2000, 1900),
        "month": month.fillna(by_name).fillna(second).fillna(3 * quarter - 2).fillna(1),
        "day": day.fillna(first).fillna(1 + 3 * week.notna()),  # January 4 is in the first week
    }
    dates = pd.to_datetime(pd.DataFrame(parts), errors="coerce")
    dates += pd.to_timedelta((7 * (week - 1) - dates.dt.day_of_week).fillna(0), unit="D")
    clocks = {text: _since_midnight(text) for text in fields.clock.dropna().unique()}
    dates += pd.to_timedelta(fields.clock.map(clocks).astype(float).fillna(0), unit="s")
    if fields.zone.nunique() > 1:
        sign, hours, minutes = fields.zone.str.extract(r"([+-])(\d\d):?(\d\d)").T.to_numpy()
        offsets = pd.Series(60 * hours.astype(float) + minutes.astype(float)).fillna(0)
        dates -= pd.to_timedelta(offsets * np.where(sign == "-", -1, 1), unit="min")
    return dates


def _since_midnight(clock: str) -> float:
    """In seconds."""
    hours, minutes, seconds, *_ = *map(float, re.findall(r"[\d.]+", clock.replace(",", "."))), 0
    if clock.endswith("m"):
        hours = hours % 12 + 12 * clock.endswith("pm")
    return 3600 * hours + 60 * minutes + seconds
