"""What the default is made of: each part taken away in turn, and restarts in evolution's place."""

from typing import Any

import pandas as pd

from evonet import GA
from evonet.analysis.comparison import load_kernels
from evonet.estimators import ESTIMATORS
from experiments import tables
from experiments.measuring import geometric_mean, trial
from experiments.setting import Setting, show

CHANGES: dict[str, dict[str, Any]] = {
    "restarted LM, at equal time": {
        "algorithm": None,
        "population_size": 1,
        "n_generations": 10**9,
        "n_iter_no_change": None,
    },
    "one LM run of 10 units": {"algorithm": None, "population_size": 1, "hidden_size": 10},
    "two-point crossover for pooling": {"algorithm": GA(crossover="two_point")},
    "10 units for the size search": {"hidden_size": 10},
    "a fixed alpha of 0.01 for the evidence": {"alpha": 0.01},
    "L-BFGS for LM": {"refiner": "lbfgs"},
    "no warps": {"warp": None},
}


def run(setting: Setting) -> None:
    load_kernels()
    columns = {}
    for task in ESTIMATORS:
        suite = tables.suite(setting.data, task)[: 1 if setting.quick else None]
        losses = pd.DataFrame([_losses(table, setting) for table in suite])
        ratios = losses.drop(columns="default").div(losses.default, axis=0)
        columns[task] = geometric_mean(ratios)
        columns[f"worse on ({task})"] = (ratios > 1).sum().map(f"{{}} of {len(suite)}".format)
    show(
        "Held-out loss relative to the default: geometric mean over the tables",
        pd.DataFrame(columns),
    )


def _losses(table: tables.Table, setting: Setting) -> pd.Series:
    rows, splits = [], list(table.splits())
    for seed in setting.seeds(10):
        kind, split = ESTIMATORS[table.task], splits[seed % len(splits)]
        default = trial(kind(random_state=seed), table, *split)
        row = {"default": default["loss"]}
        for name, change in CHANGES.items():
            limit = default["seconds"] if "equal time" in name else None
            row[name] = trial(kind(random_state=seed, max_time=limit, **change), table, *split)[
                "loss"
            ]
        rows.append(row)
    return pd.DataFrame(rows).mean()
