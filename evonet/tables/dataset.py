"""A table split into inputs and targets."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from evonet.checks import check_choice
from evonet.tables.columns import Column, find_column, listed
from evonet.tables.encoder import why_unusable
from evonet.tables.values import labels

_MOST_CLASS_CODES = 10


class Dataset(NamedTuple):
    X: pd.DataFrame
    y: pd.Series | pd.DataFrame
    task: str
    notes: list[str]


def split_table(
    table: pd.DataFrame, targets: Sequence[Column] = (), task: str | None = None
) -> Dataset:
    """The target is the last column unless named. Rows without it, and useless inputs, go."""
    check_choice("task", task, ["regression", "classification", None])
    notes, in_file = list(table.attrs.get("notes", [])), table.attrs.get("columns", list(table))
    names = [find_column(in_file, key, table.attrs.get("titles")) for key in targets]
    names = list(dict.fromkeys(names)) or list(table.dropna(axis=1, how="all"))[-1:]
    table = table.copy(deep=False)
    table.attrs = {}
    if not names or not set(names) <= set(table):
        raise ValueError(f"The target column {listed(names)} is empty or was left out.")
    complete = table[names].notna().all(axis=1)
    if not complete.all():
        notes.append(f"Left out {(~complete).sum()} of {len(table)} rows: they have no target.")
        table = table[complete]
    if len(table) < 2:
        raise ValueError(f"Only {len(table)} rows have a value for {listed(names)}; a fit needs 2.")

    X, y = table.drop(columns=names), table[names] if len(names) > 1 else table[names[0]]
    reasons = {name: reason for name in X if (reason := why_unusable(X[name]))}
    notes += [f"Left out column {name!r}: {reason}." for name, reason in reasons.items()]
    X = X.drop(columns=list(reasons))
    if X.shape[1] == 0:
        raise ValueError(" ".join([f"No column is left to predict {listed(names)} from.", *notes]))
    if gaps := [f"{count} in {name!r}" for name, count in X.isna().sum().items() if count]:
        notes.append(f"Missing inputs get their column's median or mode: {', '.join(gaps)}.")
    for name in table.select_dtypes(exclude="number").columns.difference(list(reasons)):
        if alike := _alike(labels(table[name]).dropna().unique()):
            notes.append(f"In {name!r}, these count as different labels: {listed(alike)}.")
    task = task or infer_task(y)
    return Dataset(X, _checked_target(y, names, task), task, notes)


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


def _alike(texts: Sequence[str]) -> list[str]:
    """Those that differ only in case, width or a full stop, and so may be slips of typing."""
    keys = pd.Series(texts, dtype=object).str.normalize("NFKC").str.casefold().str.rstrip(".")
    return sorted(
        text for text, shared in zip(texts, keys.duplicated(keep=False), strict=True) if shared
    )


def _checked_target(y: Any, names: list[str], task: str) -> Any:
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
    if y.nunique() > max(10, len(y) / 2):
        raise ValueError(
            f"The target {names[0]!r} has {y.nunique()} different labels in {len(y)} rows, so they "
            "are not classes. Name the column to predict with --target."
        )
    return y
