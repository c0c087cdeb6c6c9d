"""Text whose cells are parted by tabs, semicolons, commas, bars or spaces."""

import codecs
import csv
import io
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import pairwise
from typing import Any

import chardet

from evonet.limits import check_limit
from evonet.tables.sources.grid import Grid, cells_of
from evonet.tables.values import is_number

# With more, chardet guesses worse. Without ASCII, it scores a plain file against every language.
_ENCODINGS = ["ascii", "utf-8", "utf-8-sig", "utf-16", "gb18030", "cp1252"]
_SEPARATORS = ["\t", ";", ",", "|", " "]
_COMMENT = re.compile(r"\s*$|[#%](?![,;\t|])")
_SAMPLE_LINES, _SAMPLE_CHARACTERS = 100, 2000


def decoded(content: bytes, encoding: str | None) -> tuple[str, list[str]]:
    """The text, and a note if its encoding is a guess other than UTF-8."""
    name = encoding or chardet.detect(
        content, include_encodings=_ENCODINGS, max_bytes=len(content) + 1
    ).get("encoding")
    if name is None or "\0" in (text := content.decode(name).removeprefix("\ufeff")):
        raise ValueError("this is not a text table, a workbook, or a MATLAB file.")
    name = codecs.lookup(name).name
    guessed = not (encoding or name.startswith("utf-8") or text.isascii())
    return text, [f"Read the text as {name}; --encoding names another encoding."] * guessed


def read_text(text: str) -> Grid:
    lines = _without_comments(io.StringIO(text, newline=None).readlines())
    filled = [line for line in lines if not line.isspace()]
    sample = [line[:_SAMPLE_CHARACTERS] for line in filled[:: 1 + len(filled) // _SAMPLE_LINES]]
    separator = max(_SEPARATORS, key=lambda mark: _plausibility(sample, mark))
    # Runs of spaces align the columns, and part them only once.
    n_cells = len(lines) + (len(text) // 8 if separator == " " else text.count(separator))
    check_limit("cells in a text file", n_cells)
    rows = list(_rows(lines, separator))
    check_limit("cells in a text file", len(rows) * max(map(len, rows), default=0))
    return Grid(cells_of(rows), [], separator)


def _without_comments(lines: list[str]) -> list[str]:
    """Blank the lines at the top that begin with # or %. The last may name the columns."""
    count = next((i for i, line in enumerate(lines) if not _COMMENT.match(line)), len(lines))
    last = lines[count - 1].strip() if count else ""
    # A lone line such as "% carbon,load,wear" is a header, and its first name is "% carbon".
    if count == 1 and not last.startswith("# "):
        return lines
    numbers_follow = any(map(is_number, re.split(r"[\s,;|]+", "".join(lines[count : count + 1]))))
    kept = [last[1:].lstrip() + "\n"] if last and numbers_follow else []
    return ["\n"] * (count - len(kept)) + kept + lines[count:]


def _split(lines: Iterable[str], separator: str) -> Any:
    return csv.reader(lines, delimiter=separator, skipinitialspace=True)


def _rows(lines: list[str], separator: str) -> Iterator[list[str]]:
    """A quoted cell may span lines, but a stray quote must not swallow the rows that follow it."""
    reader, start = _split(lines, separator), 1
    try:
        for row in reader:
            if reader.line_num > start and any(_holds_rows(c, separator, len(row)) for c in row):
                break
            yield row
            start = reader.line_num + 1
        else:
            return
    except csv.Error:  # the cell has outgrown every real one
        pass
    raise ValueError(
        f'line {start} opens a quote (") that runs on over the rows below it. Remove it, or write '
        'it twice inside a quoted cell, as in "3"" pipe".'
    )


def _holds_rows(cell: str, separator: str, width: int) -> bool:
    """Whether it has a row's worth of separators, with a line that begins or ends in a number."""
    lines = [line.split(separator) for line in cell.split("\n")]
    ends = [end for above, below in pairwise(lines) for end in [*above[1:], *below[:-1]]]
    return cell.count(separator) >= width - 1 and any(map(is_number, ends))


def _plausibility(lines: list[str], separator: str) -> tuple[bool, bool, float]:
    """A separator splits most lines alike, and into cells that are numbers."""
    rows = [next(_split([line], separator)) for line in lines]
    # A long line is cut short, so its width says nothing.
    widths = Counter(min(len(row), 50) for row in rows).most_common(1)
    if not widths or widths[0][0] < 2:
        return False, False, 0.0
    cells = [cell for row in rows[-10:] for cell in row[:50] if cell]
    numeric = sum(map(is_number, cells)) / max(len(cells), 1)
    return True, separator != " " or numeric > 0.5, widths[0][1] / len(rows) + numeric
