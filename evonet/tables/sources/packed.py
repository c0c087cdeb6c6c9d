"""What the XML inside a workbook says, and its reader does not tell, or tells too late.

The reader makes room for the whole rectangle that a sheet's cells span, so that is measured first.
"""

import re
from collections.abc import Iterator
from typing import IO, Any, NamedTuple
from xml.etree import ElementTree
from zipfile import ZipFile

from xlsxwriter.utility import xl_cell_to_rowcol, xl_rowcol_to_cell

from evonet.limits import LIMITS, check_limit

Place = tuple[int, int]  # a row and a column, from 0
_CHUNK = 2**24
_FILLED = re.compile(rb'[<:]c r="([A-Z]+)(\d+)"[^/>]*>')
_FORMULA = re.compile(rb'<c r="(\w+)"([^/>]*)><f[^/>]*(?:/>|>[^<]*</f>)(?:<v>([^<]*)</v>)?')
_TABLE = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"


class Facts(NamedTuple):
    uncalculated: list[Place] = []  # formulas that have no value
    merges: Any = None  # their first and last places, where the reader does not find them


def xlsx_facts(archive: ZipFile, sheet: str) -> Facts:
    part, height, width = _xlsx_part(archive, sheet), 0, 0
    values: dict[bytes, bytes] = {}  # of the formulas, by cell
    check_limit("unpacked bytes in a workbook", archive.getinfo(part).file_size)
    with archive.open(part) as file:
        for rows in _whole_rows(file):
            if filled := _FILLED.findall(rows):
                letters = max({letters for letters, _ in filled}, key=lambda s: (len(s), s))
                row, column = xl_cell_to_rowcol((letters + filled[-1][1]).decode())
                height, width = max(height, row + 1), max(width, column + 1)
                _check_extent(height, width)
            if b"<f" in rows:  # one that gives text may rightly give none
                found = _FORMULA.findall(rows)
                values |= {cell: value for cell, kind, value in found if b'"str"' not in kind}
    # Some programs write 0 for every formula, and ask the spreadsheet to calculate on opening.
    deferred = b'fullCalcOnLoad="1"' in archive.read("xl/workbook.xml")
    none = (b"", b"0") if deferred and set(values.values()) == {b"0"} else (b"",)
    return Facts([xl_cell_to_rowcol(c.decode()) for c, value in values.items() if value in none])


def ods_facts(archive: ZipFile) -> dict[str, Facts]:
    check_limit("unpacked bytes in a workbook", archive.getinfo("content.xml").file_size)
    sheets, facts, row, width = {}, Facts([], []), 0, 0
    with archive.open("content.xml") as file:
        for _, element in ElementTree.iterparse(file):
            if element.tag == f"{_TABLE}table":
                sheets[element.get(f"{_TABLE}name", "")] = facts
                facts, row, width = Facts([], []), 0, 0
            elif element.tag == f"{_TABLE}table-row":
                reach = _ods_row(element, row, facts)
                row, width = row + _count(element, "rows-repeated"), max(width, reach)
                _check_extent(row, width if reach else 0)
                element.clear()
    return sheets


def _ods_row(element: ElementTree.Element, row: int, facts: Facts) -> int:
    """Add the row's facts, and return how far its filled cells reach."""
    column = reach = 0
    for cell in element:
        last = row + _count(cell, "rows-spanned") - 1, column + _count(cell, "columns-spanned") - 1
        if last != (row, column):
            facts.merges.append(((row, column), last))
        filled = len(cell) or any(key.endswith("value") for key in cell.attrib)
        if not filled and f"{_TABLE}formula" in cell.attrib:
            facts.uncalculated.append((row, column))
        column += _count(cell, "columns-repeated")
        reach = column if filled else reach
    return reach


def _count(element: ElementTree.Element, name: str) -> int:
    return int(element.get(f"{_TABLE}number-{name}", 1))


def _check_extent(height: int, width: int) -> None:
    if height * width > (limit := LIMITS["cells in a workbook"]):
        raise ValueError(
            f"the sheet reaches as far as {xl_rowcol_to_cell(height - 1, width - 1)}, which is "
            f"past the limit of {limit:,} cells. Delete any stray cells, or save the table as CSV."
        )


def _xlsx_part(archive: ZipFile, sheet: str) -> str:
    """The file inside the archive that holds this sheet."""
    book, links = (
        ElementTree.fromstring(archive.read(f"xl/{name}"))
        for name in ("workbook.xml", "_rels/workbook.xml.rels")
    )
    entries = {entry.get("name"): entry.attrib for entry in book.findall(".//{*}sheet")}
    (key,) = (value for name, value in entries[sheet].items() if name.endswith("}id"))
    target = {link.get("Id"): link.get("Target", "") for link in links}[key]
    return target[1:] if target.startswith("/") else f"xl/{target}"


def _whole_rows(file: IO[bytes]) -> Iterator[bytes]:
    rest = b""
    while chunk := file.read(_CHUNK):
        rows, _, rest = (rest + chunk).rpartition(b"row>")
        yield rows
