"""Generated tables on which a search can go wrong, and what the default must make of each."""

from itertools import product

import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression, RidgeCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from evonet import EvoMLPClassifier, EvoMLPRegressor
from tests.samples import rmse

seeds = pytest.mark.parametrize("seed", range(3))


def fit(X, y, seed=0, sample_weight=None):
    return EvoMLPRegressor(random_state=seed).fit(X, y, sample_weight)


def score_on_a_step(seed, n_rows, slope, height, edge):
    rng = np.random.default_rng(seed)
    X = rng.uniform(-1, 1, (n_rows + 3000, 5))
    y = slope * X[:, 0] + height * (X[:, 1] > edge) + rng.normal(0, 0.1, len(X))
    return fit(X[:n_rows], y[:n_rows], seed).score(X[n_rows:], y[n_rows:])


def test_a_rare_large_step_is_found():
    scores = [score_on_a_step(seed, 300, 1, 20, 0.9) for seed in range(12)]
    assert np.median(scores) > 0.9 and min(scores) > 0.6


def test_a_step_is_never_given_up_for_a_line():
    scores = [score_on_a_step(seed, 500, 0, 5, 0) for seed in range(8)]
    assert np.median(scores) > 0.985 and min(scores) > 0.95


def test_rare_large_costs_count_towards_the_mean():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(3000, 4))
    y = 100 + 10 * X[:, 0] + (rng.random(3000) < 0.08) * rng.lognormal(7.4, 0.5, 3000)
    model = fit(X, y)
    assert model.predict(rng.normal(size=(3000, 4))).mean() == pytest.approx(y.mean(), rel=0.1)
    assert len(model.outliers_) == 0 and len(model.suspects_) > 200


@pytest.mark.parametrize("kind", [EvoMLPRegressor, EvoMLPClassifier])
@pytest.mark.parametrize("n_bits", range(2, 7))
def test_parity_is_fitted(kind, n_bits):
    X = np.array(list(product([0, 1], repeat=n_bits)))
    assert kind(random_state=0).fit(X, X.sum(axis=1) % 2).score(X, X.sum(axis=1) % 2) > 0.999


@pytest.mark.parametrize("n_factors", [2, 3, 5])
def test_an_exact_design_gives_its_response_surface(n_factors):
    """The 3 × 3 design, and Box and Behnken's."""
    grid, errors = np.array(list(product([-1, 0, 1], repeat=n_factors))), []
    X = grid if n_factors == 2 else grid[np.isin(np.count_nonzero(grid, axis=1), [0, 2])]
    for seed in range(12):
        rng = np.random.default_rng(seed)
        slopes, bends = rng.normal(size=n_factors), rng.normal(size=(n_factors, n_factors))
        rows = np.vstack([X, between := rng.uniform(-1, 1, (100, n_factors))])
        y, truth = np.split(5 + rows @ slopes + np.vecdot(rows @ bends, rows), [len(X)])
        errors.append(rmse(fit(50 + 10 * X, y, seed), 50 + 10 * between, truth) / truth.std())
    assert max(errors) < 0.001


def test_fifteen_rows_of_noise_give_a_constant():
    tables = np.random.default_rng(0).normal(size=(20, 15, 4))
    assert sum(fit(table[:, :3], table[:, 3]).n_weights_ == 1 for table in tables) >= 18


def test_a_short_stress_strain_curve_is_followed():
    stress = np.array([0, *range(300, 390, 10), *range(400, 480, 10)], float)

    def strain(stress):
        return stress / 200_000 + 0.002 * (stress / 300) ** 9

    models = (fit(strain(stress)[:, None], stress, seed) for seed in range(5))
    errors = [abs(model.predict([[strain(390)]])[0] - 390) for model in models]
    assert np.median(errors) < 2 and max(errors) < 10  # the rows on either side are 10 away


def test_whole_number_weights_are_not_taken_for_more_evidence():
    scores, coverages = [], []
    for rng in map(np.random.default_rng, range(6)):
        X = rng.normal(size=(2200, 5))
        y = X.sum(axis=1) / 5**0.5 + rng.normal(size=2200)
        model = fit(X[:200], y[:200], sample_weight=rng.integers(1, 11, 200))
        mean, std = model.predict(X[200:], return_std=True)
        scores.append(model.score(X[200:], y[200:]))
        coverages.append(np.mean(np.abs(mean - y[200:]) < 1.645 * std))
    assert min(scores) > 0.4 and np.mean(coverages) == pytest.approx(0.9, abs=0.04)


def test_few_distinct_rows_with_many_counts_are_learnt():
    X, chances = np.arange(5.0)[:, None], np.array([0.5, 0.55, 0.45, 0.6, 0.5])
    counts = np.rint(20_000 * np.concatenate([1 - chances, chances]))
    model = EvoMLPClassifier(random_state=0).fit(np.vstack([X, X]), np.repeat([0, 1], 5), counts)
    np.testing.assert_allclose(model.predict_proba(X)[:, 1], chances, atol=0.02)
    assert fit(X, [3, 1, 4, 1, 5], sample_weight=[200] * 5).score(X, [3, 1, 4, 1, 5]) > 0.95


@pytest.mark.slow
def test_many_classes_with_straight_borders_get_a_line():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(5000, 30))
    y = (X @ rng.normal(size=(30, 26))).argmax(axis=1)
    ours, line = EvoMLPClassifier(random_state=0), LogisticRegression(max_iter=1000)
    ours, line = (m.fit(X[:3000], y[:3000]).score(X[3000:], y[3000:]) for m in (ours, line))
    assert ours > line - 0.01


def test_a_precise_target_is_not_spoilt_by_noisy_ones_beside_it():
    rng = np.random.default_rng(0)
    X = rng.uniform(1, 3, (600, 4))
    precise = X[:, 0] * np.sin(2 * X[:, 1]) + rng.normal(0, 0.01, 600)
    y = np.column_stack([X[:, 2:] + rng.normal(size=(600, 2)), precise])
    model = fit(X[:100], y[:100])
    mean, std = model.predict(X[100:], return_std=True)
    assert np.std(mean[:, 2] - precise[100:]) < 0.03
    assert np.median(std, axis=0) == pytest.approx([1, 1, 0.015], rel=0.6)


@seeds
def test_an_input_that_hardly_varied_does_not_swing_the_prediction(seed):
    rng = np.random.default_rng(seed)
    X = np.column_stack([rng.uniform(0, 10, (100, 2)), 20 + 0.001 * (np.arange(100) < 3)])
    model = fit(X, X[:, 0] * 2 + X[:, 1] + rng.normal(0, 0.1, 100), seed)
    assert model.predict([[5, 5, 21]])[0] == pytest.approx(15, abs=0.1)


@seeds
def test_spectra_with_a_linear_target_are_fitted_as_by_ridge(seed):
    rng = np.random.default_rng(seed)
    amounts, peaks = rng.random((560, 4)), np.linspace(0, 1, 400) - rng.random((4, 1))
    X = amounts @ np.exp(-((peaks / 0.08) ** 2)) + rng.normal(0, 0.005, (560, 400))
    y = amounts @ [3, -2, 1, 0] + rng.normal(0, 0.01, 560)
    ridge = make_pipeline(StandardScaler(), RidgeCV(np.logspace(-6, 4, 11))).fit(X[:60], y[:60])
    assert rmse(fit(X[:60], y[:60], seed), X[60:], y[60:]) < 1.3 * rmse(ridge, X[60:], y[60:])
