"""What each model of the noise does for a fit. All the tables are generated."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import expit
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.pipeline import make_pipeline
from sklearn.utils.class_weight import compute_sample_weight

from evonet import EvoMLPClassifier, EvoMLPRegressor, TableEncoder
from evonet.estimators import single
from tests.samples import rmse, run

seeds = pytest.mark.parametrize("seed", range(3))


def inside(model, X, y):
    lower, upper = model.predict_interval(X)
    return (lower <= y) & (y <= upper)


@seeds
@pytest.mark.parametrize("n_batches", [6, 12])
def test_columns_that_name_the_batch_do_not_learn_its_offset(n_batches, seed):
    rng, batch = np.random.default_rng(seed), np.arange(120) % n_batches
    X = np.column_stack([rng.random(120), rng.normal(size=(n_batches, 4))[batch]])
    y = 8 * X[:, 0] + rng.normal(0, 2, n_batches)[batch] + rng.normal(0, 0.2, 120)
    model = EvoMLPRegressor(random_state=seed).fit(X, y, groups=batch)
    assert model.n_weights_ == 2
    assert np.diff(model.predict([[0, 0, 0, 0, 0], [1, 1, 1, 1, 1]])) == pytest.approx(8, abs=0.2)


def test_a_column_that_does_explain_the_batches_is_used():
    rng, batch = np.random.default_rng(0), np.arange(120) % 12
    X = np.column_stack([rng.random(120), rng.normal(size=(12, 2))[batch]])
    y = 8 * X[:, 0] + 3 * X[:, 1] + rng.normal(0, 0.5, 12)[batch] + rng.normal(0, 0.2, 120)
    model = EvoMLPRegressor(random_state=0).fit(X, y, groups=batch)
    assert np.diff(model.predict([[0, 0, 0], [0, 1, 1]])) == pytest.approx(3, abs=0.5)


@pytest.mark.parametrize("n_groups", [2, 3, pytest.param(8, marks=pytest.mark.slow)])
def test_the_interval_holds_for_new_groups_however_few_were_seen(n_groups):
    shares, count = [], 20 * n_groups
    for rng in map(np.random.default_rng, range(25)):
        groups = np.r_[np.arange(count) % n_groups, n_groups + np.arange(400)]
        X = rng.random((len(groups), 1))
        y = 3 * X[:, 0] + rng.normal(size=n_groups + 400)[groups] + rng.normal(0, 0.3, len(X))
        model = EvoMLPRegressor(n_generations=5, random_state=0)
        model.fit(X[:count], y[:count], groups=groups[:count])
        shares.append(inside(model, X[count:], y[count:]).mean())
    assert 0.83 < np.mean(shares) < 0.97


@seeds
@pytest.mark.parametrize("by_row", [False, True])
def test_weighting_a_class_moves_the_odds_and_keeps_the_ranking(by_row, seed):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(5700, 4))
    y = rng.random(5700) < expit(X[:, :2] @ [1.2, -0.8] - 3.7)
    weights = compute_sample_weight("balanced", y[:700]) if by_row else None
    model = EvoMLPClassifier(class_weight=None if by_row else "balanced", random_state=seed)
    ours = model.fit(X[:700], y[:700], weights).predict_proba(X[700:])[:, 1]
    line = LogisticRegression(class_weight="balanced").fit(X[:700], y[:700])
    theirs = line.predict_proba(X[700:])[:, 1]
    assert roc_auc_score(y[700:], ours) > roc_auc_score(y[700:], theirs) - 0.03
    assert ours.mean() == pytest.approx(theirs.mean(), abs=0.08)


@seeds
def test_an_amount_with_many_zeros_is_never_negative(seed):
    rng = np.random.default_rng(seed)
    X = rng.random((2400, 2))
    y = np.maximum(50 * X[:, 0] - 35 + rng.normal(0, 4, 2400), 0)
    model = EvoMLPRegressor(random_state=seed).fit(X[:400], y[:400])
    assert model.noise_ == ["zero-censored"] and model.n_weights_ == 2
    assert model.predict(9 * X - 4).min() >= 0 and model.predict_interval(9 * X - 4)[0].min() >= 0
    assert model.predict(X).mean() == pytest.approx(y.mean(), rel=0.12)
    held, zero = inside(model, X[400:], y[400:]), y[400:] == 0
    assert held[zero].mean() > 0.9 and 0.84 < held[~zero].mean() < 0.97


@given(st.integers(0, 999), st.sampled_from([12, 40]), st.sampled_from([0, 0.05, 1]), st.booleans())
def test_targets_that_span_six_decades_stay_positive_and_inside(seed, n_rows, noise, power):
    rng = np.random.default_rng(seed)
    X = rng.random((n_rows + 200, 2))
    y = ((9 * X[:, 0] + 1) ** 6 if power else 1e6 ** X[:, 0]) * rng.lognormal(0, noise, len(X))
    model = EvoMLPRegressor(n_generations=15, random_state=seed).fit(X[:n_rows], y[:n_rows])
    predicted, (lower, upper) = model.predict(X), model.predict_interval(X)
    assert np.all((lower > 0) & (lower <= predicted) & (predicted <= upper))


@seeds
@pytest.mark.parametrize("relative", [False, True])
def test_a_power_law_goes_on_far_beyond_its_rows(relative, seed):
    rng = np.random.default_rng(seed)
    x = rng.uniform(10, 40, (80, 1))
    law = 3 * x[:, 0] ** 1.5
    y = law + 0.01 * (law if relative else law.mean()) * rng.normal(size=80)
    far = np.array([[0.01], [2], [4000]])
    predicted = EvoMLPRegressor(random_state=seed).fit(x, y).predict(far)
    np.testing.assert_allclose(predicted, 3 * far[:, 0] ** 1.5, rtol=0.1)


def test_the_kind_of_noise_is_found_by_one_search_or_can_be_stated(monkeypatch):
    searches, evolve = [], single.evolve
    monkeypatch.setattr(single, "evolve", lambda *given: searches.append(1) or evolve(*given))
    rng = np.random.default_rng(0)
    X = rng.uniform(1, 9, (100, 2))
    law, groups = X[:, 0] ** 3 * X[:, 1] + 30, np.arange(100) % 10
    scaled, shifted = law * rng.lognormal(0, 0.1, 100), law + rng.normal(0, 5, 100)

    def noise(y, given="auto"):
        return EvoMLPRegressor(noise=given, random_state=0).fit(X, y, groups=groups).noise_

    assert noise(scaled) == noise(shifted, "relative") == ["relative"]
    assert noise(shifted) == noise(scaled, "absolute") == ["absolute"]
    assert len(searches) == 4
    with pytest.raises(ValueError, match="least target must be above 0 for noise='relative'"):
        noise(shifted - 100, "relative")


def test_unrelated_random_walks_show_no_skill(tmp_path):
    for seed in range(8):
        walks = np.random.default_rng(seed).normal(size=(300, 5)).cumsum(axis=0)
        model = EvoMLPRegressor(calibration="forward", random_state=0).fit(
            walks[:, :4], walks[:, 4]
        )
        assert model.unpredicted_targets == ["y"]
    pd.DataFrame(walks, columns=[*"abcdy"]).rename_axis("day").to_csv(tmp_path / "walks.csv")
    output = run(f"fit {tmp_path}/walks.csv --time day --out {tmp_path}").stdout
    assert output.startswith("Do not rely on this model")


def test_a_driver_of_a_drifting_series_is_still_found():
    rng = np.random.default_rng(0)
    walks = rng.normal(size=(300, 4)).cumsum(axis=0)
    model = EvoMLPRegressor(calibration="forward", random_state=0)
    model.fit(walks[:, :3], 2 * walks[:, 0] + walks[:, 3])
    assert np.diff(model.predict([[0, 0, 0], [5, 5, 5]])) == pytest.approx(10, abs=1)


@seeds
def test_a_gap_that_tells_the_class_is_used(seed):
    rng = np.random.default_rng(seed)
    gap, table = rng.random(4600) < 0.3, pd.DataFrame({"noise": rng.normal(size=4600)})
    table["score"] = np.where(gap, np.nan, rng.integers(5, size=4600))
    y = rng.random(4600) < np.where(gap, 0.8, 0.15)
    model = make_pipeline(TableEncoder(), EvoMLPClassifier(random_state=seed))
    chances = model.fit(table[:600], y[:600]).predict_proba(table[600:])[:, 1]
    assert roc_auc_score(y[600:], chances) > roc_auc_score(y[600:], gap[600:]) - 0.01


@pytest.mark.slow
def test_a_category_of_many_levels_is_used_with_its_levels_shrunk_together():
    rng = np.random.default_rng(0)
    level, x, effects = rng.integers(240, size=6000), rng.normal(size=6000), rng.normal(size=240)
    table = pd.DataFrame({"x": x, "supplier": [f"s{k}" for k in level]})
    truth = 2 * np.sin(x) + effects[level]
    model = make_pipeline(TableEncoder(), EvoMLPRegressor(random_state=0))
    model.fit(table[:4000], truth[:4000] + rng.normal(size=4000))
    assert rmse(model, table[4000:], truth[4000:]) < 0.3  # a level's own mean is off by 0.25
