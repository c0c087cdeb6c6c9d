"""The models that evonet is set beside."""

from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.compose import TransformedTargetRegressor
from sklearn.dummy import DummyClassifier, DummyRegressor
from sklearn.linear_model import LogisticRegression, RidgeCV
from sklearn.neural_network import MLPClassifier, MLPRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from evonet.core.scaling import Scaling
from evonet.core.terms import quadratic_terms, term_values
from evonet.estimators import ESTIMATORS

PLAIN_BP = {"algorithm": None, "refiner": "backprop", "population_size": 1, "hidden_size": 10}
CONSTANT, LINEAR, LAST_VALUE = "constant", "linear model", "last value"
OURS, QUADRATIC = "evonet", "full quadratic"
_MOST_FEATURES, _MOST_ROWS, _ROWS_FOR_TERMS = 20, 20_000, 512


class Quadratic(RegressorMixin, BaseEstimator):
    """Least squares on every term of the second order: the usual response surface."""

    def fit(self, X: np.ndarray, y: np.ndarray) -> Self:
        rows = np.random.default_rng(0).permutation(len(X))[:_MOST_ROWS]
        self.scaling_ = Scaling.standard(X[rows], np.ones(len(rows)))
        table = self.scaling_.apply(X[rows])
        self.terms_ = quadratic_terms(table[:_ROWS_FOR_TERMS])
        values = term_values(table, self.terms_)
        self.coefficients_, _, rank, _ = np.linalg.lstsq(values, y[rows], 1e-8)
        self.estimable_ = rank == values.shape[1]
        return self

    def predict(self, X: np.ndarray) -> np.ndarray:
        parts = np.array_split(X, 1 + len(X) // _MOST_ROWS)
        values = (term_values(self.scaling_.apply(part), self.terms_) for part in parts)
        return np.concatenate([part @ self.coefficients_ for part in values])


def has_quadratic(X: np.ndarray) -> bool:
    """Whether these rows determine all its terms."""
    return X.shape[1] <= _MOST_FEATURES and bool(Quadratic().fit(X, X[:, 0]).estimable_)


def baselines(task: str, seed: int, n_cells: int, max_time: float | None) -> dict[str, Any]:
    """Plain BP gets its usual 5,000 steps, or fewer where they would take minutes."""
    plain = ESTIMATORS[task](random_state=seed, max_time=max_time, calibration=None)
    plain.set_params(**PLAIN_BP, refiner__max_iter=int(np.clip(2e9 / n_cells, 200, 5000)))
    return {LINEAR: linear_model(task), "plain BP": plain, CONSTANT: constant_model(task)}


def constant_model(task: str) -> BaseEstimator:
    """The mean, or each class's share."""
    return DummyRegressor() if task == "regression" else DummyClassifier()


def linear_model(task: str) -> BaseEstimator:
    regression = task == "regression"
    line = RidgeCV(np.logspace(-6, 4, 11)) if regression else LogisticRegression(max_iter=1000)
    return make_pipeline(StandardScaler(), line)


def scikit_mlp(task: str) -> BaseEstimator:
    """At its defaults, but with standardised X and y, and time to converge."""
    if task == "classification":
        return make_pipeline(StandardScaler(), MLPClassifier(max_iter=1000, random_state=0))
    mlp = make_pipeline(StandardScaler(), MLPRegressor(max_iter=1000, random_state=0))
    return TransformedTargetRegressor(mlp, transformer=StandardScaler())
