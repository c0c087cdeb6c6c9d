"""Where a table's header and data are, below any titles or an instrument's preamble."""

import re
from collections import Counter
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from xlsxwriter.utility import xl_rowcol_to_cell

from evonet.tables.values import is_number, is_word, label, number

Head = dict[int, list[Any]]  # the first rows that are about as wide as the table, by their number
_HEAD_ROWS, _HEAD_CELLS, _LEAST_HEAD_ROWS = 400, 20_000, 20
_DATA_RUN = 3  # so many whole rows of numbers, one after another, are data and no preamble
_UNIT = re.compile(
    r"[(\[].*|.*[/%°^²³].*|-|TS|RN|[kMGmµunc]?(?:m|g|s|N|Pa|Hz|V|A|W|J|K|[lL]|bar|Nm|Wh|mol|ohm)"
    r"|rpm|ppm|psi|deg ?[CF]?|min|h|dB"
)


class Layout(NamedTuple):
    header_rows: list[int]  # the row that names the columns, then any that give other names
    first_row: int  # of the data


def find_layout(cells: pd.DataFrame, filled: pd.DataFrame) -> Layout:
    # Titles, notes and stray cells are short. The commonest width, by cells held, is the table's.
    widths = filled.sum(axis=1)
    counts = Counter(widths.tolist())
    width = max(counts, key=lambda width: (width * counts[width], width))
    wide = cells[2 * widths > width][
        : int(np.clip(_HEAD_CELLS // width, _LEAST_HEAD_ROWS, _HEAD_ROWS))
    ]
    head: Head = dict(zip(wide.index.tolist(), wide.to_numpy().tolist(), strict=True))
    rows = list(head)
    numeric = _numeric_columns([head[i] for i in rows[len(rows) // 2 :][-15:]])
    after = _end_of_preamble(head, numeric)
    first = next((i for i in rows if i > after and _is_data(head[i], numeric)), rows[0])
    if first == rows[0] and _names_columns(head, numeric):
        return Layout([first], first + 1)

    above = [i for i in rows if i < first]
    while above and not any(is_word(head[above[-1]][j]) for j in numeric):
        first = above.pop()  # a row of data whose numbers are all missing
    if not above:
        sparse = (i for i, row in cells.loc[:first].iterrows() if _only_numbers(row.tolist()))
        return Layout([], next(sparse, first))
    block = [above[-1]]
    while block[0] - 1 in above:
        block.insert(0, block[0] - 1)
    names = _row_of_names({i: head[i] for i in block}, filled.loc[first:].any().tolist())
    return Layout([names, *(i for i in block if i != names)], above[-1] + 1)


def _numeric_columns(rows: list[list[Any]]) -> list[int]:
    balance: Counter[int] = Counter()
    for row in rows:
        for j, cell in enumerate(row):
            balance[j] += is_number(cell) - is_word(cell)
    return [j for j, surplus in balance.items() if surplus > 0]


def _end_of_preamble(head: Head, numeric: list[int]) -> int:
    """The last row with a name over every column of numbers, before the data have begun."""
    last = run = 0
    for i, row in head.items():
        run = run + 1 if all(is_number(row[j]) for j in numeric) else 0
        if run == _DATA_RUN:
            break
        names = {label(row[j]) for j in numeric if is_word(row[j])}
        named = len(names) == len(numeric) > 1 and not any(name[0] in "#<>" for name in names)
        if named and not (last and row == head[last]):
            last = i
    return last


def _row_of_names(block: Head, used: list[bool]) -> int:
    """The row with the most different words over the data, and hardly any cells beside them."""

    def merit(row: list[Any]) -> tuple[bool, int]:
        over = [label(cell) for cell, has_data in zip(row, used, strict=True) if has_data]
        beside = sum(map(bool, map(label, row))) - sum(map(bool, over))
        units = 2 * sum(bool(_UNIT.fullmatch(text)) for text in over) > sum(map(bool, over))
        return not units, len(set(filter(is_word, over))) - max(beside - 1, 0)

    # Of two rows the upper has the names. More begin with a preamble, and end with the names.
    return max(block if len(block) <= 2 else reversed(block), key=lambda i: merit(block[i]))


def _is_data(row: list[Any], numeric: list[int]) -> bool:
    cells = [row[j] for j in numeric]
    return sum(map(is_number, cells)) >= max(1, sum(map(is_word, cells)))


def _only_numbers(row: list[Any]) -> bool:
    return any(map(is_number, row)) and not any(map(is_word, row))


def _names_columns(head: Head, numeric: list[int]) -> bool:
    """Whether a first row that is not plainly a header is one all the same."""
    (first, row), *rest = head.items()
    if not numeric:  # in a table of text, names do not come again as values
        pairs = (pair for _, other in rest for pair in zip(row, other, strict=True))
        return not any(label(a) == label(b) != "" for a, b in pairs)
    words = [j for j in sorted(numeric) if is_word(row[j])]
    values = [number(cell, ".") or 0.0 for cell in row if is_number(cell)]
    steps = np.diff(np.clip(values, -1e300, 1e300))
    if not words:  # columns named 0, 1, 2, ..., or by wavelength beside a named label column
        even = len(values) > 2 and steps[0] != 0 and bool((steps == steps[0]).all())
        return even and (values[:2] == [0, 1] or (len(values) > 5 and any(map(is_word, row))))
    if len(values) > len(words) and not ((steps > 0).all() or (steps < 0).all()):
        raise ValueError(
            f"cell {xl_rowcol_to_cell(first - 1, words[0])} holds {label(row[words[0]])!r} in a "
            "row of numbers. Correct it or, if that row names the columns, pass --header-row "
            f"{first}."
        )
    return True
