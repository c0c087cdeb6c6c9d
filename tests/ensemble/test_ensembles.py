"""What users get from ``n_ensemble``, on generated tables."""

import warnings

import numpy as np
import pytest
from sklearn.ensemble import HistGradientBoostingRegressor
from sklearn.metrics import log_loss

from evonet import EvoMLPClassifier, EvoMLPRegressor, NoSkillWarning
from tests.samples import QUICK, fitted, rmse, smooth

seeds = pytest.mark.parametrize("seed", range(2))
TRUE_WIDTH = 2 * 1.645 * np.hypot(1, 0.2)  # of the 90% interval for a new one of the ``days``


def ensemble(seed=0, **parameters):
    return EvoMLPRegressor(n_ensemble=4, random_state=seed, **parameters)


def days(seed, n_rows=1200, n_days=60):
    """Each day has its own reading of one gauge, and its own offset in the target."""
    rng = np.random.default_rng(seed)
    day, x = rng.integers(n_days, size=n_rows), rng.uniform(-1, 1, n_rows)
    y = 3 * x + rng.normal(size=n_days)[day] + rng.normal(0, 0.2, n_rows)
    return np.column_stack([x, rng.uniform(20, 80, n_days).round(2)[day]]), y, day


def coverage(model, X, y):
    lower, upper = model.predict_interval(X)
    return np.mean((lower <= y) & (y <= upper))


def mean_width(model, X):
    lower, upper = model.predict_interval(X)
    return np.mean(upper - lower)


@pytest.mark.parametrize(
    "parameters", [{"blend": None}, {"topology": "layers"}, {"max_weights": 45}]
)
def test_without_a_blend_it_is_the_mean_of_different_members(parameters):
    X, y = smooth(noise=0.1)
    model = EvoMLPRegressor(n_ensemble=3, **QUICK, **parameters).fit(X, y)
    predictions = [member.predict(X) for member in model.estimators_]
    np.testing.assert_allclose(model.predict(X), np.mean(predictions, axis=0))
    assert len({tuple(prediction) for prediction in predictions}) == 3
    assert model.n_weights_ == sum(member.n_weights_ for member in model.estimators_)


@seeds
def test_rows_that_share_a_value_help_each_other_as_they_do_under_trees(seed):
    X, y, _ = days(seed)
    model, trees = (
        m.fit(X[:500], y[:500]) for m in (ensemble(seed), HistGradientBoostingRegressor())
    )
    assert rmse(model, X[500:], y[500:]) < min(0.4, 0.6 * rmse(trees, X[500:], y[500:]))
    assert 0.84 < coverage(model, X[500:], y[500:]) < 0.96


@seeds
def test_the_interval_is_wide_again_for_a_value_that_no_row_had(seed):
    X, y, day = days(seed, n_days=120)
    model = ensemble(seed).fit(X[day < 60], y[day < 60])
    assert coverage(model, X[day >= 60], y[day >= 60]) > 0.8
    assert mean_width(model, X[day >= 60]) < 2 * TRUE_WIDTH


@seeds
def test_with_groups_the_interval_holds_for_new_groups(seed):
    X, y, day = days(seed, 600, n_days=80)
    model = ensemble(seed).fit(X[day < 40], y[day < 40], groups=day[day < 40])
    assert coverage(model, X[day >= 40], y[day >= 40]) > 0.75
    assert mean_width(model, X[day >= 40]) < 1.5 * TRUE_WIDTH


@seeds
def test_an_exact_law_is_not_spoilt_by_the_other_members(seed):
    X = np.random.default_rng(seed).uniform(1, 3, (400, 3))
    y = X[:, 0] * X[:, 1] + 2 * X[:, 2]
    model = ensemble(seed).fit(X[:100], y[:100])
    assert rmse(model, X[100:], y[100:]) < 1e-3 and model.predictor_.radial is None


@seeds
@pytest.mark.parametrize(
    "parameters", [{}, {"output_activation": "logistic"}], ids=["log", "bounded"]
)
def test_without_a_radial_layer_it_is_the_weighted_mean_of_its_members(parameters, seed):
    rng = np.random.default_rng(seed)
    X = rng.uniform(1, 9, (60, 3))
    y = X[:, 0] ** 4 * X[:, 1] * rng.lognormal(0, 0.1, 60)
    model = ensemble(seed, **parameters).fit(X, y)
    mean = model.predictor_.shares @ [member.predict(X) for member in model.estimators_]
    np.testing.assert_allclose(model.predict(X), mean)


@seeds
def test_a_checkerboard_is_learnt_better_than_by_one_network(seed):
    X = np.random.default_rng(seed).uniform(0, 5, (2000, 2))
    y = np.floor(X).sum(axis=1) % 2
    models = (EvoMLPClassifier(n_ensemble=n, n_generations=20, random_state=seed) for n in (1, 4))
    one, four = (log_loss(y[600:], m.fit(X[:600], y[:600]).predict_proba(X[600:])) for m in models)
    assert four < min(0.25, one)


@seeds
@pytest.mark.parametrize("shape", [(200, 5), (120, 40), (60, 400)], ids=str)
def test_noise_gets_no_radial_layer_and_shows_no_skill(shape, seed):
    rng = np.random.default_rng(seed)
    with warnings.catch_warnings(action="ignore", category=NoSkillWarning):
        predictor = ensemble(seed).fit(rng.normal(size=shape), rng.normal(size=shape[0])).predictor_
    assert predictor.radial is None and predictor.skills[0] < 0.1


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("unit", [1e-200, 1e200])
def test_the_unit_of_the_target_does_not_matter(unit):
    X, y, _ = days(0, 400)
    model = ensemble().fit(X[:300], unit * y[:300])
    assert np.std(model.predict(X[300:]) / unit - y[300:]) < 0.4


def test_the_rows_that_robust_leaves_out_do_not_reach_the_radial_layer():
    X, y, _ = days(0, 300)
    y[:3] = 500
    model = ensemble(robust=True).fit(X, y)
    assert model.predictor_.radial and model.predict(X[:3]).max() < y[3:].max()
    assert all(member.outliers_.tolist() == [0, 1, 2] for member in model.estimators_)


@pytest.mark.parametrize("name", ["radial", "radial classes"])
def test_the_samples_for_exports_and_files_have_a_radial_layer(name):
    caps = fitted(name)[0][-1].predictor_.radial.distance.caps
    assert np.isinf(caps).any() and np.isfinite(caps).any()
