"""Whether a point or a comma marks the decimals. "1.540" and "1,250" alone do not say."""

import re
from functools import cache, cached_property
from typing import Any

import pandas as pd

from evonet.tables.values import label, number

_EITHER = re.compile(r"[+\-−]?[$€£¥]? ?[1-9]\d{0,2}([.,])\d{3} ?[%€]?")
_HUNDREDS = re.compile(r"[1-9]\d\d")


class Decimals:
    """The evidence of all the cells. ``stated`` is the user's word, and settles every doubt."""

    def __init__(self, cells: pd.DataFrame, separator: str | None, stated: str | None) -> None:
        self.cells, self.separator, self.stated = cells, separator, stated
        self._shown_by = cache(self._first_clear_mark)

    def mark(self, name: str) -> str | None:
        """For one column; None if its cell at ``doubtful`` could be read either way."""
        if mark := self._shown_by(name) or self.stated:
            return mark
        if (row := self.doubtful(name)) is None:
            return "."
        if len(self._shown_by_any) == 1:
            return next(iter(self._shown_by_any))
        if "," in self.cells[name][row]:  # semicolons part the cells where commas are decimal
            return "," if self.separator == ";" and not self._shown_by_any else None
        # 980 beside 1.020 looks like thousands; and nobody writes 980 beside 1.020 otherwise.
        hundreds = any(_HUNDREDS.fullmatch(text) for text in self._texts(name))
        return None if hundreds or self.separator == ";" or self._shown_by_any else "."

    def doubtful(self, name: str) -> int | None:
        cells = self.cells[name].items()
        return next((row for row, c in cells if type(c) is str and _EITHER.fullmatch(c)), None)

    def with_points(self, name: str) -> pd.Series:
        """The column's cells as they were written, but with points for any decimal commas."""

        def rewritten(cell: Any) -> Any:
            marked = type(cell) is str and ("," in cell or "." in cell)
            return label(value) if marked and (value := number(cell, ",")) is not None else cell

        column = self.cells[name]
        return column.map(rewritten).astype(object) if self.mark(name) == "," else column

    @cached_property
    def _shown_by_any(self) -> set[str]:
        return {mark for name in self.cells if (mark := self._shown_by(name))}

    def _first_clear_mark(self, name: str) -> str | None:
        """That of the column's first cell that can be read in only one way."""
        marked = (text for text in self._texts(name) if "." in text or "," in text)
        readings = ([mark for mark in ".," if number(text, mark) is not None] for text in marked)
        return next((marks[0] for marks in readings if len(marks) == 1), None)

    def _texts(self, name: str) -> list[str]:
        return [cell for cell in self.cells[name].tolist() if type(cell) is str]
