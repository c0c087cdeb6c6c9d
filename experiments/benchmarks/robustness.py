"""The default beside a line and the MLP, on generated faults and on spoilt public tables."""

from collections.abc import Callable

import numpy as np
import pandas as pd

from experiments import tables
from experiments.awkward_tables import TABLES, beside_the_baselines, losses_on
from experiments.measuring import geometric_mean
from experiments.setting import Setting, show

Spoiler = Callable[[tables.Table, np.ndarray, np.random.Generator], tables.Table]


def _gross_errors(table: tables.Table, train: np.ndarray, rng: np.random.Generator) -> tables.Table:
    y, rows = table.y.astype(float), train[: len(train) // 30]
    y[rows] += 10 * y.std() * rng.choice([-1, 1], len(rows))
    return table._replace(y=y)


def _idle_inputs(table: tables.Table, _: np.ndarray, rng: np.random.Generator) -> tables.Table:
    return table._replace(X=np.column_stack([table.X, rng.normal(size=(len(table.y), 30))]))


def _slipped_points(
    table: tables.Table, train: np.ndarray, rng: np.random.Generator
) -> tables.Table:
    X, rows = table.X.copy(), train[: len(train) // 50]
    X[rows, rng.integers(X.shape[1], size=len(rows))] *= 100
    return table._replace(X=X)


SPOILERS: dict[str, Spoiler] = {
    "3% gross target errors": _gross_errors,
    "30 irrelevant inputs": _idle_inputs,
    "an input times 100 in 2% of rows": _slipped_points,
}


def run(setting: Setting) -> None:
    names = list(TABLES)[: 2 if setting.quick else None]
    means = {
        name: pd.DataFrame(losses_on(name, seed) for seed in setting.seeds(5)).mean()
        for name in names
    }
    table = pd.DataFrame(means).T
    table["to the better peer"] = _to_the_better_peer(table)
    show("Generated tables: held-out RMSE or log-loss, mean of the seeds", table)

    suite, rows = tables.suite(setting.data, "regression"), {}
    for name, spoil in list(SPOILERS.items())[: 1 if setting.quick else None]:
        losses = []
        for clean in suite[: 1 if setting.quick else None]:
            train, test = next(clean.splits())
            losses.append(
                beside_the_baselines(
                    spoil(clean, train, np.random.default_rng(0)), train, test, 0, "errors" in name
                )
            )
        ratios = _to_the_better_peer(pd.DataFrame(losses))
        rows[name] = {"geometric mean": geometric_mean(ratios), "worst table": ratios.max()}
    show("The regression suite, spoilt: RMSE relative to the better peer", pd.DataFrame(rows).T)


def _to_the_better_peer(losses: pd.DataFrame) -> pd.Series:
    """Where a table has gross errors, that of ``robust=True``."""
    ours = losses.get("robust=True", losses.evonet).fillna(losses.evonet)
    return ours / losses[["linear", "MLP"]].min(axis=1)
