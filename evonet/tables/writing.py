"""Tables as CSV and as workbooks, in which text stays text."""

import io
import json
import re
from collections.abc import Collection
from typing import Any

import numpy as np
import pandas as pd
import xlsxwriter

from evonet.tables.values import FORMULA_START, is_number, label, number, plain_floats

_CODE = re.compile(r"0\d+|\d{16,}|[A-Za-z]+|.*:.*")
_MOST_IN_A_SHEET = 1_048_575, 16_384


def to_csv(table: pd.DataFrame) -> str:

    def written(cell: Any) -> str:
        if not isinstance(cell, str):
            return label(cell)
        # A spreadsheet would run such a cell as a formula.
        return "'" + cell if FORMULA_START.match(cell) and not is_number(cell) else cell

    safe = table.copy(deep=False)
    for name in safe.select_dtypes(exclude="integer"):
        if safe[name].dtype == object and plain_floats(safe[name]) is not None:
            continue  # numbers, as they were typed
        codes, distinct = pd.factorize(safe[name])
        safe[name] = np.array([*map(written, distinct.tolist()), ""], object)[codes]
    return safe.to_csv(index=False, header=list(map(written, table.columns)), lineterminator="\n")


def csv_file(table: pd.DataFrame) -> bytes:
    return text_file(to_csv(table))


def text_file(text: str) -> bytes:
    """Excel takes a CSV file for UTF-8 only if it starts with the byte order mark."""
    return text.encode("utf-8" if text.isascii() else "utf-8-sig")


def to_json(table: pd.DataFrame, texts: Collection[Any] = ()) -> str:
    """The columns named in ``texts`` hold labels, even where those look like numbers."""
    rows = zip(*(_typed_cells(table[name], name in texts) for name in table), strict=True)
    return json.dumps([dict(zip(table.columns, row, strict=True)) for row in rows]) + "\n"


def to_workbook(table: pd.DataFrame, texts: Collection[Any] = ()) -> bytes:
    for count, most, what in zip(table.shape, _MOST_IN_A_SHEET, ("rows", "columns"), strict=True):
        if count > most:
            raise ValueError(f"A sheet holds {most:,} {what}, not {count:,}; use CSV.")
    file = io.BytesIO()
    with xlsxwriter.Workbook(file, {"in_memory": True}) as book:
        sheet = book.add_worksheet()
        for column, name in enumerate(table):
            sheet.write_string(0, column, name)
            for row, value in enumerate(_typed_cells(table[name], name in texts), start=1):
                if value is not None:
                    write = sheet.write_string if isinstance(value, str) else sheet.write_number
                    if write(row, column, value):  # it reports a cut text, and raises nothing
                        raise ValueError(f"A text in {name!r} is too long for a sheet; use CSV.")
    return file.getvalue()


def _typed_cells(column: pd.Series, as_text: bool) -> list[Any]:
    return [label(cell) or None if as_text else _typed(cell) for cell in column.tolist()]


def _typed(cell: Any) -> float | str | None:
    """A number where nothing is lost by making it one, and else the text."""
    text, value = label(cell), number(cell, ".")
    if value is None or not np.isfinite(value) or _CODE.fullmatch(text):
        return text or None
    return int(value) if value.is_integer() and abs(value) < 2**53 else value
