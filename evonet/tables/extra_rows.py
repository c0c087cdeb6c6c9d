"""Rows among the data that are no measurements: summaries, footnotes, and the header again."""

import re
from typing import Any

import numpy as np
import pandas as pd

from evonet.tables.columns import listed
from evonet.tables.values import is_number, is_word, label, plain_floats

_SUMMARY = re.compile(
    r"(grand |sub-?)?totals?|sum(me)?|mean|average|avg|median|max(imum)?|min(imum)?|count|n|range"
    r"|std|sd|st(d|andard)?\.? ?dev(iation)?|var(iance)?|[cr]sd|cv|gesamt|mittelwert"
    r"|合计|总计|小计|平均值?|均值|最大值|最小值|标准差|中位数",
    re.I,
)
_SUBTOTAL = re.compile(r"sub-?total|.+ total|小计", re.I)
_FOOT_ROWS = 30


def without_extra_rows(cells: pd.DataFrame, header: list[Any]) -> tuple[pd.DataFrame, list[str]]:
    again = cells.index[(cells.iloc[:, 0] == header[0]).to_numpy()] if header else []
    repeats = [row for row in again if cells.loc[row].tolist() == header]
    summaries = sorted({*_foot(cells), *_subtotals(cells)})
    found = {"they repeat the header": repeats, "they are summaries or notes": summaries}
    notes = [f"Left out rows {listed(rows)}: {why}." for why, rows in found.items() if rows]
    return cells.drop(index=repeats + summaries), notes


def _foot(cells: pd.DataFrame) -> list[int]:
    count = 0
    while count < min(_FOOT_ROWS, len(cells) - 1) and _ends(cells.iloc[: len(cells) - count]):
        count += 1
    return cells.index[len(cells) - count :].tolist()


def _ends(cells: pd.DataFrame) -> bool:
    """Whether the last row sums up the others, or is a note on them."""
    row, above = cells.iloc[-1], cells.iloc[:-1]
    words = {name: label(cell) for name, cell in row.items() if is_word(cell)}
    if not words:
        return _is_sum(row, above)
    name, text = next(iter(words.items()))
    if (above[name] == row[name]).any():  # then it is a label, such as the grade "Average"
        return False
    note = len(row) > 1 and len(set(words.values())) == 1 and not any(map(is_number, row))
    return note or bool(_SUMMARY.fullmatch(text.rstrip(":：.")))


def _is_sum(row: pd.Series, above: pd.DataFrame) -> bool:
    """A total needs no label, if every number in it is the sum of its column."""
    names = [name for name, cell in row.items() if is_number(cell)]
    for name in names:
        values, total = plain_floats(above[name]), plain_floats(row[[name]])
        if values is None or total is None or not np.isclose(values.sum(), total.item(), 1e-6, 0):
            return False
    return len(above) > 4 and any(float(row[name]) for name in names)


def _subtotals(cells: pd.DataFrame) -> list[int]:
    first = cells.iloc[:, 0]
    marks = [cell for cell in first.unique() if type(cell) is str and _SUBTOTAL.fullmatch(cell)]
    rows = first.index[first.isin(marks)].tolist()
    return rows if 4 * len(rows) < len(first) else []
