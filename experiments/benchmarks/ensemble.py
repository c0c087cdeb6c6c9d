"""What each part of an ensemble adds."""

from collections.abc import Callable, Iterable
from contextlib import AbstractContextManager, nullcontext
from typing import Any
from unittest.mock import patch

import numpy as np
import pandas as pd

from evonet.ensemble import distance
from evonet.estimators import ESTIMATORS, blending, fitting
from experiments import tables
from experiments.benchmarks import formulas
from experiments.measuring import clipped_mean, trial
from experiments.setting import Setting, show

_FIT_MEMBERS = fitting.fit_members
CHANGES: dict[str, Callable[[], AbstractContextManager[Any]]] = {
    "whole": nullcontext,
    "no radial layer": lambda: patch.object(blending, "_radial_layer", lambda *_: None),
    "no levels in its distance": lambda: patch.object(distance, "_REPEATED", 0),
    "equal weights for the members": lambda: patch.object(blending, "_ROWS_PER_POWER", np.inf),
    "only the first member": lambda: patch.object(
        fitting,
        "fit_members",
        lambda problem, plan, *rest: _FIT_MEMBERS(problem, plan._replace(n_members=1), *rest) * 8,
    ),
}


def run(setting: Setting) -> None:
    count = 1 if setting.quick else None
    suites = {"formulas": [(t, formulas.SPLITS) for t in formulas.tables(formulas.SUITE[:count])]}
    for task in ESTIMATORS:
        suites[task] = [(t, list(t.splits())) for t in tables.suite(setting.data, task)[:count]]
    columns = {}
    for name, suite in suites.items():
        ratios = pd.DataFrame([_ratios(table, splits[: count or 2]) for table, splits in suite])
        columns[name], columns[f"worst {name}"] = clipped_mean(ratios), ratios.max()
    show("Held-out loss relative to n_ensemble=8", pd.DataFrame(columns))


def _ratios(table: tables.Table, splits: Iterable[tuple[np.ndarray, np.ndarray]]) -> pd.Series:
    kind, rows = ESTIMATORS[table.task], []
    for seed, split in enumerate(splits):
        row = {"one network": trial(kind(random_state=seed), table, *split)["loss"]}
        for name, patched in CHANGES.items():
            with patched():
                row[name] = trial(kind(n_ensemble=8, random_state=seed), table, *split)["loss"]
        rows.append(row)
    losses = pd.DataFrame(rows).mean()
    return losses.drop("whole") / losses.whole
