"""What every kind of file is read into."""

from collections.abc import Collection, Iterable, Sequence
from typing import Any, NamedTuple

import pandas as pd


class Grid(NamedTuple):
    """``cells`` has the rows' numbers as its index, and leaves out the empty rows.

    An empty cell is "", and one that a short line of text never reached is None.
    """

    cells: pd.DataFrame
    notes: list[str]
    separator: str | None = None  # of a text file
    header_row: int | None = None  # where the format settles it; 0 for none
    categories: Collection[int] = ()  # the columns that the format declares as such


def cells_of(rows: Iterable[Sequence[Any]]) -> pd.DataFrame:
    kept = {
        number: [cell.strip() if type(cell) is str else cell for cell in row]
        for number, row in enumerate(rows, 1)
        if row.count("") < len(row)
    }
    width = max(map(len, kept.values()), default=0)
    padded = [row + [None] * (width - len(row)) for row in kept.values()]
    return pd.DataFrame(padded, list(kept), dtype=object)
