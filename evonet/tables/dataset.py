"""A table split into inputs and targets, with the columns that are neither put to their use."""

from collections.abc import Collection, Sequence
from itertools import compress
from typing import Any, NamedTuple

import pandas as pd

from evonet.checks import check_choice
from evonet.tables.columns import listed
from evonet.tables.design import Design, by_both, by_group, by_time
from evonet.tables.encoder import MOST_LEVELS, as_table
from evonet.tables.roles import COUNTERS, Role, may_be_group, role_of
from evonet.tables.targets import checked_target, infer_task, usual_target
from evonet.tables.values import labels

NONE = "none"  # in place of the group's or the time's column: do not look for one
_LEAST_TIMES = 3
_REASONS = {
    "empty": "it is empty",
    "remark": "it holds only one text. If a blank means something, write that in",
    "identifier": "it names or numbers the rows",
    "run order": "it names or numbers the rows",
    "plan": "it describes the plan of the runs, and is no setting",
    "group": "its labels repeat, as those of batches or specimens do",
    "date": "it holds dates or times",
}


class Inputs(NamedTuple):
    X: pd.DataFrame
    design: Design
    row_names: pd.Series  # by the table's identifier, or else by its index
    notes: list[str]


class Dataset(NamedTuple):
    X: pd.DataFrame
    y: pd.Series | pd.DataFrame
    task: str
    design: Design
    row_names: pd.Series
    notes: list[str]


def split_table(
    table: pd.DataFrame, targets: Sequence[str] = (), task: str | None = None, **roles: Any
) -> Dataset:
    """Rows without a target go. ``roles`` are the options of ``find_inputs``."""
    check_choice("task", task, ["regression", "classification", None])
    names = list(dict.fromkeys(targets))
    notes: list[str] = []
    stated = [roles.get("group"), roles.get("time")]
    if not names:
        name, notes = usual_target(table.drop(columns=stated, errors="ignore"))
        names = [name]
    if not set(names) <= set(table) or set(names) & set(stated):
        raise ValueError(f"The target {listed(names)} is left out, or is the group or the time.")
    complete = table[names].notna().all(axis=1)
    if not complete.all():
        rows = listed(table.index[~complete].tolist(), 5)
        notes.append(f"Left out {(~complete).sum()} of {len(table)} rows with no target: {rows}.")
        table = table[complete]
    if len(table) < 2:
        raise ValueError(f"Only {len(table)} rows have a value for {listed(names)}; a fit needs 2.")
    y = table[names] if len(names) > 1 else table[names[0]]
    X, design, row_names, more = find_inputs(table.drop(columns=names), **roles)
    notes += more
    if X.shape[1] == 0:
        raise ValueError(" ".join([f"No column is left to predict {listed(names)} from.", *notes]))
    if gaps := [f"{count} in {name!r}" for name, count in X.isna().sum().items() if count]:
        notes.append(f"Missing inputs get their column's median or mode: {', '.join(gaps)}.")
    for name in table[[*X, *names]].select_dtypes(exclude="number"):
        if alike := _alike(labels(table[name]).dropna().unique()):
            notes.append(f"In {name!r}, these count as different labels: {listed(alike)}.")
    task = task or infer_task(y)
    return Dataset(X, checked_target(y, names, task), task, design, row_names, notes)


def find_inputs(
    table: pd.DataFrame,
    group: str | None = None,
    time: str | None = None,
    keep: Collection[str] = (),
) -> Inputs:
    """Find the columns of the groups and of time, unless they are named. ``keep`` are inputs."""
    roles: dict[str, Role] = {
        name: "input" if name in keep else role_of(table[name], first=place == 0)
        for place, name in enumerate(table)
    }
    numeric = table.select_dtypes("number").columns
    if not {"input", "elapsed time"} & {role for name, role in roles.items() if name != group}:
        # A table's only input stays, whatever it looks like.
        roles |= {name: "input" for name in numeric[-1:] if roles[name] != "empty"}
    inputs = [name for name, role in roles.items() if role not in _REASONS and name != group]
    design, notes = _design(table, roles, group, time, timeless=len(inputs) < 2)
    for name, role in roles.items():
        if role in _REASONS and name not in (group, time):
            labelled = role in (*COUNTERS, "group", "plan") and table[name].nunique() <= MOST_LEVELS
            possible = labelled or (name in numeric and role != "empty")
            remedy = " To use it as an input, name it with --keep." * possible
            notes.append(f"Left out column {name!r}: {_REASONS[role]}.{remedy}")
        elif not (design.column or group or name in keep) and may_be_group(table[name]):
            notes.append(
                f"Column {name!r} is an input, but it may label groups. If you will predict for a "
                "new one, name it with --group."
            )
    label = next((name for name, role in roles.items() if role in COUNTERS), design.column)
    if order := next((name for name, role in roles.items() if role == "run order"), None):
        design = design._replace(run_order=pd.to_numeric(table[order]).to_numpy(float))
    return Inputs(table[inputs], design, _row_names(table, label), notes)


def inputs_and_design(X: Any, groups: Any, forward: bool, keep: Collection[str] = ()) -> Inputs:
    """For a table from Python. What its user has stated counts first, then an index of dates."""
    table = as_table(X)
    if groups is None and isinstance(table.index, pd.DatetimeIndex | pd.PeriodIndex):
        groups, forward = table.index, True
    stated = Design.of(groups, forward, len(table))
    if stated.groups is None:
        return find_inputs(table, keep=keep)
    return find_inputs(table, NONE, NONE, keep)._replace(design=stated)


def _design(
    table: pd.DataFrame, roles: dict[str, Role], group: str | None, time: str | None, timeless: bool
) -> tuple[Design, list[str]]:
    """``timeless`` says that a time among the inputs is the axis of a curve, and no history."""

    def found(*wanted: Role) -> str | None:
        names = (name for role in wanted for name in roles if roles[name] == role)
        return next((name for name in names if table[name].nunique() >= _LEAST_TIMES), None)

    group_name = group or next((name for name in roles if roles[name] == "group"), None)
    time_name = time or (found("date") if timeless else found("date", "elapsed time"))
    grouped = by_group(table[group_name]) if group_name in table else None
    timed = by_time(table[time_name]) if time_name in table else None
    if not (grouped and timed):
        return grouped or timed or Design(), []
    if both := by_both(grouped, timed):
        return both, []
    chosen, other = (grouped, "--group none") if group else (timed, f"--group {group_name!r}")
    return chosen, [
        f"The groups of {group_name!r} overlap in {time_name!r}, so the rows are held out by "
        f"{chosen.column!r} alone. For the other, pass {other}."
    ]


def _row_names(table: pd.DataFrame, label: str | None) -> pd.Series:
    names = "row " + table.index.to_series().astype(str)
    if label is None:
        return names
    texts = labels(table[label])
    return names.where(texts.isna(), f"{label} " + texts.fillna("") + " (" + names + ")")


def _alike(texts: Sequence[str]) -> list[str]:
    """Those that differ only in case, width or a full stop, and so may be slips of typing."""
    keys = pd.Series(texts, dtype=object).str.normalize("NFKC").str.casefold().str.rstrip(".")
    return sorted(compress(texts, keys.duplicated(keep=False)))
