"""What a column is, if it is no measurement: an identifier, a time, a group, or a part of a plan.

The values must fit the role. A name only settles what the values leave open.
"""

import re
from typing import Literal

import numpy as np
import pandas as pd

from evonet.tables.encoder import MOST_LEVELS, Input, is_numeric
from evonet.tables.plans import role_in_a_plan
from evonet.tables.times import date_readings, holds_clock_times, numbered_dates
from evonet.tables.values import labels

Role = Literal[
    "empty", "remark", "identifier", "group", "date", "elapsed time", "run order", "plan", "input"
]  # fmt: skip
COUNTERS = "identifier", "run order"


def _words(pattern: str, *endings: str) -> re.Pattern[str]:
    """Whole words, perhaps plural; or, for Chinese, the name's end."""
    return re.compile("|".join([rf"\b(?:{pattern})s?\b", *(f"{ending}$" for ending in endings)]))


_THING = _words(
    "sample|specimen|patient|subject|participant|animal|run|trial|test|experiment|exp|case|record"
    "|row|obs|observation|serial|batch|lot|plate|well|site|probe|lfd",
    "批次", "样品", "试样", "患者",
)  # fmt: skip
_KEY = _words("id|uid|uuid|idx|unnamed", "[序编批组]号")
_NUMBER = _words(r"no|nr|num|number|nummer|index|code", "号", "#")
_CALENDAR = _words("date|datum|datetime|timestamp|time|day|month|period|tag", "日期", "时间")
_TIME = _words(
    "t|time|year|yr|quarter|month|week|day|hour|hr|minute|min|second|sec|jahr|zeit",
    "时间", "年份?", "月份?",
)  # fmt: skip
_QUANTITY = re.compile(r"[(\[/]|^[a-z]? ?\d*$|\b(?:age|cycle|step|count)s?\b")
_LEAST_GROUPS = 5
_MANY_LEVELS, _FEW_ROWS = 20, 5  # so many texts, with so few rows each, are labels of things


def role_of(column: pd.Series, first: bool = False) -> Role:
    """``first`` says that it is the table's first column, where counters usually stand."""
    if column.isna().all():
        return "empty"
    name = _spelt_out(str(column.name))
    if role := role_in_a_plan(column, name):
        return role
    if date_readings(column):
        return "date"
    if is_numeric(column):
        return _role_of_numbers(pd.Series(Input(name).values(column)).dropna(), name, first)
    if holds_clock_times(column):
        return "date"
    texts = labels(column).dropna()
    n_levels = texts.nunique()
    if n_levels < 2:
        return "remark"
    many = n_levels > min(MOST_LEVELS, max(5, len(texts) / 2))
    many = many or _MANY_LEVELS <= n_levels >= len(texts) / _FEW_ROWS
    if many or (n_levels >= _LEAST_GROUPS and _names_things(name)):
        return "group" if _repeats(texts) and 2 * len(texts) > len(column) else "identifier"
    return "input"


def may_be_group(column: pd.Series) -> bool:
    """Whether an input's values repeat, and it is named or coded like a batch."""
    if not 1 < column.nunique() <= MOST_LEVELS or not _repeats(column.dropna()):
        return False
    texts = labels(column).dropna().unique()
    coded = len(texts) >= 4 and all(re.fullmatch(r"[^\W\d]+[ -]?\d+", text) for text in texts)
    return coded or _names_things(_spelt_out(str(column.name)))


def _role_of_numbers(values: pd.Series, name: str, first: bool) -> Role:
    steps, whole = np.diff(values), not (values % 1).any()
    if len(values) < 3:
        return "input"
    daily = whole and values.min() > 36_000 and set(steps) in ({1}, {7}) and not _KEY.search(name)
    if (_CALENDAR.search(name) or daily) and numbered_dates(values) is not None:
        return "date"
    if _TIME.search(name):
        years = whole and name in ("year", "年份") and values.between(1800, 2200).all()
        return "elapsed time" if (steps > 0).all() or (years and values.nunique() > 4) else "input"
    if not whole:
        return "input"
    if _repeats(values):
        return "group" if _names_things(name) and values.nunique() >= _LEAST_GROUPS else "input"
    counts_rows = values.iloc[0] in (0, 1) and (steps == 1).mean() > 0.9
    unexplained = first and not (name and _QUANTITY.search(name))
    numbered = counts_rows and (unexplained or _NUMBER.search(name))
    return "identifier" if numbered or _names_things(name) else "input"


def _names_things(name: str) -> bool:
    """As "Sample", "run no" and "PatientID" do, and "sample mass" and "octane no" do not."""
    rest = _NUMBER.sub("", _THING.sub("", name)).removesuffix("name").strip(" .")
    keyed = _KEY.search(name) and not re.search(r"[(\[]", name)  # ID (mm) is an inner diameter
    return bool(keyed or (name not in ("", "name") and not rest))


def _repeats(values: pd.Series) -> bool:
    return values.nunique() < 0.9 * len(values)


def _spelt_out(name: str) -> str:
    return re.sub(r"(?<=[a-z])(?=[A-Z])|_", " ", name).casefold().strip()
