"""The true value at the proposed best settings, beside kriging with differential evolution."""

import warnings
from collections.abc import Callable, Iterator
from importlib.util import find_spec
from typing import Any

import numpy as np
import pandas as pd
from scipy.optimize import differential_evolution
from scipy.stats import norm, rankdata

from evonet import EvoMLPRegressor, optimize_inputs
from experiments.benchmarks.formulas import SUITE
from experiments.measuring import seconds
from experiments.rivals import kriging
from experiments.setting import Setting, show

Function = Callable[[np.ndarray], np.ndarray]
_ROWS, _NOISE, _CORRELATION = 150, 0.02, 0.9
_MOST_DEVIATIONS = 4  # from a correlated pair's line; settings beyond that cannot be made


def _functions(count: int | None) -> Iterator[tuple[str, Function, np.ndarray]]:
    if not find_spec("uqtestfuns"):
        print("No uqtestfuns: using one small function.")
        X = np.random.default_rng(0).random((_ROWS, 3))
        yield "a bowl", lambda X: np.square(X - 0.4).sum(axis=1) + X[:, 0] * X[:, 1], X
        return
    import uqtestfuns

    for name in SUITE[:count]:
        function = getattr(uqtestfuns, name)()
        yield name, function, function.prob_input.get_sample(_ROWS, rng=0)


def _correlated(X: np.ndarray) -> np.ndarray:
    """The same values, with every second column reordered to follow the one before it."""
    X, rng = X.copy(), np.random.default_rng(0)
    for j in range(1, X.shape[1], 2):
        scores = _normal_scores(X[:, j - 1], X[:, j - 1])
        scores = _CORRELATION * scores + np.sqrt(1 - _CORRELATION**2) * rng.normal(size=len(X))
        X[:, j] = np.sort(X[:, j])[rankdata(scores).astype(int) - 1]
    return X


def _normal_scores(values: np.ndarray, column: np.ndarray) -> np.ndarray:
    return np.interp(
        values, np.sort(column), norm.ppf((np.arange(len(column)) + 0.5) / len(column))
    )


def _can_be_made(x: np.ndarray, X: np.ndarray) -> bool:
    scores = np.array([_normal_scores(*pair) for pair in zip(x, X.T, strict=True)])
    gaps = scores[1::2] - _CORRELATION * scores[: len(scores) // 2 * 2 : 2]
    return bool(np.all(np.abs(gaps) < _MOST_DEVIATIONS * np.sqrt(1 - _CORRELATION**2)))


def _trials(function: Function, X: np.ndarray, correlated: bool) -> Iterator[dict[str, Any]]:
    """The gain is over the best training row's true value, in deviations of the target."""
    exact = function(X)
    y = exact + np.random.default_rng(0).normal(0, _NOISE * exact.std(), len(X))
    model = EvoMLPRegressor(random_state=0).fit(X, y)
    with warnings.catch_warnings(action="ignore"):
        peer = kriging(X.shape[1]).fit(X, y)
    for goal, sign in ("max", 1), ("min", -1):
        found = []
        took = seconds(lambda: found.append(optimize_inputs(model, goal)))  # noqa: B023
        theirs = differential_evolution(
            lambda columns, sign=sign: -sign * peer.predict(columns.T),
            list(zip(X.min(axis=0), X.max(axis=0), strict=True)),
            vectorized=True, updating="deferred", polish=False, maxiter=300, tol=1e-4, seed=0,
        ).x  # fmt: skip
        settings = np.array([found[0].x.to_numpy(float), theirs])
        true, (_, lower, upper) = function(settings), found[0].outputs.iloc[0]
        gains = (sign * true - np.max(sign * exact)) / exact.std()
        made = [not correlated or _can_be_made(x, X) for x in settings]
        gains = np.where(made, gains, 0)  # the user is then left with the best row
        yield {
            "evonet's gain": gains[0], "kriging's gain": gains[1],
            "% at least as good": 100.0 * (gains[0] >= gains[1] - _NOISE),
            "% inside our 90% interval": 100.0 * (lower <= true[0] <= upper),
            "% that can be made, evonet": 100.0 * made[0],
            "% that can be made, kriging": 100.0 * made[1],
            "seconds": took,
        }  # fmt: skip


def run(setting: Setting) -> None:
    print("The tables are generated. A gain is over the best row, in deviations of the target.")
    summary = {}
    for kind, correlated in ("independent inputs", False), ("correlated inputs", True):
        results = {
            name: pd.DataFrame(
                _trials(function, _correlated(X) if correlated else X, correlated)
            ).mean()
            for name, function, X in _functions(1 if setting.quick else None)
        }
        table = pd.DataFrame(results).T
        show(f"The mean of the maximum and the minimum: {kind}", table, 2)
        gains = table.filter(like="gain").median().add_prefix("median of ")
        summary[kind] = pd.concat([table.mean(), gains])
    show("All the functions", pd.DataFrame(summary), 2)
