"""Generated tables with the faults of real ones."""

from collections.abc import Callable

import numpy as np
from scipy.special import softmax

from evonet.estimators import ESTIMATORS
from evonet.inspection.baselines import linear_model, scikit_mlp
from experiments.measuring import trial
from experiments.tables import Table

Made = tuple[np.ndarray, np.ndarray, int]  # X, y, and how many of the first rows are for training
_N_TEST = 2000


def _curve(Z: np.ndarray) -> np.ndarray:
    return np.sin(Z[:, 0]) + 0.5 * Z[:, 1] * Z[:, 2] + Z[:, 3]


def _plain(rng: np.random.Generator, n_train: int = 400, n_inputs: int = 5) -> Made:
    Z = rng.normal(size=(n_train + _N_TEST, n_inputs))
    return Z, _curve(Z) + rng.normal(0, 0.3, len(Z)), n_train


def _skewed_inputs(rng: np.random.Generator) -> Made:
    Z, y, n = _plain(rng)
    return np.exp(1.5 * Z), y, n


def _linear_in_heavy_tails(rng: np.random.Generator) -> Made:
    X = rng.standard_t(3, (400 + _N_TEST, 5))
    return X, X.sum(axis=1) + rng.normal(size=len(X)), 400


def _skewed_target(rng: np.random.Generator) -> Made:
    Z, y, n = _plain(rng)
    return Z, np.exp(0.7 * y), n


def _heavy_tailed_noise(rng: np.random.Generator) -> Made:
    Z, _, n = _plain(rng)
    return Z, _curve(Z) + 0.5 * rng.standard_t(2.5, len(Z)), n


def _target_outliers(rng: np.random.Generator) -> Made:
    Z, y, n = _plain(rng)
    y[: n // 20] += rng.normal(0, 30, n // 20)
    return Z, y, n


def _input_outliers(rng: np.random.Generator) -> Made:
    Z, y, n = _plain(rng)
    Z[np.arange(10), rng.integers(5, size=10)] = -999
    return Z, y, n


def _near_duplicates(rng: np.random.Generator) -> Made:
    Z, y, n = _plain(rng)
    return np.tile(Z, 4) + rng.normal(0, 1e-4, (len(Z), 20)), y, n


def _growing_noise(rng: np.random.Generator) -> Made:
    Z, _, n = _plain(rng)
    return Z, (6 + _curve(Z)) * (1 + 0.2 * rng.normal(size=len(Z))), n


def _replicates(rng: np.random.Generator) -> Made:
    Z, y, n = _plain(rng, 100)
    rows = np.r_[np.repeat(np.arange(n), 3), np.arange(n, len(y))]
    return Z[rows], y[rows] + rng.normal(0, 0.05, len(rows)), 3 * n


def _pure_noise(rng: np.random.Generator) -> Made:
    Z, y, n = _plain(rng, 100, 10)
    return Z, rng.normal(size=len(y)), n


def _spectra(rng: np.random.Generator) -> Made:
    Z, _, n = _plain(rng, 150)
    peaks = np.exp(-(((np.linspace(0, 1, 2000) - rng.random((5, 1))) / 0.1) ** 2))
    return (
        Z @ peaks + rng.normal(0, 0.1, (len(Z), 2000)),
        Z[:, 0] - Z[:, 1] + rng.normal(0, 0.1, len(Z)),
        n,
    )


def _dense_line(n_train: int, n_inputs: int) -> Callable[[np.random.Generator], Made]:
    def make(rng: np.random.Generator) -> Made:
        Z = rng.normal(size=(n_train + _N_TEST, n_inputs))
        return Z, Z @ rng.normal(size=n_inputs) + rng.normal(size=len(Z)), n_train

    return make


def _rare_classes(rng: np.random.Generator) -> Made:
    Z, _, n = _plain(rng, 600)
    chances = softmax(
        np.column_stack([np.full(len(Z), 3.0), _curve(Z) - 1.5, 2 * Z[:, 4] - 3]), axis=1
    )
    return Z, (rng.random((len(Z), 1)) > chances.cumsum(axis=1)).sum(axis=1), n


def _as_classes(
    make: Callable[[np.random.Generator], Made],
) -> Callable[[np.random.Generator], Made]:
    def classes(rng: np.random.Generator) -> Made:
        X, y, n = make(rng)
        return X, (y > np.median(y)).astype(int), n

    return classes


TABLES: dict[str, Callable[[np.random.Generator], Made]] = {
    "skewed inputs": _skewed_inputs,
    "a line in heavy-tailed inputs": _linear_in_heavy_tails,
    "skewed target": _skewed_target,
    "heavy-tailed noise": _heavy_tailed_noise,
    "5% gross target errors": _target_outliers,
    "-999 among the inputs": _input_outliers,
    "46 irrelevant inputs": lambda rng: _plain(rng, 400, 50),
    "near-duplicate columns": _near_duplicates,
    "noise that grows with the target": _growing_noise,
    "100 specimens, each measured three times": _replicates,
    "pure noise": _pure_noise,
    "30 rows, 20 inputs": _dense_line(30, 20),
    "120 rows, 100 inputs": _dense_line(120, 100),
    "100 rows, 500 inputs, 4 relevant": lambda rng: _plain(rng, 100, 500),
    "150 spectra of 2,000 points": _spectra,
    "rare classes": _rare_classes,
    "classes, skewed inputs": _as_classes(_skewed_inputs),
    "classes, -999 among the inputs": _as_classes(_input_outliers),
    "classes, 100 rows, 300 inputs": _as_classes(lambda rng: _plain(rng, 100, 300)),
}


def losses_on(name: str, seed: int) -> dict[str, float]:
    X, y, n_train = TABLES[name](np.random.default_rng(seed))
    task = "classification" if y.dtype.kind == "i" else "regression"
    rows = np.arange(len(y))
    return beside_the_baselines(
        Table(name, task, X, y), rows[:n_train], rows[n_train:], seed, "errors" in name
    )


def beside_the_baselines(
    table: Table, train: np.ndarray, test: np.ndarray, seed: int, robust: bool = False
) -> dict[str, float]:
    task = table.task
    models = {
        "evonet": ESTIMATORS[task](random_state=seed),
        **({"robust=True": ESTIMATORS[task](robust=True, random_state=seed)} if robust else {}),
        "linear": linear_model(task),
        "MLP": scikit_mlp(task),
    }
    return {name: trial(model, table, train, test)["loss"] for name, model in models.items()}
