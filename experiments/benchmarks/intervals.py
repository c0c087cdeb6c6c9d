"""How often the 90% interval holds new rows, on each kind of awkward table."""

import warnings
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from evonet import EvoMLPRegressor, NoSkillWarning, TableEncoder
from evonet.model import Pipeline
from experiments.awkward_tables import TABLES
from experiments.setting import Setting, show

_N_NEW = 1000


class Case(NamedTuple):
    """The rows before ``n_train`` are fitted, and of the others the ``counted`` are scored."""

    X: Any
    y: np.ndarray
    n_train: int
    counted: np.ndarray | None = None
    fitting: dict[str, np.ndarray] = {}
    calibration: str = "auto"


def _rows(rng: np.random.Generator, n_train: int, n_inputs: int = 4) -> tuple[Any, np.ndarray]:
    X = rng.normal(size=(n_train + _N_NEW, n_inputs))
    return X, 2 * X[:, 0] + np.sin(2 * X[:, 1])


def _more_columns_than_rows(rng: np.random.Generator) -> Case:
    X, signal = _rows(rng, 60, 100)
    return Case(X, signal + rng.normal(0, 0.5, len(X)), 60)


def _weights(rng: np.random.Generator) -> Case:
    X, signal = _rows(rng, 200)
    fitting = {"sample_weight": rng.integers(1, 11, 200)}
    return Case(X, signal + rng.normal(0, 1, len(X)), 200, fitting=fitting)


def _noise_grows(loud: bool) -> Callable[[np.random.Generator], Case]:
    def make(rng: np.random.Generator) -> Case:
        X, signal = _rows(rng, 400)
        y = signal + 0.3 * np.exp(X[:, 2]) * rng.normal(size=len(X))
        return Case(X, y, 400, X[:, 2] > 0.8 if loud else X[:, 2] < -0.8)

    return make


def _small_positive_values(rng: np.random.Generator) -> Case:
    X, signal = _rows(rng, 100)
    return Case(X, np.exp(signal + rng.normal(0, 0.3, len(X))), 100, signal < -1)


def _missing_input(rng: np.random.Generator) -> Case:
    X, signal = _rows(rng, 200)
    X[200:, 0] = np.nan
    return Case(X, signal + rng.normal(0, 0.2, len(X)), 200)


def _unseen_category(rng: np.random.Generator) -> Case:
    X, signal = _rows(rng, 200)
    levels = np.r_[rng.integers(8, size=200), 8 + np.arange(_N_NEW)]
    y = signal + rng.normal(0, 2, 8 + _N_NEW)[levels] + rng.normal(0, 0.2, len(X))
    return Case(pd.DataFrame(X).assign(kind=[f"kind {k}" for k in levels]), y, 200)


def _unlike_rows(rng: np.random.Generator) -> Case:
    """In training, two inputs nearly agree. In the new rows they do not, and both matter."""
    X, _ = _rows(rng, 200)
    X[:200, 1] = X[:200, 0] + rng.normal(0, 0.1, 200)
    y = X[:, 0] + np.tanh(X[:, 1]) + 0.3 * X[:, 0] * X[:, 1] + rng.normal(0, 0.2, len(X))
    return Case(X, y, 200, np.abs(X[:, 0] - X[:, 1]) > 0.5)


def _new_specimens(rng: np.random.Generator) -> Case:
    X, signal = _rows(rng, 50)
    rows = np.r_[np.repeat(np.arange(50), 3), 50 + np.arange(_N_NEW)]
    y = (signal + rng.normal(0, 0.7, len(X)))[rows] + rng.normal(0, 0.05, len(rows))
    return Case(X[rows], y, 150)


def _new_batches(rng: np.random.Generator) -> Case:
    X, signal = _rows(rng, 200)
    batches = np.r_[np.repeat(np.arange(20), 10), 20 + np.arange(_N_NEW)]
    X[:, 3] = rng.normal(size=20 + _N_NEW)[batches]  # it gives the batch away
    y = signal + rng.normal(0, 1, 20 + _N_NEW)[batches] + rng.normal(0, 0.1, len(X))
    return Case(X, y, 200, fitting={"groups": batches[:200]})


def _later_rows(rng: np.random.Generator) -> Case:
    X, signal = _rows(rng, 300)
    X[:, 3], drift = rng.normal(0, 0.1, (2, len(X))).cumsum(axis=1)
    y = signal + drift + rng.normal(0, 0.2, len(X))
    return Case(X, y, 300, np.arange(len(X)) < 340, calibration="forward")


def _awkward(name: str) -> Callable[[np.random.Generator], Case]:
    return lambda rng: Case(*TABLES[name](rng))


KINDS: dict[str, Callable[[np.random.Generator], Case]] = {
    "60 rows, 100 inputs, 2 relevant": _more_columns_than_rows,
    "whole-number weights": _weights,
    "noise that grows with an input: the loud rows": _noise_grows(True),
    "noise that grows with an input: the quiet rows": _noise_grows(False),
    "a positive target: its small values": _small_positive_values,
    "the main input missing": _missing_input,
    "an unseen category": _unseen_category,
    "rows in range, but unlike the training rows": _unlike_rows,
    "replicates: new specimens": _new_specimens,
    "groups: new batches": _new_batches,
    "drift: later rows": _later_rows,
}
_OTHERS = {name: _awkward(name) for name in TABLES if "classes" not in name}


def share_inside(kind: str, seed: int) -> float:
    X, y, n_train, counted, fitting, calibration = (KINDS | _OTHERS)[kind](
        np.random.default_rng(seed)
    )
    network = EvoMLPRegressor(calibration=calibration, random_state=seed)
    model = Pipeline([("encoder", TableEncoder()), ("network", network)])
    with warnings.catch_warnings(action="ignore", category=NoSkillWarning):
        model.fit(X[:n_train], y[:n_train], **{f"network__{k}": v for k, v in fitting.items()})
    lower, upper = model.predict_interval(X[n_train:])
    inside = (lower <= y[n_train:]) & (y[n_train:] <= upper)
    return float(np.mean(inside if counted is None else inside[counted[n_train:]]))


def run(setting: Setting) -> None:
    kinds = [*KINDS, *_OTHERS][1 if setting.quick else 0 : 3 if setting.quick else None]
    shares = pd.DataFrame({k: [100 * share_inside(k, s) for s in setting.seeds(10)] for k in kinds})
    table = pd.DataFrame({"mean": shares.mean(), "worst seed": shares.min()})
    table.loc["all kinds", "mean"] = shares.mean(axis=None)
    show("Generated tables: % of new rows inside the 90% interval", table.round(), 2)
