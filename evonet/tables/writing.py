"""Tables as CSV and as workbooks, in which text stays text."""

import io
import json
import re
from typing import Any

import numpy as np
import pandas as pd
import xlsxwriter

from evonet.tables.values import FORMULA_START, is_number, label, number, plain_floats

_CODE = re.compile(r"0\d+|\d{16,}|[A-Za-z]+")
_MOST_SHEET_ROWS = 1_048_575


def to_csv(table: pd.DataFrame, decimal: str = ".") -> str:
    """Commas separate and points mark decimals, whatever ``decimal`` the cells were typed with."""

    def written(cell: Any) -> str:
        if not isinstance(cell, str):
            return label(cell)
        if decimal == "," and (value := number(cell, ",")) is not None and {".", ","} & set(cell):
            return label(value)
        # A spreadsheet would run such a cell as a formula.
        return "'" + cell if FORMULA_START.match(cell) and not is_number(cell) else cell

    safe = table.copy(deep=False)
    for name in safe.select_dtypes(exclude="integer"):
        if safe[name].dtype == object and decimal == "." and plain_floats(safe[name]) is not None:
            continue  # numbers, as they were typed
        codes, distinct = pd.factorize(safe[name])
        safe[name] = np.array([*map(written, distinct.tolist()), ""], object)[codes]
    return safe.to_csv(index=False, header=list(map(written, table.columns)), lineterminator="\n")


def to_json(table: pd.DataFrame, decimal: str = ".") -> str:
    rows = ([_typed(cell, decimal) for cell in row] for row in table.itertuples(index=False))
    return json.dumps([dict(zip(table.columns, row, strict=True)) for row in rows]) + "\n"


def to_workbook(table: pd.DataFrame, decimal: str = ".") -> bytes:
    if len(table) > _MOST_SHEET_ROWS:
        raise ValueError(f"A sheet holds {_MOST_SHEET_ROWS:,} rows, not {len(table):,}; use CSV.")
    file = io.BytesIO()
    with xlsxwriter.Workbook(file, {"in_memory": True}) as book:
        sheet = book.add_worksheet()
        for column, name in enumerate(table):
            sheet.write_string(0, column, name)
            for row, cell in enumerate(table[name].tolist(), start=1):
                if (value := _typed(cell, decimal)) is not None:
                    (sheet.write_string if isinstance(value, str) else sheet.write_number)(
                        row, column, value
                    )
    return file.getvalue()


def _typed(cell: Any, decimal: str) -> float | str | None:
    """A number where nothing is lost by making it one, and else the text."""
    text, value = label(cell), number(cell, decimal)
    if value is None or not np.isfinite(value) or _CODE.fullmatch(text):
        return text or None
    return int(value) if value.is_integer() and abs(value) < 2**53 else value
