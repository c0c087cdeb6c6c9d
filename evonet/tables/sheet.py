"""A table read from a file, whose cells are still as they were written."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NoReturn

import numpy as np
import pandas as pd
from xlsxwriter.utility import xl_rowcol_to_cell

from evonet.checks import check_choice, check_number
from evonet.files import PathLike, read_bytes
from evonet.tables.columns import Column, find_column, listed, unused_name
from evonet.tables.decimals import Decimals
from evonet.tables.extra_rows import without_extra_rows
from evonet.tables.layout import Layout, find_layout
from evonet.tables.sources import Grid, read_grid
from evonet.tables.times import holds_clock_times
from evonet.tables.values import (
    UNCALCULATED,
    gap_codes,
    is_number,
    is_word,
    label,
    labels,
    number,
    plain_floats,
)

_ERROR = re.compile(r"#[A-Z/0_]+[!?]|Err:\d+")
_CENSORED = re.compile(r"[<>≤≥~≈]=? ?(?:[\d.,]+|LO[DQ])|n\.?d\.?|bdl|LO[DQ]|trace", re.I)
_MOST_CODES = 10  # more different numbers than this, among fewer words, are measurements


@dataclass
class Sheet:
    """``cells`` has the columns' names, and each row's number in the file as its index."""

    path: str
    cells: pd.DataFrame
    places: dict[str, int]  # each column's place in the file
    titles: dict[str, list[str]]  # what each column's header cells say; nothing without a header
    categories: set[str]  # those that the file declares
    decimals: Decimals
    notes: list[str]

    def find(self, key: Column) -> str:
        try:
            return find_column(list(self.cells), key, self.titles)
        except ValueError as error:
            raise ValueError(f"{self.path}: {error}") from error

    def labels(self, name: str) -> pd.Series:
        return labels(self.cells[name])

    def numbers(self, name: str) -> pd.Series:
        """The column as floats. Anything else in it is an error that names the cell."""
        column = self.cells[name]
        if (mark := self.decimals.mark(name)) is None:
            self._refuse(
                name, self.decimals.doubtful(name), "could mark decimals or thousands",
                "Say which mark is the decimal one, with --decimal , or --decimal .",
            )  # fmt: skip
        if mark == "," or (values := plain_floats(column)) is None:
            codes, distinct = pd.factorize(column)
            parsed = [number(cell, mark) for cell in distinct]
            if None in parsed:
                self._refuse_word(name, column.index[np.argmax(codes == parsed.index(None))])
            values = pd.Series(np.array([*parsed, np.nan])[codes], column.index, name=name)
        if np.isinf(values).any():
            self._refuse(name, np.isinf(values).idxmax(), "is infinite", "Correct or empty it.")
        return values

    def measurements(self, name: str, usual: tuple[float, float] | None = None) -> pd.Series:
        """The numbers, with gaps in place of a logger's codes for them."""
        values = self.numbers(name)
        if (coded := gap_codes(values.to_numpy(), usual)).any():
            self.notes.append(
                f"In {name!r}, {values[coded].iloc[0]:g} looks like a code for no value, and "
                f"counts as a gap in rows {listed(values.index[coded].tolist(), 5)}. If it "
                "is a measurement, name the column with --keep."
            )
        return values.mask(coded)

    def holds_numbers(self, name: str) -> bool:
        """Whether the column is meant as numbers, so that a word in it is a fault."""
        column = self.cells[name]
        if name in self.categories or holds_clock_times(column):
            return False
        if plain_floats(column) is not None:
            return True
        counts = column.value_counts()
        words = counts[[is_word(cell) for cell in counts.index]]
        numbers = counts[[is_number(cell) for cell in counts.index]]
        faults = all(_ERROR.fullmatch(t) or _CENSORED.fullmatch(t) for t in map(label, words.index))
        return faults or numbers.sum() >= words.sum() or len(numbers) > max(_MOST_CODES, len(words))

    def _refuse_word(self, name: str, row: int) -> NoReturn:
        if self.cells[name][row] == UNCALCULATED:
            raise ValueError(
                f"{self._where(name, row)} holds a formula that was never calculated. Open the "
                "workbook in a spreadsheet, and save it again."
            )
        remedy = "Correct or empty it, or name the column with --category or --ignore."
        self._refuse(name, row, "is not a number", remedy)

    def _refuse(self, name: str, row: Any, fault: str, remedy: str) -> NoReturn:
        cell = label(self.cells[name][row])
        raise ValueError(f"{self._where(name, row)} holds {cell!r}, which {fault}. {remedy}")

    def _where(self, name: str, row: int) -> str:
        cell = xl_rowcol_to_cell(row - 1, self.places[name])
        return f"{self.path}: cell {cell} (row {row}, column {name!r})"


