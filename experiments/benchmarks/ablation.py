"""What the default is made of: each part taken away in turn, and restarts in evolution's place."""

from collections.abc import Callable, Iterable
from contextlib import AbstractContextManager, nullcontext
from typing import Any, NamedTuple
from unittest.mock import patch

import numpy as np
import pandas as pd

from evonet.estimators import ESTIMATORS, fitting, single
from evonet.evolve import archive, fitness
from evonet.evolve.graph import founders, operators, screening
from evonet.evolve.graph.space import GraphSpace
from evonet.inspection.comparison.work import load_kernels
from experiments import tables
from experiments.benchmarks import formulas
from experiments.measuring import clipped_mean, geometric_mean, trial
from experiments.rivals import restarts
from experiments.setting import Setting, show

_ENDLESS = {"n_generations": 10**9, "n_iter_no_change": None}


class Change(NamedTuple):
    """Other parameters, or a part that no parameter reaches and is patched out."""

    parameters: dict[str, Any] = {}
    patched: Callable[[], AbstractContextManager[Any]] = nullcontext
    equal_time: bool = False
    task: str | None = None  # the only one that it changes


def _blind_gains(parent: Any, unit: int, lines: np.ndarray) -> np.ndarray:
    return np.full(len(lines), 100.0)


CHANGES = {
    "no evolution: the founders, refined": Change(
        _ENDLESS | {"algorithm": "es"}, lambda: patch.object(operators, "_MOST_ATTEMPTS", 0), True
    ),
    "evolution of one dense layer": Change(_ENDLESS | {"topology": "layers"}, equal_time=True),
    "mutations without screening": Change(
        _ENDLESS, lambda: patch.object(screening.Parent, "gains", _blind_gains), True
    ),
    "no crossover (ES)": Change({"algorithm": "es"}),
    "constants as the only founders": Change(
        patched=lambda: patch.object(founders, "PLANS", ["constant"])
    ),
    "tanh units alone": Change({"activation": "tanh"}),
    "no logarithms, warps or steps": Change({"warp": None}),
    "the evidence without left-out rows": Change(
        patched=lambda: patch.object(fitness, "LEFT_OUT_SHARE", 0)
    ),
    "no cost for the structure": Change(
        patched=lambda: patch.object(GraphSpace, "description_length", lambda *_: 0.0)
    ),
    "no credit for a classifier's weights": Change(
        patched=lambda: patch.object(fitness, "_CLASS_CREDIT", 0), task="classification"
    ),
    "no temperature or least probability": Change(
        patched=lambda: patch.multiple(
            single, best_temperature=lambda *_: 1.0, least_probability=lambda *_: 1e-12
        ),
        task="classification",
    ),
    "no projection": Change(
        patched=lambda: patch.object(fitting, "projected", lambda *given: given[2].fit),
        task="classification",
    ),
    "the best network, not the shortest as good": Change(
        patched=lambda: patch.object(archive, "_STANDARD_ERRORS", 0)
    ),
    "noise of one size": Change({"noise": "absolute"}, task="regression"),
}


def run(setting: Setting) -> None:
    load_kernels()
    count, columns = 1 if setting.quick else None, {}
    generated = formulas.tables(formulas.SUITE[:count])
    ratios = pd.DataFrame([_ratios(table, formulas.SPLITS[:count]) for table in generated])
    columns["formulas"], columns["worst formula"] = geometric_mean(ratios), ratios.max()
    for task in ESTIMATORS:
        suite = tables.suite(setting.data, task)[:count]
        ratios = pd.DataFrame(
            [_ratios(table, list(table.splits())[: count or 2]) for table in suite]
        )
        columns[task], columns[f"worst {task}"] = clipped_mean(ratios), ratios.max()
    show(
        "Held-out loss relative to the default",
        pd.DataFrame(columns).sort_values("classification", ascending=False),
    )


def _ratios(table: tables.Table, splits: Iterable[tuple[np.ndarray, np.ndarray]]) -> pd.Series:
    kind, rows = ESTIMATORS[table.task], []
    for seed, split in enumerate(splits):
        default = trial(kind(random_state=seed), table, *split)
        restarted = trial(restarts(table.task, default["seconds"], seed), table, *split)
        row = {"default": default["loss"], "restarted LM, at equal time": restarted["loss"]}
        for name, (parameters, patched, equal_time, task) in CHANGES.items():
            if task not in (None, table.task):
                continue
            model = kind(random_state=seed, max_time=default["seconds"] if equal_time else None)
            with patched():
                loss = trial(model.set_params(**parameters), table, *split)["loss"]
            row[name + ", at equal time" * equal_time] = loss
        rows.append(row)
    losses = pd.DataFrame(rows).mean()
    return losses.drop("default") / losses.default
