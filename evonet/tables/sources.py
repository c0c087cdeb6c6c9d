"""Text files and workbooks, as grids of cells."""

import csv
import io
from collections import Counter
from functools import cache, partial
from itertools import islice
from typing import Any

import charset_normalizer
import pandas as pd
import python_calamine

from evonet.limits import check_limit
from evonet.tables.values import is_number

HEAD_ROWS = 200  # what the layout is worked out from
_ENCODINGS = ["utf_8", "utf_16", "gb18030", "cp1252"]  # left to itself, it reads GBK as Korean
_SEPARATORS = ["\t", ";", ",", "|", " "]


class TextSource:
    def __init__(self, content: bytes, encoding: str | None) -> None:
        text = _decode(content, encoding).removeprefix("\ufeff")
        if "\0" in text:
            raise ValueError("this is not a text table or a workbook (.xlsx, .xls, .ods).")
        self.content = text.encode()
        self.separator = max(_SEPARATORS, key=self._plausibility)
        self.head: list[list[Any]] = self._rows(self.separator, HEAD_ROWS)
        self.usual_decimal = "," if self.separator == ";" else None
        self.notes: list[str] = []

    def cells(self, first_row: int, width: int, decimal: str | None) -> pd.DataFrame:
        """Plain columns of numbers are parsed here, at C's speed, unless ``decimal`` is None."""
        check_limit("cells in a table", width * self.content.count(b"\n"))
        return pd.read_csv(
            self._lines(), sep=self.separator, names=range(width), skiprows=first_row,
            skip_blank_lines=False, skipinitialspace=True, keep_default_na=False, na_values=[""],
            decimal=decimal or ".", dtype=None if decimal else object, low_memory=False,
        )  # fmt: skip

    def _lines(self) -> io.TextIOWrapper:
        return io.TextIOWrapper(io.BytesIO(self.content), encoding="utf-8")

    def _rows(self, separator: str, count: int) -> list[list[Any]]:
        reader = csv.reader(self._lines(), delimiter=separator, skipinitialspace=True)
        return list(islice(reader, count))

    def _plausibility(self, separator: str) -> tuple[bool, bool, float]:
        """A separator splits most lines alike, and into cells that are numbers."""
        rows = [row for row in self._rows(separator, 40) if any(row)]
        widths = Counter(map(len, rows)).most_common(1)
        if not widths or widths[0][0] < 2:
            return False, False, 0.0
        cells = [cell for row in rows[-5:] for cell in row[:50] if cell]
        numeric = sum(map(is_number, cells)) / max(len(cells), 1)
        return True, separator != " " or numeric > 0.5, widths[0][1] / len(rows) + numeric


class WorkbookSource:
    separator = usual_decimal = None

    def __init__(self, content: bytes, sheet: str | int | None) -> None:
        book = python_calamine.CalamineWorkbook.from_filelike(io.BytesIO(content))
        names = book.sheet_names
        grid = cache(partial(book.get_sheet_by_name, load_merged_cells=False))
        if sheet is None:  # past any cover sheet
            tables = (
                name
                for name in names
                if len(names) == 1 or min(grid(name).height, grid(name).width) > 1
            )
            name = next(tables, next(iter(names), None))
        else:
            numbered = {str(index + 1): name for index, name in enumerate(names)}
            name = str(sheet) if sheet in names else numbered.get(str(sheet))
            if name is None:
                raise ValueError(f"there is no sheet {sheet!r}; the sheets are {names}.")
        self.rows = grid(name).to_python(skip_empty_area=False) if name else []
        self.head: list[list[Any]] = self.rows[:HEAD_ROWS]
        self.notes = []
        if sheet is None and len(names) > 1:
            self.notes.append(f"Read sheet {name!r} of {names}; --sheet chooses another.")

    def cells(self, first_row: int, width: int, decimal: str | None) -> pd.DataFrame:
        cells = pd.DataFrame(self.rows[first_row:], dtype=object)
        return cells.mask(cells == "").infer_objects()


def open_source(
    content: bytes, sheet: str | int | None, encoding: str | None
) -> TextSource | WorkbookSource:
    if content.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        return WorkbookSource(content, sheet)
    if sheet is not None:
        raise ValueError("a text file has no sheets to choose from.")
    return TextSource(content, encoding)


def _decode(content: bytes, encoding: str | None) -> str:
    if encoding:
        return content.decode(encoding)
    guess = charset_normalizer.from_bytes(content, cp_isolation=_ENCODINGS, threshold=1).best()
    if guess is None:
        raise ValueError("its text encoding is unknown; name it with --encoding.")
    return str(guess)
