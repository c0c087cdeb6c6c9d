"""Fitting, timing and scoring a model, on one core."""

import time
import warnings
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.exceptions import ConvergenceWarning
from sklearn.metrics import log_loss, root_mean_squared_error
from threadpoolctl import threadpool_limits

from evonet import EvoMLPRegressor
from evonet.estimators import EvoMLP
from experiments.tables import Table


def seconds(function: Callable[[], Any], repeats: int = 1) -> float:
    """The least of some runs, which is the one that other work disturbed least."""
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            function()
        times.append(time.perf_counter() - start)
    return min(times)


def trial(model: Any, table: Table, train: np.ndarray, test: np.ndarray) -> dict[str, float]:
    """The held-out RMSE or log-loss as "loss", the fit's "seconds", and what else applies."""
    with threadpool_limits(1):
        result = {"seconds": seconds(lambda: model.fit(table.X[train], table.y[train]))}
    X, y = table.X[test], table.y[test]
    if table.task == "classification":
        result["loss"] = log_loss(y, model.predict_proba(X), labels=model.classes_)
        result["error"] = 100 * np.mean(np.ravel(model.predict(X)) != y)
    else:
        result["loss"] = root_mean_squared_error(y, model.predict(X))
    if isinstance(model, EvoMLP):
        result["weights"] = model.n_weights_
    if isinstance(model, EvoMLPRegressor):
        lower, upper = model.predict_interval(X)
        result["coverage"] = 100 * np.mean((lower <= y) & (y <= upper))
    return result


def mean_over(
    model: Any, table: Table, splits: Iterable[tuple[np.ndarray, np.ndarray]]
) -> pd.Series:
    return pd.DataFrame(trial(clone(model), table, *split) for split in splits).mean()


def geometric_mean(values: Any) -> Any:
    return np.exp(np.log(values).mean())


def clipped_mean(ratios: Any) -> Any:
    """The geometric mean of ratios held to [½, 2], so that one table cannot carry it."""
    return geometric_mean(ratios.clip(0.5, 2))
