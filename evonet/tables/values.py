"""What a cell holds: a number, a label, or nothing."""

import datetime
import re
import unicodedata
from decimal import Decimal
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

MISSING = {"", "na", "n/a", "nan", "#n/a", "<na>", "null"}
MISSING_NUMBER = MISSING | {"none", "?", "-", "--", "–", "—", "."}  # these can be real labels
FORMULA_START = re.compile(r"[=+\-@\t\r].", re.S)
UNCALCULATED = "#UNCALCULATED!"  # stands for a workbook's formula that has no value
# Loggers and surveys write numbers such as −9999 where they have no value.
_NINES = [99, 99.9, 99.99, 999, 999.9, 999.99, 6999, 7999, 9999, 9999.9, 9999.99, 99_999, 999_999]
_CODES = [*_NINES[3:], *np.negative(_NINES), 32_767, -32_767, -32_768, 65_535]
_OVERLOAD = 9e36  # meters and netCDF write 9.9e37 and 9.97e36
_LEAST_DISTANCE = 2.0  # from the other values, in their ranges


def _number_pattern(point: str, group: str) -> re.Pattern[str]:
    whole = rf"(?:[1-9]\d{{0,2}}(?:[{group} ']\d{{3}})+|\d+)"
    digits = rf"(?:{whole}(?:[{point}]\d*)?|[{point}]\d+)(?:[eE][+-]?\d+)?"
    return re.compile(rf"([+-]?)[$€£¥]? ?({digits}|(?i:inf|infinity)) ?([%€]?)", re.ASCII)


_NUMBERS = {".": _number_pattern(".", ","), ",": _number_pattern(",", ".")}
_TO_PLAIN = {".": str.maketrans("", "", ", '"), ",": str.maketrans(",", ".", ". '")}
_DURATION = re.compile(r"(?:(\d+) days?,? )?(\d+):([0-5]\d):([0-5]\d(?:\.\d+)?)", re.ASCII)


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
    """NaN for a missing value, and None for a cell that is no number with this decimal mark.

    A duration is a number of seconds.
    """
    if isinstance(cell, Real | Decimal):
        return float(cell)
    if isinstance(cell, datetime.timedelta):
        return cell.total_seconds()
    text = unicodedata.normalize("NFKC", label(cell)).replace("−", "-").replace("’", "'")
    if text.casefold() in MISSING_NUMBER:
        return np.nan
    if match := _NUMBERS[decimal].fullmatch(text):
        sign, digits, unit = match.groups()
        return float(sign + digits.translate(_TO_PLAIN[decimal])) / (100 if unit == "%" else 1)
    if match := _DURATION.fullmatch(text):
        return float(np.dot([*map(float, match.groups("0"))], [86_400, 3600, 60, 1]))
    return {"true": 1.0, "false": 0.0}.get(text.casefold())


def plain_floats(column: pd.Series) -> pd.Series | None:
    """The quick way to floats, if each cell is empty or a number as Python writes them."""
    cells = column.to_numpy(object)
    try:
        floats = np.where(cells == "", np.nan, cells).astype(np.float64)
    except TypeError, ValueError, OverflowError:
        return None
    if "_" in "".join([cell for cell in cells.tolist() if type(cell) is str]):  # Python's 1_000
        return None
    return pd.Series(floats, column.index, name=column.name)


def is_number(cell: Any) -> bool:
    """Whether the cell is a number under either decimal mark."""
    values = (number(cell, decimal) for decimal in ".,")
    return any(value is not None and value == value for value in values)


def is_word(cell: Any) -> bool:
    return all(number(cell, decimal) is None for decimal in ".,")


def labels(column: pd.Series) -> pd.Series:
    """The column as text, with None for a missing value."""
    codes, distinct = pd.factorize(column)
    texts = [None if text.casefold() in MISSING else text for text in map(label, distinct)]
    return pd.Series(np.array([*texts, None], object)[codes], column.index, object, column.name)


def gap_codes(values: np.ndarray, usual: tuple[float, float] | None = None) -> np.ndarray:
    """A mask of the codes that lie far from the ``usual`` range; by default, that of the rest."""
    coded = np.isin(values, _CODES) | (np.abs(values) > _OVERLOAD)
    rest = values[~coded & ~np.isnan(values)]
    if not coded.any() or not (usual or len(rest)):
        return np.zeros(len(values), bool)
    low, high = usual or (rest.min(), rest.max())
    reach = _LEAST_DISTANCE * (high - low)
    # Where nothing else is negative, a negative code is one however near it lies.
    return coded & ((values > high + reach) | (values < (0 if low >= 0 else low - reach)))
