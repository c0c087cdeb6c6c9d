"""The models that evonet is set beside."""

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.compose import TransformedTargetRegressor
from sklearn.linear_model import LogisticRegression, RidgeCV
from sklearn.neural_network import MLPClassifier, MLPRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

PLAIN_BP = {"algorithm": None, "refiner": "backprop", "population_size": 1, "hidden_size": 10}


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
