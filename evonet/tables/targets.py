"""Which column is to be predicted, and whether as a number or as a class."""

from typing import Any

import numpy as np
import pandas as pd

from evonet.tables.columns import listed
from evonet.tables.roles import COUNTERS, role_of
from evonet.tables.values import labels

_MOST_CLASS_CODES = 10


def usual_target(table: pd.DataFrame) -> tuple[str, list[str]]:
    """The last column that can be one, and a note on each that comes after it."""
    notes: list[str] = []
    for name in reversed(table.columns[1:]):
        if not (reason := _why_no_target(table[name])):
            return name, notes
        notes.append(f"Column {name!r} is not the target, because {reason}; see --target.")
    if table.shape[1] == 0:
        raise ValueError("No column is left to predict.")
    return table.columns[-1], []


def _why_no_target(column: pd.Series) -> str | None:
    role, text = role_of(column), not pd.api.types.is_numeric_dtype(column)
    if role == "empty" or column.nunique() == 1:
        return "it is empty" if role == "empty" else "it has only one value"
    if role == "date":
        return "it holds dates"
    if role in (*COUNTERS, "plan") or (text and column.nunique() > _most_classes(column)):
        return "it names the rows"
    return "it holds only a few remarks" if text and 4 * column.count() < len(column) else None


def _most_classes(column: pd.Series) -> float:
    return max(10, len(column) / 2)


def infer_task(y: Any) -> str:
    """Text, and a few small whole numbers that each recur, are classes."""
    frame = pd.DataFrame(y).infer_objects()
    if frame.shape[1] > 1:
        return "regression"
    column = frame.iloc[:, 0]
    if not pd.api.types.is_numeric_dtype(column) or pd.api.types.is_bool_dtype(column):
        return "classification"
    values = column.unique()
    few = 2 <= len(values) <= min(_MOST_CLASS_CODES, max(2, len(column) // 4))
    codes = few and not np.any(values % 1) and values.max() - values.min() <= _MOST_CLASS_CODES
    return "classification" if codes else "regression"


def checked_target(y: Any, names: list[str], task: str) -> Any:
    text = list(pd.DataFrame(y).select_dtypes(exclude="number"))
    if task == "regression":
        if text:
            raise ValueError(f"The target {listed(text)} holds text, so it cannot be regressed.")
        return y
    if len(names) > 1:
        raise ValueError(f"Classification takes one target; got {listed(names)}.")
    y = labels(y) if text or (y % 1).any() or y.abs().max() > 2**53 else y.astype(np.int64)
    if y.nunique() < 2:
        raise ValueError(f"The target {names[0]!r} has only one class, {y.tolist()[0]!r}.")
    if y.nunique() > _most_classes(y):
        raise ValueError(
            f"The target {names[0]!r} has {y.nunique()} different labels in {len(y)} rows, so they "
            "are not classes. Name the column to predict with --target."
        )
    return y
