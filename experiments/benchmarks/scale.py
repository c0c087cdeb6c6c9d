"""The default on long and on wide tables, on two cores, and at prediction."""

import tracemalloc
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.model_selection import GridSearchCV
from threadpoolctl import threadpool_limits

from evonet import EvoMLPRegressor
from evonet.inspection.baselines import scikit_mlp
from evonet.inspection.comparison.work import load_kernels
from experiments.benchmarks.speed import friedman
from experiments.measuring import seconds, trial
from experiments.setting import Setting, show
from experiments.tables import Table

SHAPES = [(10_000, 20), (100_000, 20), (1_000_000, 20), (1000, 3000), (20_000, 200)]


def run(setting: Setting) -> None:
    print("The tables are generated, from Friedman's first function.")
    load_kernels()
    shapes = [(500, 8)] if setting.quick else SHAPES
    show("The default fit", pd.DataFrame({f"{n:,} × {d:,}": _fit(n, d) for n, d in shapes}).T)
    X, y = friedman(2000 if setting.quick else 1_000_000, 20)
    show("Seconds", pd.DataFrame(_cores(X[: len(y) // 5], y[: len(y) // 5])).T)
    models = {"evonet": EvoMLPRegressor(random_state=0), "MLP": scikit_mlp("regression")}
    show("predict", pd.DataFrame({name: _predict(model, X, y) for name, model in models.items()}).T)


def _peak_megabytes(function: Any) -> float:
    tracemalloc.start()
    function()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak / 1e6


def _fit(n_rows: int, n_inputs: int) -> dict[str, float]:
    table = Table("", "regression", *friedman(n_rows + 5000, n_inputs))
    train, test = np.split(np.arange(n_rows + 5000), [n_rows])
    model = EvoMLPRegressor(random_state=0)
    ours, mlp = (trial(clone(m), table, train, test) for m in (model, scikit_mlp("regression")))
    X, y = table.X[:n_rows], table.y[:n_rows]
    return {
        "seconds": ours["seconds"],
        "seconds, n_jobs=2": seconds(partial(clone(model).set_params(n_jobs=2).fit, X, y)),
        "MLP seconds": mlp["seconds"],
        "RMSE": ours["loss"],
        "MLP RMSE": mlp["loss"],
        "peak MB beyond the data": _peak_megabytes(partial(model.fit, X, y)),
    }


def _cores(X: np.ndarray, y: np.ndarray) -> dict[str, dict[str, float]]:
    def search(n_jobs: int) -> Any:
        return EvoMLPRegressor(
            hidden_size=10, refiner=None, n_generations=100, n_jobs=n_jobs, random_state=0
        )

    def grid(n_jobs: int) -> Any:
        model = EvoMLPRegressor(n_jobs=n_jobs, random_state=0)
        return GridSearchCV(model, {"hidden_size": [6, 8]}, cv=2, n_jobs=2, refit=False)

    jobs = {
        f"GA alone, {len(y):,} rows": search,
        "a grid search on two cores, over such fits": grid,
    }
    return {
        name: {f"n_jobs={n}": seconds(partial(make(n).fit, X, y), 3) for n in (1, 2)}
        for name, make in jobs.items()
    }


def _predict(model: Any, X: np.ndarray, y: np.ndarray) -> dict[str, float]:
    seconds(partial(model.fit, X[:2000], y[:2000]))
    bare = model.regressor_[-1] if hasattr(model, "regressor_") else model  # without its scalers
    with threadpool_limits(1):
        return {
            "one row, µs": 1e6 * seconds(partial(bare.predict, X[:1]), 300),
            f"{len(y):,} rows, ms": 1e3 * seconds(partial(bare.predict, X), 3),
            "peak MB": _peak_megabytes(partial(bare.predict, X)),
        }
