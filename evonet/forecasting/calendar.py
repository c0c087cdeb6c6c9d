"""Evenly spaced times. A *place* counts the steps since the first."""

from typing import Annotated, Any, Literal

import numpy as np
import pandas as pd
from msgspec import Meta, Struct

from evonet.tables.columns import listed

_DAY = 86_400
_CYCLES = _DAY, 7 * _DAY, 365.25 * _DAY  # in seconds
_JITTER = 0.2  # of a step, by which a logger's clock may be off
_MOST_MISSING = 0.6  # of the periods
type Unit = Literal["number", "second", "business day", "month", "month end", "period"]


class Calendar(Struct):
    """``step`` is in ``unit``s. ``start`` is a number, or the first time as text."""

    unit: Unit
    start: Any
    step: Annotated[float, Meta(gt=0)]
    detail: str | None = None  # a period's frequency, or the time zone

    @classmethod
    def of(cls, times: pd.Index) -> Calendar:
        if times.hasnans:
            raise ValueError("A row has no time.")
        if times.has_duplicates:
            repeated = listed(times[times.duplicated()].unique().astype(str).tolist(), 3)
            raise ValueError(
                f"The time {repeated} comes more than once. A series has one row for each time: "
                "add up or average the others, or split the table."
            )
        calendar = _rough_calendar(times := times.sort_values())
        gaps = np.diff(calendar._offsets(times))
        least = np.quantile(gaps, 0.25, method="lower")
        step = float(gaps[gaps < (1 + 2 * _JITTER) * least].mean())
        digits = 12 if calendar.unit == "number" else 6 if step < 1 else 0
        calendar.step = round(step, digits) or step
        if len(times) < (1 - _MOST_MISSING) * (calendar.places(times)[-1] + 1):
            raise ValueError(f"Most of the periods between {times[0]} and {times[-1]} have no row.")
        return calendar

    def places(self, times: pd.Index) -> np.ndarray:
        steps = self._offsets(times) / self.step
        places = np.rint(steps).astype(np.int64)
        if (odd := (np.abs(steps - places) > _JITTER) | pd.Index(places).duplicated()).any():
            raise ValueError(
                f"The times are not evenly spaced: {times[odd][0]} falls between steps."
            )
        return places

    def times(self, places: np.ndarray) -> pd.Index:
        offsets = places * self.step
        if self.unit == "number":
            values = np.round(self.start + offsets, 9)
            return pd.Index(values if np.any(values % 1) else values.astype(np.int64))
        whole = offsets.astype(np.int64)
        if self.unit == "period":
            first = pd.Period(self.start, self.detail).ordinal
            return pd.PeriodIndex.from_ordinals(first + whole, freq=self.detail)
        start = self._first_time()
        if self.unit == "second":
            times = start + pd.to_timedelta(offsets, unit="s").round("us")
        elif self.unit == "business day":
            days = np.busday_offset(start.date(), whole)
            times = pd.DatetimeIndex(days) + (start - start.normalize())
        else:
            end = pd.offsets.MonthEnd(0) if self.unit == "month end" else pd.Timedelta(0)
            times = pd.DatetimeIndex(start + pd.DateOffset(months=k) + end for k in whole.tolist())
        return times.tz_localize(self.detail) if times.tz is None else times

    def seasons(self) -> list[int] | None:
        """The steps in a day, a week and a year; None if the times are no dates."""
        if self.unit == "number":
            years = 1500 < self.start < 2200 and self.step <= 1
            return [round(1 / self.step)] if years else None
        if self.unit == "business day":
            return [5]
        times = self.times(np.array([0, 1]))
        first, second = times.to_timestamp() if self.unit == "period" else times
        step = (second - first).total_seconds()
        step = round(step / (30.44 * _DAY)) * _CYCLES[-1] / 12 if step >= 28 * _DAY else step
        return [round(cycle / step) for cycle in _CYCLES if round(cycle / step) > 1]

    def _first_time(self) -> pd.Timestamp:
        """Steps of under a day are true ones, and longer ones follow the clock on the wall."""
        start = pd.Timestamp(self.start)
        return start.tz_convert(self.detail) if start.tz else start

    def _offsets(self, times: pd.Index) -> np.ndarray:
        if self.unit == "number":
            return times.to_numpy(np.float64) - self.start
        if self.unit == "period":
            first = pd.Period(self.start, self.detail).ordinal
            return pd.PeriodIndex(times, freq=self.detail).asi8 - first
        start = self._first_time()
        times = pd.DatetimeIndex(times) if start.tz else pd.DatetimeIndex(times).tz_localize(None)
        if self.unit == "second":
            return (times - start).total_seconds().to_numpy()
        if self.unit == "business day":
            return np.busday_count(start.date(), times.to_numpy("datetime64[D]"))
        return (12 * (times.year - start.year) + times.month - start.month).to_numpy()


def _rough_calendar(times: pd.Index) -> Calendar:
    """Its unit and its start, from sorted times."""
    if isinstance(times, pd.PeriodIndex):
        return Calendar("period", str(times[0]), 1, times.freqstr)
    if not isinstance(times, pd.DatetimeIndex):
        return Calendar("number", float(times[0]), 1)
    zone, local = times.tz and str(times.tz), times.tz_localize(None)
    days = np.diff(local.to_numpy()) / np.timedelta64(1, "D")
    unit: Unit = "second"
    if days.min() >= 20 and (np.any(days % 7) or local.day.nunique() == 1):
        unit = "month end" if local.is_month_end.all() else "month"
    elif np.median(days) == days.min() == 1 and local.day_of_week.max() < 5 < days.sum():
        unit = "business day"
    return Calendar(unit, (times if days.min() < 0.9 else local)[0].isoformat(), 1, zone)
