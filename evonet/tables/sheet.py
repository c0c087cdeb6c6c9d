"""A table read from a file, which knows where each cell came from."""

import csv
import re
from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
import python_calamine
from xlsxwriter.utility import xl_rowcol_to_cell

from evonet.checks import check_choice, check_number
from evonet.files import PathLike, read_bytes
from evonet.tables.columns import Column, find_column, unused_name
from evonet.tables.layout import Layout, find_layout
from evonet.tables.sources import TextSource, WorkbookSource, open_source
from evonet.tables.values import (
    decimal_mark,
    is_number,
    is_word,
    label,
    labels,
    number,
    plain_floats,
)

_SUMMARY = re.compile(r"(grand )?totals?|sum|mean|average|avg|std|sd|合计|总计|平均值?|均值", re.I)
_COUNTER = re.compile(r"|(.*[ _])?(id|no\.?|nr\.?)|index|idx|row|#|unnamed: 0|.*[序编]号", re.I)


@dataclass
class Sheet:
    """``cells`` has the columns' names, and each row's number in the file as its index."""

    path: str
    cells: pd.DataFrame
    places: dict[str, int]  # each column's place in the file
    titles: dict[str, list[str]]  # what each column's header cells say; nothing without a header
    decimal: str
    notes: list[str]

    def numbers(self, name: str) -> pd.Series:
        """The column as floats. Anything else in it is an error that names the cell."""
        column = self.cells[name]
        parsed_already = pd.api.types.is_numeric_dtype(column)
        text = column.dtype.kind == "O" and self.decimal == "."
        values = plain_floats(column) if parsed_already or text else None
        if values is None:
            codes, distinct = pd.factorize(column)
            parsed = [number(cell, self.decimal) for cell in distinct]
            if None in parsed:  # one column may follow the other convention throughout
                other = [number(cell, ",."[self.decimal == ","]) for cell in distinct]
                if None in other:
                    self._refuse(name, codes == parsed.index(None), "is not a number")
                parsed = other
            values = pd.Series(np.array([*parsed, np.nan])[codes], column.index, name=name)
        if np.isinf(values).any():
            self._refuse(name, np.isinf(values).to_numpy(), "is infinite")
        return values

    def holds_numbers(self, name: str) -> bool:
        column = self.cells[name]
        if pd.api.types.is_numeric_dtype(column):
            return True
        counts = column.iloc[:: 1 + len(column) // 2000].value_counts()
        return sum(n * (is_number(cell) - is_word(cell)) for cell, n in counts.items()) >= 0

    def _refuse(self, name: str, where: np.ndarray, fault: str) -> None:
        row = self.cells.index[where.argmax()]
        raise ValueError(
            f"{self.path}: cell {xl_rowcol_to_cell(row - 1, self.places[name])} (row {row}, column "
            f"{name!r}) holds {label(self.cells[name][row])!r}, which {fault}. Correct or empty it."
        )


def read_table(
    path: PathLike,
    sheet: str | int | None = None,
    encoding: str | None = None,
    *,
    header_row: int | None = None,
    decimal: str | None = None,
    categories: Collection[Column] = (),
    ignore: Collection[Column] = (),
) -> pd.DataFrame:
    """Read a text table or a workbook (.xlsx, .xls, .ods) into columns of floats and of text.

    Parameters
    ----------
    sheet : str or int
        A name, or a number from 1. By default, the first sheet that holds a table.
    encoding : str
        By default UTF-8, UTF-16, GBK or Windows-1252, whichever fits.
    header_row : int
        The row that names the columns, from 1, or 0 for none. By default it is found.
    decimal : "." or ","
        By default, the mark that the numbers show.
    categories, ignore : names, or numbers from 1
        Columns to read as text although they hold numbers, and columns to leave out.

    Returns
    -------
    DataFrame
        ``attrs["notes"]`` says what was decided or left out.
    """
    source = read_sheet(path, sheet, encoding, header_row=header_row, decimal=decimal)
    names, notes = list(source.cells.columns), source.notes
    try:
        as_text = {find_column(names, key, source.titles) for key in categories}
        ignored = {find_column(names, key, source.titles) for key in ignore}
    except ValueError as error:
        raise ValueError(f"{path}: {error}") from error
    _drop_summary_rows(source)
    columns = {}
    for name in names:
        if name in ignored:
            continue
        numeric = name not in as_text and source.holds_numbers(name)
        column = source.numbers(name) if numeric else labels(source.cells[name])
        titles = source.titles.get(name)
        if numeric and titles and _COUNTER.fullmatch(titles[0]) and _counts_rows(column):
            notes.append(f"Left out column {name!r}: it numbers the rows.")
        else:
            columns[name] = column
    table = pd.DataFrame(columns).reset_index(drop=True)
    table.attrs = {"notes": notes, "titles": source.titles, "columns": names}
    return table


def read_sheet(
    path: PathLike,
    sheet: str | int | None = None,
    encoding: str | None = None,
    *,
    header_row: int | None = None,
    decimal: str | None = None,
    verbatim: bool = False,
) -> Sheet:
    """The table's cells; ``verbatim`` leaves a text file's numbers as they were typed."""
    check_number("header_row", header_row, 0, 100, whole=True, also=[None])
    check_choice("decimal", decimal, [".", ",", None])
    content = read_bytes(path)
    try:
        source = open_source(content, sheet, encoding)
        if header_row is None:
            layout = find_layout(source.head)
        else:
            layout = Layout([header_row - 1] if header_row else [], header_row)
        body = source.head[layout.first_row :]
        if not any(label(cell) for row in body for cell in row):
            raise ValueError("the table has no rows of data.")
        decimal = decimal or decimal_mark(
            (cell for row in body for cell in row[:100]), source.usual_decimal
        )
        width = max(map(len, source.head))
        cells = source.cells(layout.first_row, width, None if verbatim else decimal)
        return _tidy(str(path), source, layout, cells, decimal)
    except (ValueError, LookupError, OverflowError, csv.Error) as error:
        raise ValueError(f"{path}: {str(error).strip()}") from error
    except python_calamine.CalamineError as error:
        raise ValueError(f"{path}: the workbook is damaged or locked ({error}).") from error


def _tidy(
    path: str,
    source: TextSource | WorkbookSource,
    layout: Layout,
    cells: pd.DataFrame,
    decimal: str,
) -> Sheet:
    """Name the columns, and drop empty rows and the unnamed columns that hold next to nothing."""
    cells.index, notes = cells.index + layout.first_row + 1, list(source.notes)
    header = [
        [" ".join(label(cell).split()) for cell in source.head[i]] for i in layout.header_rows
    ]
    filled = _filled(cells)
    n_rows = filled.any(axis=1).sum()
    places: dict[str, int] = {}
    titles: dict[str, list[str]] = {}
    for j, count in filled.sum().items():
        given = [row[j] for row in header if j < len(row) and row[j]]
        if not given and not count:
            continue
        if header and not given:
            row = filled[j].idxmax()
            # In a text file, such a cell means that a stray separator has shifted its row.
            if source.separator and j >= max(map(len, header)):
                raise ValueError(f"row {row} has more cells than the header.")
            if 2 * count < n_rows:
                notes.append(f"Left out {xl_rowcol_to_cell(row - 1, j)} and below: it has no name.")
                continue
        name = unused_name(given[0] if given else f"column {len(places) + 1}", places)
        places[name] = j
        if header:
            titles[name] = given or [""]
    kept = list(places.values())
    cells = cells.loc[filled[kept].any(axis=1), kept].set_axis(list(places), axis=1)
    if cells.empty:
        raise ValueError("the table has no rows of data.")
    if not header:
        start = cells.index[0]
        notes.append(f"Found no header (see --header-row); the data start on row {start}.")
    elif layout != ([0], 1) or is_number(next(iter(places))):
        names_row = layout.header_rows[0] + 1
        notes.append(f"Row {names_row} names the columns; the data start on row {cells.index[0]}.")
    return Sheet(path, cells, places, titles, decimal, notes)


def _filled(cells: pd.DataFrame) -> pd.DataFrame:
    filled = cells.notna()
    for j in cells.select_dtypes(exclude=["number", "bool"]):
        blanks = [
            cell for cell in cells[j].unique().tolist() if isinstance(cell, str) and cell.isspace()
        ]
        filled[j] &= ~cells[j].isin(blanks)
    return filled


def _drop_summary_rows(sheet: Sheet) -> None:
    """A last row of totals or means is no measurement."""
    first: Any = sheet.cells.iloc[:, 0]
    while len(first) > 1 and _SUMMARY.fullmatch(label(first.iloc[-1]).rstrip(":：")):
        if (first == first.iloc[-1]).sum() > 1:
            break
        sheet.notes.append(f"Left out row {first.index[-1]}: it is marked {first.iloc[-1]!r}.")
        sheet.cells, first = sheet.cells.iloc[:-1], first.iloc[:-1]


def _counts_rows(column: pd.Series) -> bool:
    return len(column) > 2 and column.is_unique and not (column % 1).any()
