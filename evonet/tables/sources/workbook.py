"""Workbooks: .xlsx, .xls and .ods."""

import io
import zlib
from collections import defaultdict
from collections.abc import Callable
from functools import cache, partial
from typing import Any
from xml.etree.ElementTree import ParseError
from zipfile import BadZipFile, ZipFile

import python_calamine as calamine
from xlsxwriter.utility import xl_rowcol_to_cell

from evonet.limits import check_limit
from evonet.tables.columns import listed
from evonet.tables.sources.grid import Grid, cells_of
from evonet.tables.sources.packed import Facts, ods_facts, xlsx_facts
from evonet.tables.values import UNCALCULATED

_DAMAGE = (calamine.CalamineError, BadZipFile, zlib.error, ParseError, KeyError, EOFError)
_STRANGE_ARCHIVE = (RuntimeError, OSError)  # such as a password, or an unknown compression


def read_workbook(content: bytes, sheet: str | int | None) -> Grid:
    try:
        facts_of = _facts(content)
        book = calamine.CalamineWorkbook.from_filelike(io.BytesIO(content))

        @cache
        def load(name: str) -> tuple[Facts, calamine.CalamineSheet]:
            facts = facts_of(name)
            return facts, book.get_sheet_by_name(name, load_merged_cells=facts.merges is None)

        name = _chosen(book, sheet, lambda name: load(name)[1])
        rows, notes = _rows(*load(name))
    except (*_DAMAGE, *_STRANGE_ARCHIVE) as error:
        raise ValueError(f"the workbook is damaged or locked ({error}).") from error
    if sheet is None and len(book.sheet_names) > 1:
        notes.insert(0, f"Read sheet {name!r} of {book.sheet_names}; --sheet chooses another.")
    return Grid(cells_of(rows), notes)


def _facts(content: bytes) -> Callable[[str], Facts]:
    """By the sheet's name. An old binary workbook cannot outgrow the limits."""
    if not content.startswith(b"PK"):
        return lambda _: Facts()
    archive = ZipFile(io.BytesIO(content))
    if "content.xml" in archive.namelist():
        return ods_facts(archive).__getitem__
    xlsx = "xl/workbook.xml" in archive.namelist()
    shared = [part for part in archive.infolist() if not (xlsx and "worksheets/" in part.filename)]
    check_limit("unpacked bytes in a workbook", sum(part.file_size for part in shared))
    return partial(xlsx_facts, archive) if xlsx else lambda _: Facts()


def _chosen(book: Any, sheet: str | int | None, load: Callable[[str], Any]) -> str:
    """By default, the first visible sheet that holds a table, and so is no cover."""
    names = book.sheet_names
    if sheet is not None:
        numbered = {str(index + 1): name for index, name in enumerate(names)}
        if (name := sheet if sheet in names else numbered.get(str(sheet))) is None:
            raise ValueError(f"there is no sheet {sheet!r}; the sheets are {names}.")
        return str(name)
    usual = calamine.SheetVisibleEnum.Visible, calamine.SheetTypeEnum.WorkSheet
    visible = [entry.name for entry in book.sheets_metadata if (entry.visible, entry.typ) == usual]
    if not visible:
        raise ValueError(f"no sheet is visible; name one of {names} with --sheet.")
    return next((n for n in visible if min(load(n).height, load(n).width) > 1), visible[0])


def _rows(facts: Facts, sheet: Any) -> tuple[list[list[Any]], list[str]]:
    """With a merged cell's value in every cell that it covers."""
    rows = sheet.to_python(skip_empty_area=False, preserve_errors=True)
    for row, column in facts.uncalculated:
        rows += [[] for _ in range(row + 1 - len(rows))]
        rows[row] += [""] * (column + 1 - len(rows[row]))
        rows[row][column] = UNCALCULATED
    notes = _settle_errors(rows)
    merges = sheet.merged_cell_ranges if facts.merges is None else facts.merges
    for (top, left), (bottom, right) in merges:
        for row in rows[top : bottom + 1]:
            row[left : right + 1] = rows[top][left : left + 1] * len(row[left : right + 1])
    return rows, notes


def _settle_errors(rows: list[list[Any]]) -> list[str]:
    """A few cells such as #N/A are gaps. A column that is mostly errors keeps their text."""
    errors: dict[int, list[int]] = defaultdict(list)
    for i, row in enumerate(rows):
        if calamine.CellError in set(map(type, row)):
            for j, cell in enumerate(row):
                errors[j] += [i] * isinstance(cell, calamine.CellError)
    gaps = []
    for j, places in errors.items():
        few = 2 * len(places) < sum(row[j : j + 1] not in ([], [""]) for row in rows) - 1
        for i in places:
            rows[i][j] = "" if few else rows[i][j].value
        gaps += [xl_rowcol_to_cell(i, j) for i in places] * few
    return [f"These cells hold errors, and count as empty: {listed(gaps, 5)}."] * bool(gaps)
