"""Each kind of file, as a grid of cells that nothing has interpreted yet."""

import re

from evonet.tables.sources.arff import read_arff
from evonet.tables.sources.grid import Grid
from evonet.tables.sources.matlab import read_matlab
from evonet.tables.sources.text import decoded, read_text
from evonet.tables.sources.workbook import read_workbook

__all__ = ["Grid", "read_grid"]

_ARFF = re.compile(r"(?:\s|%[^\n]*\n)*+@relation\b", re.I)


def read_grid(content: bytes, suffix: str, sheet: str | int | None, encoding: str | None) -> Grid:
    """By the content, since files are often misnamed. Only an old MATLAB file has no mark."""
    if content.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        return read_workbook(content, sheet)
    if b"\0" in content[:1024] and (content.startswith(b"MATLAB") or suffix == ".mat"):
        return read_matlab(content, sheet)
    if sheet is not None:
        raise ValueError("a text file has no sheets to choose from.")
    text, notes = decoded(content, encoding)
    grid = read_arff(text) if suffix == ".arff" or _ARFF.match(text) else read_text(text)
    return grid._replace(notes=notes + grid.notes)
