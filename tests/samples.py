"""Generated tables, and models fitted on them, that many tests use."""

import os
import shlex
import subprocess
import sys
from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.special import expit
from sklearn.pipeline import make_pipeline
from typer.testing import CliRunner

from evonet import EvoMLPClassifier, EvoMLPRegressor, Problem, TableEncoder
from evonet.cli import app
from evonet.core.likelihoods import Categorical, Normal, StudentT
from evonet.core.objective import TrainingSet
from evonet.core.rows import Rows
from evonet.core.scaling import Scaling
from evonet.core.structure import Structure, Unit
from evonet.core.units import UNITS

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


LOSSES = [
    ("squared_error", "identity"), ("squared_error", "logistic"), ("student", "identity"),
    ("log_loss", "logistic"), ("log_loss", "softmax"),
]  # fmt: skip


def random_data(n_rows, n, m, loss, output, seed=0):
    rng = np.random.default_rng(seed)
    targets = rng.dirichlet(np.ones(m), n_rows) if output == "softmax" else rng.random((n_rows, m))
    rows = Rows(rng.normal(size=(n_rows, n)), targets, rng.uniform(0.5, 2, n_rows))
    scaling = Scaling.identity(m)
    kind = {"squared_error": Normal, "log_loss": Categorical, "student": StudentT}[loss]
    return TrainingSet(rows, kind(scaling, output, 1.0 if loss == "log_loss" else 50.0))


def random_structure(n, m, n_hidden, rng, kinds=(*UNITS, "product")):
    """Sparse links, units that feed units, powers, dense blocks, and units that feed nothing."""
    units = []
    for index in range(n_hidden + m):
        available = n + 1 + min(index, n_hidden)
        kind = str(rng.choice(kinds)) if index < n_hidden else "identity"
        if kind == "product":
            sources = rng.integers(1, available, rng.integers(2, 4))
        else:
            sources = rng.permutation(available)[: rng.integers(1, 7)]
        twin = index not in (0, n_hidden) and rng.random() < 0.3
        units.append(units[-1] if twin else Unit(kind, tuple(sorted(sources.tolist()))))
    return Structure(n, m, units)


def reference_values(structure, weights, X):
    """Every node's value, by plain NumPy: one column each."""
    functions = {
        "identity": lambda z: z,
        "tanh": np.tanh,
        "logistic": expit,
        "relu": lambda z: z * (z > 0),
        "softplus": lambda z: np.logaddexp(z, 0),
        "gaussian": lambda z: np.exp(-(z**2)),
        "exp": np.exp,
        "square": np.square,
        "sin": np.sin,
    }
    values, rest = [np.ones(len(X)), *X.T], iter(weights)
    for kind, sources in structure.units:
        if kind == "product":
            values.append(np.prod([values[source] for source in sources], axis=0))
        else:
            values.append(functions[kind](sum(next(rest) * values[source] for source in sources)))
    return np.column_stack(values)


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


def _rough(classify):
    """Each heat has an effect of its own, which no smooth curve follows."""
    rng = np.random.default_rng(0)
    heat, alloy = rng.integers(40, size=300), rng.choice(["a", "b"], 300)
    effects = (
        rng.normal(size=(40, 2))[heat] + (alloy == "a")[:, None] + rng.normal(0, 0.1, (300, 2))
    )
    table = pd.DataFrame({"heat": 1.1**heat, "alloy": alloy})
    return table, np.digitize(effects[:, 0], [0, 1]) if classify else effects


def _telling_gaps():
    table = mixed()
    table.loc[::3, "heat"], table.loc[1::5, "alloy"] = np.nan, None
    return table.iloc[:, :3], table.strength + 9 * table.heat.isna() - 7 * table.alloy.isna()


def _many_zeros():
    X, y = smooth(noise=0.2)
    return X, np.maximum(y - 0.5, 0)


def _wide():
    X = np.random.default_rng(0).normal(size=(60, 230))
    return X, X[:, 0] - X[:, 1]


