"""Where a table's header and data are, below any titles."""

from collections import Counter
from typing import Any, NamedTuple

import numpy as np
from xlsxwriter.utility import xl_rowcol_to_cell

from evonet.tables.values import is_number, is_word, label, number


class Layout(NamedTuple):
    header_rows: list[int]  # the row that names the columns, then any that give other names
    first_row: int  # of the data


def find_layout(head: list[list[Any]]) -> Layout:
    filled = [{j for j, cell in enumerate(row) if label(cell)} for row in head]
    if not any(filled):
        raise ValueError("the table is empty.")
    # Titles, notes and stray cells are short. The commonest width, by cells held, is the table's.
    counts = Counter(map(len, filled))
    width = max(counts, key=lambda width: (width * counts[width], width))
    wide = [i for i, cells in enumerate(filled) if 2 * len(cells) > width]
    numeric = _numeric_columns([head[i] for i in wide[len(wide) // 2 :][-15:]])
    first = next((i for i in wide if _is_data(head[i], numeric)), wide[0])
    if first == wide[0] and _names_columns(head, first, wide[1:], numeric):
        return Layout([first], first + 1)

    above = [i for i in wide if i < first]
    while above and not any(is_word(head[above[-1]][j]) for j in filled[above[-1]] & numeric):
        first = above.pop()  # a row of data whose numbers are all missing
    if not above:
        return Layout([], min(i for i in range(first + 1) if i == first or _only_numbers(head[i])))
    block = [above[-1]]
    while block[0] - 1 in above:
        block.insert(0, block[0] - 1)
    block.sort(key=lambda i: -len({label(cell) for cell in head[i]} - {""}))
    return Layout(block, above[-1] + 1)


def _numeric_columns(rows: list[list[Any]]) -> set[int]:
    balance: Counter[int] = Counter()
    for row in rows:
        for j, cell in enumerate(row):
            balance[j] += is_number(cell) - is_word(cell)
    return {j for j, surplus in balance.items() if surplus > 0}


def _is_data(row: list[Any], numeric: set[int]) -> bool:
    cells = [cell for j, cell in enumerate(row) if j in numeric]
    return sum(map(is_number, cells)) >= max(1, sum(map(is_word, cells)))


def _only_numbers(row: list[Any]) -> bool:
    return any(map(is_number, row)) and not any(map(is_word, row))


def _names_columns(head: list[list[Any]], first: int, rest: list[int], numeric: set[int]) -> bool:
    """Whether a first row that is not plainly a header is one all the same."""
    row = head[first]
    if not numeric:  # in a table of text, names do not come again as values
        return not any(
            label(a) == label(b) != "" for i in rest for a, b in zip(row, head[i], strict=False)
        )
    words = [j for j in sorted(numeric) if j < len(row) and is_word(row[j])]
    values = [number(cell, ".") or 0.0 for cell in row if is_number(cell)]
    steps = np.diff(values)
    if not words:  # columns named 0, 1, 2, ..., or by wavelength beside a named label column
        even = len(values) > 2 and steps[0] != 0 and bool((steps == steps[0]).all())
        return even and (values[:2] == [0, 1] or (len(values) > 5 and any(map(is_word, row))))
    if len(values) > len(words) and not ((steps > 0).all() or (steps < 0).all()):
        raise ValueError(
            f"cell {xl_rowcol_to_cell(first, words[0])} holds {label(row[words[0]])!r} in a row of "
            f"numbers. Correct it or, if that row names the columns, pass --header-row {first + 1}."
        )
    return True
