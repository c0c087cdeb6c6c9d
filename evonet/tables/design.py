"""How a table's rows depend on each other, which decides how a model must be tested."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from evonet.calibration.folds import group_codes
from evonet.tables.times import date_readings, holds_clock_times, numbered_dates

_MOST_OVERLAP = 0.5  # of the groups, that may begin before the one before them has ended


class Design(NamedTuple):
    """With no ``groups`` the rows are independent. ``forward`` says that the groups are times."""

    groups: np.ndarray | None = None
    forward: bool = False
    column: str | None = None  # that it comes from
    run_order: np.ndarray | None = None  # of the whole table, where a column gives it

    @classmethod
    def of(cls, groups: Any, forward: bool, n_rows: int) -> Design:
        """From the ``groups`` and the ``calibration`` that a user of Python has given."""
        if groups is None:
            return cls(np.arange(n_rows), True) if forward else cls()
        return cls(group_codes(groups, n_rows), forward, getattr(groups, "name", None))

    def take(self, rows: np.ndarray) -> Design:
        return self if self.groups is None else self._replace(groups=self.groups[rows])

    @property
    def question(self) -> str:
        """What a score under this design answers."""
        by = f" (by {self.column!r})" if self.column else ""
        if self.forward:
            return f"The scores are for a later date{by}: each fit saw only earlier rows."
        if self.groups is not None:
            return f"The scores are for a new batch or group{by}: no fit saw any row of it."
        return "The scores are for a new row like those in the table: no fit saw it, or a copy."


def by_group(column: pd.Series) -> Design:
    if column.nunique() < 2:
        raise ValueError(f"Column {column.name!r} has one value, so it makes no groups.")
    return Design(group_codes(column, len(column)), False, str(column.name))


def by_time(column: pd.Series) -> Design:
    """A row with no time has that of the row above it."""
    if pd.api.types.is_numeric_dtype(column):
        dates = numbered_dates(column)
        times = column if dates is None else dates
    elif readings := date_readings(column):  # the day and the month, as they best sort the rows
        times = max(readings, key=lambda dates: abs(np.sign(dates.rank().diff()).sum()))
    elif holds_clock_times(column):  # they begin again at midnight
        times = pd.Series(np.arange(len(column)))
    else:
        example = column.dropna().head(1).tolist()
        raise ValueError(f"Column {column.name!r} holds no dates or numbers; it begins {example}.")
    return Design(group_codes(times.ffill().bfill(), len(column)), True, str(column.name))


def by_both(group: Design, time: Design) -> Design | None:
    """Whole groups in the order of time; None if they run side by side."""
    spans = pd.Series(time.groups).groupby(group.groups).agg(["min", "max"]).sort_values("min")
    if (spans["min"] < spans["max"].shift()).mean() > _MOST_OVERLAP:
        return None
    return time._replace(groups=spans.index.get_indexer(group.groups))