def _ignored_inputs():
    table = mixed()
    return table.iloc[:, :3], pd.DataFrame({"flat": 2.5, "twice": 2 * table.turns})


# One model for each way in which a formula, a file or a figure can differ.
MODELS = {
    "regressor": lambda: (EvoMLPRegressor(random_state=0), smooth()),
    "layers": lambda: (EvoMLPRegressor(topology="layers", **QUICK), smooth()),
    "deep": lambda: (EvoMLPRegressor(hidden_size=3, n_layers=2, **QUICK), _two_targets()),
    "power law": lambda: (EvoMLPRegressor(random_state=0), _skewed()),
    "two targets": lambda: (EvoMLPRegressor(activation="relu", **QUICK), _two_targets()),
    "ignored inputs": lambda: (_piped(EvoMLPRegressor(**QUICK)), _ignored_inputs()),
    "logistic": lambda: (
        EvoMLPRegressor("aco", activation="logistic", output_activation="logistic", **QUICK),
        smooth(),
    ),
    "ensemble": lambda: (EvoMLPRegressor(n_ensemble=3, blend=None, **QUICK), smooth(noise=0.1)),
    "radial": lambda: (_piped(EvoMLPRegressor(n_ensemble=2, **QUICK)), _rough(False)),
    "radial classes": lambda: (_piped(EvoMLPClassifier(n_ensemble=2, **QUICK)), _rough(True)),
    "wide": lambda: (EvoMLPRegressor(hidden_size=2, **QUICK), _wide()),
    "binary": lambda: (EvoMLPClassifier(**QUICK), classes(n_classes=2)),
    "squared": lambda: (EvoMLPClassifier(loss="squared_error", **QUICK), classes()),
    "table": lambda: (
        _piped(EvoMLPRegressor(random_state=0)),
        (mixed().iloc[:, :3], mixed().strength),
    ),
    "gaps": lambda: (_piped(EvoMLPRegressor(random_state=0)), _telling_gaps()),
    "zeros": lambda: (EvoMLPRegressor(random_state=0), _many_zeros()),
    "awkward regressor": lambda: (_piped(EvoMLPRegressor(**QUICK)), _awkward(False)),
    "awkward classes": lambda: (_piped(EvoMLPClassifier(n_ensemble=2, **QUICK)), _awkward(True)),
}


@cache
def fitted(name):
    model, (X, y) = MODELS[name]()
    return model.fit(X, y), X, y


def with_random_graph(seed, n_classes=0):
    """A fitted model whose network is replaced by a random one, with every kind of transform."""
    rng = np.random.default_rng(seed)
    X = np.column_stack([rng.lognormal(size=99), rng.standard_t(1, 99), rng.integers(4, size=99)])
    X[:, 1] = X[:, 1].clip(-30, 30)
    kind, y = (
        (EvoMLPClassifier, np.arange(99) % n_classes) if n_classes else (EvoMLPRegressor, X[:, 0])
    )
    model = kind(**QUICK).fit(X, y)
    network = model.network_
    structure = random_structure(network.structure.n_inputs, network.structure.n_outputs, 12, rng)
    weights = rng.normal(0, 0.3, structure.n_weights)
    network = replace(network, structure=structure, weights=weights)
    fits = [replace(model.predictor_.fits[0], network=network)]
    return model.adopt(model.predictor_._replace(fits=fits), vars(model).copy()), X, y


def outputs(model, X):
    """Probabilities or targets, one column each."""
    return getattr(model, "predict_proba", model.predict)(X).reshape(len(X), -1)


def run(command, status=0):
    result = CliRunner().invoke(app, shlex.split(command), catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result


def run_python(*arguments, cwd=None, **variables):
    environment = os.environ | {"PYTHONPATH": str(ROOT)} | variables
    command = [sys.executable, *map(str, arguments)]
    result = subprocess.run(
        command, cwd=cwd, env=environment, capture_output=True, encoding="utf-8"
    )
    assert result.returncode == 0, result.stderr
    return result.stdout
