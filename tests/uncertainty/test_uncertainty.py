import numpy as np
import pytest
from scipy.special import expit

from evonet import EvoMLPClassifier, EvoMLPRegressor
from tests.samples import smooth

methods = pytest.mark.parametrize(
    "method",
    [{}, {"refiner": "lbfgs"}, {"refiner": "backprop"}, {"refiner": None}, {"n_ensemble": 3}],
    ids=str,
)


def coverage(model, X, y):
    mean, std = model.predict(X, return_std=True)
    return np.mean(np.abs(y - mean) < 1.645 * std)


@methods
def test_the_90_percent_interval_holds_and_widens_away_from_the_data(method):
    model = EvoMLPRegressor(**method, random_state=0).fit(*smooth(500, noise=0.2))
    assert 0.86 <= coverage(model, *smooth(4000, seed=1, noise=0.2)) <= 0.94
    _, (inside, near, far) = model.predict([[0, 0], [4, 4], [9, 9]], return_std=True)
    assert inside < near < far and far > 3 * inside


def test_the_interval_follows_noise_that_grows_with_the_target():
    rng = np.random.default_rng(0)
    X = rng.uniform(1, 5, (4000, 1))
    y = X[:, 0] * (1 + 0.1 * rng.normal(size=4000))
    model = EvoMLPRegressor(random_state=0).fit(X[:800], y[:800])
    for part in X[:, 0] < 2.5, X[:, 0] > 3.5:
        assert 0.84 <= coverage(model, X[part], y[part]) <= 0.96


def test_the_interval_holds_with_more_inputs_than_rows():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(1150, 900))
    y = X[:, :20].sum(axis=1) + rng.normal(size=1150)
    assert (
        0.8
        <= coverage(EvoMLPRegressor(random_state=0).fit(X[:150], y[:150]), X[150:], y[150:])
        <= 0.98
    )


@methods
def test_probabilities_are_near_the_true_ones(method):
    X, logits = smooth(1500)
    y = np.random.default_rng(1).random(1500) < expit(2 * logits)
    model = EvoMLPClassifier(**method, random_state=0).fit(X, y)
    X, logits = smooth(seed=1)
    assert np.abs(model.predict_proba(X)[:, 1] - expit(2 * logits)).mean() < 0.06
