"""What a cell holds: a number, a label, a date, or nothing."""

import datetime
import re
import unicodedata
from collections.abc import Iterable
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

MISSING = {"", "na", "n/a", "nan", "#n/a", "<na>", "null"}
MISSING_NUMBER = MISSING | {"none", "?", "-", "--", "–", "—", "."}  # these can be real labels
FORMULA_START = re.compile(r"[=+\-@\t\r].", re.S)


def _number_pattern(point: str, group: str) -> re.Pattern[str]:
    whole = rf"(?:[1-9]\d{{0,2}}(?:[{group} ']\d{{3}})+|\d+)"
    digits = rf"(?:{whole}(?:[{point}]\d*)?|[{point}]\d+)(?:[eE][+-]?\d+)?"
    return re.compile(rf"([+-]?)[$€£¥]? ?({digits}|(?i:inf|infinity)) ?([%€]?)", re.ASCII)


_NUMBERS = {".": _number_pattern(".", ","), ",": _number_pattern(",", ".")}
_TO_PLAIN = {".": str.maketrans("", "", ", '"), ",": str.maketrans(",", ".", ". '")}
_MONTH = r"(?:\d{1,2}|jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*"
_DATE = re.compile(
    rf"(?:\d{{1,4}}[-/. 年]{_MONTH}[-/. 月]\d{{1,4}}日?|{_MONTH} \d{{1,2}}, \d{{4}}|\d{{4}}-\d\d"
    r"|\d{1,2}:\d\d(?::\d\d)?)(?:[ T]\d{1,2}:\d\d.*| ?[ap]m)?",
    re.I,
)


def label(cell: Any) -> str:
    """The cell as text, the same whether a workbook or a text file held it."""
    if isinstance(cell, str):
        text = unicodedata.normalize("NFC", cell).strip()
        # The apostrophe that keeps a spreadsheet from running the text is no part of it.
        return text[1:] if text[:1] == "'" and FORMULA_START.match(text, 1) else text
    if isinstance(cell, bool | np.bool_):
        return str(bool(cell))
    if isinstance(cell, Real):
        return "" if cell != cell else str(cell).removesuffix(".0")
    return "" if cell is None or cell is pd.NA or cell is pd.NaT else str(cell)


def number(cell: Any, decimal: str) -> float | None:
    """NaN for a missing value, and None for a cell that is no number with this decimal mark."""
    if isinstance(cell, Real):
        return float(cell)
    text = unicodedata.normalize("NFKC", label(cell)).replace("−", "-")
    if text.casefold() in MISSING_NUMBER:
        return np.nan
    if match := _NUMBERS[decimal].fullmatch(text):
        sign, digits, unit = match.groups()
        return float(sign + digits.translate(_TO_PLAIN[decimal])) / (100 if unit == "%" else 1)
    return {"true": 1.0, "false": 0.0}.get(text.casefold())


def plain_floats(column: pd.Series) -> pd.Series | None:
    """The column as floats, if every cell is a number as Python writes them. This is quick."""
    try:
        return column.astype(np.float64)
    except (TypeError, ValueError):
        return None


def is_number(cell: Any) -> bool:
    """Whether the cell is a number under either decimal mark."""
    values = (number(cell, decimal) for decimal in ".,")
    return any(value is not None and value == value for value in values)


def is_word(cell: Any) -> bool:
    return all(number(cell, decimal) is None for decimal in ".,")


def is_date(cell: Any) -> bool:
    return isinstance(cell, datetime.date | datetime.time) or bool(_DATE.fullmatch(label(cell)))


def labels(column: pd.Series) -> pd.Series:
    """The column as text, with None for a missing value."""
    codes, distinct = pd.factorize(column)
    texts = [None if text.casefold() in MISSING else text for text in map(label, distinct)]
    return pd.Series(np.array([*texts, None], object)[codes], column.index, object, column.name)


def decimal_mark(cells: Iterable[Any], usual: str | None) -> str:
    """The mark that most of the telling cells use; "1,234" tells nothing."""
    votes, doubtful = {".": 0, ",": 0}, None
    for cell in cells:
        if isinstance(cell, str) and ("," in cell or "." in cell):
            readings = [mark for mark in votes if number(cell, mark) is not None]
            if len(readings) == 1:
                votes[readings[0]] += 1
            elif readings and "," in cell:
                doubtful = cell
    if any(votes.values()) or doubtful is None:
        return max(votes, key=votes.__getitem__)
    if usual is None:
        raise ValueError(
            f"the comma in {doubtful!r} could mark decimals or thousands. "
            "Say which mark is the decimal one, with --decimal , or --decimal ."
        )
    return usual
