"""Generated tables, and models fitted on them, that many tests use."""

import os
import subprocess
import sys
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.pipeline import make_pipeline

from evonet import EvoMLPClassifier, EvoMLPRegressor, Problem, TableEncoder
from evonet.network.architecture import Architecture
from evonet.network.objective import Objective
from evonet.network.rows import Rows

ROOT = Path(__file__).parents[1]
QUICK = {"population_size": 4, "n_generations": 3, "random_state": 0}
AWKWARD = ["<b>", "=1+1", "$x$", "*/", "lambda", "温度 (°C)", "a'b\"c\\", "_{%&#??/"]


def smooth(n_rows=200, seed=0, noise=0.0):
    rng = np.random.default_rng(seed)
    X = rng.uniform(-2, 2, (n_rows, 2))
    return X, np.sin(X[:, 0]) + 0.3 * X[:, 1] ** 2 + noise * rng.normal(size=n_rows)


def classes(n_rows=150, n_classes=3, seed=0):
    X, y = smooth(n_rows, seed, noise=0.2)
    return X, np.digitize(y, np.linspace(-0.5, 1.3, n_classes + 1)[1:-1])


def mixed(n_rows=150, seed=0):
    """Numbers, whole numbers, a category and gaps; strength peaks at heat 60, turns 4, steel."""
    rng = np.random.default_rng(seed)
    table = pd.DataFrame(
        {
            "heat": rng.uniform(20, 100, n_rows).round(1),
            "alloy": rng.choice(["brass", "steel", "tin"], n_rows),
            "turns": rng.integers(1, 8, n_rows).astype(float),
        }
    )
    bonus = table.alloy.map({"brass": 1, "steel": 3, "tin": 0})
    strength = 20 - ((table.heat - 60) / 15) ** 2 - 0.4 * (table.turns - 4.3) ** 2 + bonus
    table["strength"] = (strength + rng.normal(0, 0.1, n_rows)).round(3)
    table.loc[3, "heat"], table.loc[5, "alloy"] = np.nan, None
    return table


def problem(**options):
    return Problem(*smooth(), **options)


def random_objective(n_rows, n, m, activation, loss, output, seed=0):
    rng = np.random.default_rng(seed)
    targets = rng.dirichlet(np.ones(m), n_rows) if output == "softmax" else rng.random((n_rows, m))
    rows = Rows(rng.normal(size=(n_rows, n)), targets, rng.uniform(0.5, 2, n_rows))
    return Objective(Architecture(n, m, activation, output), loss, rows)


def rmse(model, X, y):
    return np.sqrt(np.mean((model.predict(X) - y) ** 2))


def _skewed():
    rng = np.random.default_rng(0)
    X = np.column_stack([rng.lognormal(0, 2, 200), rng.normal(1e6, 1, 200)])
    return X, X[:, 0] ** 0.7 * np.exp(X[:, 1] - 1e6 + rng.normal(0, 0.1, 200))


def _awkward(classify):
    table = mixed()
    X = table.iloc[:, :3].assign(alloy=np.resize(AWKWARD, len(table)))
    X = X.assign(**{name: np.sin(table.strength * (i + 1)) for i, name in enumerate(AWKWARD)})
    y = pd.Series(np.array(AWKWARD)[np.digitize(table.strength, [15, 18])], name="=class")
    return X, y if classify else table.strength.rename("</title>$y$")


def _piped(estimator):
    return make_pipeline(TableEncoder(), estimator)


def _two_targets():
    X, y = smooth()
    return X, np.column_stack([y, 100 * X[:, 0]])


def _wide():
    X = np.random.default_rng(0).normal(size=(60, 230))
    return X, X[:, 0] - X[:, 1]


# One model for each way in which a formula, a file or a figure can differ.
MODELS = {
    "regressor": lambda: (EvoMLPRegressor(**QUICK), smooth()),
    "warped": lambda: (EvoMLPRegressor(**QUICK), _skewed()),
    "two targets": lambda: (EvoMLPRegressor(activation="relu", **QUICK), _two_targets()),
    "logistic": lambda: (
        EvoMLPRegressor("aco", activation="logistic", output_activation="logistic", **QUICK),
        smooth(),
    ),
    "ensemble": lambda: (EvoMLPRegressor(n_ensemble=3, **QUICK), smooth(noise=0.1)),
    "wide": lambda: (EvoMLPRegressor(hidden_size=2, **QUICK), _wide()),
    "binary": lambda: (EvoMLPClassifier(**QUICK), classes(n_classes=2)),
    "squared": lambda: (EvoMLPClassifier(loss="squared_error", **QUICK), classes()),
    "table": lambda: (_piped(EvoMLPRegressor(**QUICK)), (mixed().iloc[:, :3], mixed().strength)),
    "awkward regressor": lambda: (_piped(EvoMLPRegressor(**QUICK)), _awkward(False)),
    "awkward classes": lambda: (_piped(EvoMLPClassifier(n_ensemble=2, **QUICK)), _awkward(True)),
}


@cache
def fitted(name):
    model, (X, y) = MODELS[name]()
    return model.fit(X, y), X, y


def outputs(model, X):
    """Probabilities or targets, one column each."""
    return getattr(model, "predict_proba", model.predict)(X).reshape(len(X), -1)


def run_python(*arguments, cwd=None, **variables):
    environment = os.environ | {"PYTHONPATH": str(ROOT)} | variables
    command = [sys.executable, *map(str, arguments)]
    result = subprocess.run(
        command, cwd=cwd, env=environment, capture_output=True, encoding="utf-8"
    )
    assert result.returncode == 0, result.stderr
    return result.stdout