def read_sheet(
    path: PathLike,
    sheet: str | int | None = None,
    encoding: str | None = None,
    *,
    header_row: int | None = None,
    decimal: str | None = None,
) -> Sheet:
    check_number("header_row", header_row, 0, whole=True, also=[None])
    check_choice("decimal", decimal, [".", ",", None])
    content = read_bytes(path)
    try:
        grid = read_grid(content, Path(path).suffix.lower(), sheet, encoding)
        filled = grid.cells.notna() & (grid.cells != "")
        if not filled.any(axis=None):
            raise ValueError("the table is empty.")
        if (header_row := grid.header_row if header_row is None else header_row) is None:
            layout = find_layout(grid.cells, filled)
        else:
            layout = Layout([header_row] if header_row else [], header_row + 1)
        return _tidy(str(path), grid, layout, filled.loc[layout.first_row :], decimal)
    except UnicodeError as error:
        raise ValueError(f"{path}: {error}. Name its encoding with --encoding.") from error
    except (ValueError, LookupError, OverflowError) as error:
        raise ValueError(f"{path}: {error}") from error


def _tidy(
    path: str, grid: Grid, layout: Layout, filled: pd.DataFrame, decimal: str | None
) -> Sheet:
    """Name the columns, and drop the rows and the unnamed columns that hold no data."""
    header = grid.cells.reindex(layout.header_rows, fill_value="")
    places, titles, notes = _columns(header, filled, grid.separator is not None)
    kept = list(places.values())
    cells = grid.cells.loc[filled.index[filled[kept].any(axis=1)], kept].set_axis([*places], axis=1)
    if cells.empty:
        raise ValueError("the table has no rows of data.")
    if header.empty:
        notes.append(f"Found no header (see --header-row); the data start on row {cells.index[0]}.")
    elif layout != ([1], 2) or is_number(next(iter(places))):
        names_row = layout.header_rows[0]
        notes.append(f"Row {names_row} names the columns; the data start on row {cells.index[0]}.")
    cells, more = without_extra_rows(cells, header[kept][:1].to_numpy().ravel().tolist())
    declared = {name for name, place in places.items() if place in grid.categories}
    decimals = Decimals(cells, grid.separator, decimal)
    return Sheet(path, cells, places, titles, declared, decimals, grid.notes + notes + more)


def _columns(
    header: pd.DataFrame, filled: pd.DataFrame, is_text: bool
) -> tuple[dict[str, int], dict[str, list[str]], list[str]]:
    """Each column's place and titles, and notes on those that are left out."""
    places: dict[str, int] = {}
    titles, notes, n_rows = {}, [], filled.any(axis=1).sum()
    for (j, count), above in zip(filled.sum().items(), header.to_numpy().T, strict=True):
        given = [text for cell in above if (text := " ".join(label(cell).split()))]
        if not count and not (len(above) and label(above[0])):
            continue
        if len(above) and not given:
            row = filled[j].idxmax()
            # In a text file, such a cell means that a stray separator has shifted its row.
            if is_text and all(cell is None for cell in above):
                raise ValueError(f"row {row} has more cells than the header.")
            if 2 * count < n_rows:
                notes.append(f"Left out {xl_rowcol_to_cell(row - 1, j)} and below: it has no name.")
                continue
        name = unused_name(given[0] if given else f"column {len(places) + 1}", places)
        places[name] = j
        if len(above):
            titles[name] = given or [""]
    return places, titles, notes
