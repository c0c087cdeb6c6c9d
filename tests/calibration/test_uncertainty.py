import numpy as np
import pytest
from scipy.special import expit
from sklearn.pipeline import make_pipeline

from evonet import EvoMLPClassifier, EvoMLPRegressor, NoSkillWarning, TableEncoder, predict_table
from evonet.model import Pipeline
from experiments.benchmarks.intervals import KINDS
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


def coverage_and_excess_width(case, seed):
    """On the new rows. The width is over that of the narrowest band that holds 90% of them."""
    X, y, n_train, counted, fitting, calibration = case
    network = EvoMLPRegressor(calibration=calibration, random_state=seed)
    model = Pipeline([("encoder", TableEncoder()), ("network", network)])
    model.fit(X[:n_train], y[:n_train], **{f"network__{k}": v for k, v in fitting.items()})
    rows = np.arange(n_train, len(y))
    rows = rows if counted is None else rows[counted[rows]]
    lower, upper = np.array(model.predict_interval(X))[:, rows]
    needed = 2 * np.quantile(np.abs(y - model.predict(X))[rows], 0.9)
    return np.mean((lower <= y[rows]) & (y[rows] <= upper)), np.median(upper - lower) / needed


@pytest.mark.slow
@pytest.mark.parametrize("kind", KINDS)
def test_the_interval_holds_on_each_kind_of_awkward_table_and_is_not_needlessly_wide(kind):
    shares, widths = np.transpose(
        [coverage_and_excess_width(KINDS[kind](np.random.default_rng(s)), s) for s in range(3)]
    )
    # Away from the rows nothing vouches for the formula, so there the interval is wide on purpose.
    unvouched = "unlike" in kind or "drift" in kind
    assert shares.mean() > 0.78 and np.median(widths) < (8 if unvouched else 1.6)


@pytest.mark.parametrize("level", [0.5, 0.8, 0.99])
def test_any_level_holds_and_the_interval_leans_the_way_that_the_noise_does(level):
    X, y = smooth(5000)
    y += np.random.default_rng(1).exponential(0.3, 5000)
    model = EvoMLPRegressor(random_state=0).fit(X[:1000], y[:1000])
    lower, upper = model.predict_interval(X[1000:], level)
    assert np.mean(y[1000:] < lower) == pytest.approx((1 - level) / 2, abs=0.05)
    assert np.mean(y[1000:] > upper) == pytest.approx((1 - level) / 2, abs=0.05)
    with pytest.raises(ValueError, match="level must be between 0 and 1"):
        model.predict_interval(X, 90)


def test_a_life_with_proportional_noise_gets_its_law_and_positive_bounds():
    X = np.random.default_rng(0).uniform(1, 9, (100, 2))
    y = np.exp(0.75 * X[:, 0] - 0.4 * X[:, 1] + np.random.default_rng(1).normal(0, 0.2, 100))
    model = EvoMLPRegressor(random_state=0).fit(X, y)
    lower, upper = model.predict_interval(X)
    assert model.n_weights_ <= 5 and lower.min() > 0 and np.median(upper / lower) < 2.5


def test_a_row_that_breaks_a_correlation_is_flagged_and_wide_though_in_range():
    rng = np.random.default_rng(0)
    X = rng.uniform(-1, 1, (1300, 1)) + rng.normal(0, 0.05, (1300, 2))
    model = EvoMLPRegressor(random_state=0).fit(X[:300], X[:300, 0] + rng.normal(0, 0.05, 300))
    usual, odd = predict_table(model, [[0.8, 0.8], [0.8, -0.8]]).itertuples()
    assert (usual.flag, odd.flag) == ("", "the inputs together are unlike any training row")
    assert odd.upper_90 - odd.lower_90 > 5 * (usual.upper_90 - usual.lower_90)
    assert (predict_table(model, X[300:]).flag != "").mean() < 0.04


def test_a_gap_or_a_strange_row_softens_the_probabilities():
    X, _ = smooth()
    model = make_pipeline(TableEncoder(), EvoMLPClassifier(random_state=0)).fit(X, X[:, 0] > 1)
    sure, gap, far = predict_table(model, [[-1, 0], [None, 0], [-30, 0]]).probability_True
    assert sure < 0.02 and 0.08 < gap < 0.5 and 0.4 < far < 0.5


def test_probabilities_are_calibrated_for_a_new_group():
    """Each group's class is a toss of a coin, which its rows' inputs give away."""
    rng, groups = np.random.default_rng(0), np.repeat(np.arange(30), 10)
    X = rng.normal(size=(30, 4))[groups] + rng.normal(0, 0.05, (300, 4))
    y, new = rng.integers(2, size=30)[groups], rng.normal(size=(200, 4))
    naive, honest = (
        EvoMLPClassifier(random_state=0).fit(X, y, groups=given).predict_proba(new).max(axis=1)
        for given in (None, groups)
    )
    assert honest.mean() < 0.75 < naive.mean()


def test_a_model_without_skill_warns_and_flags_every_row():
    X, y = smooth(60)[0], np.random.default_rng(1).normal(size=60)
    with pytest.warns(NoSkillWarning, match="is a constant"):
        model = EvoMLPRegressor(random_state=0).fit(X, y)
    assert predict_table(model, X).flag.str.contains("no better than a constant").all()


def test_the_interval_holds_with_more_inputs_than_rows():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(1150, 900))
    y = X[:, :20].sum(axis=1) + rng.normal(size=1150)
    assert (
        0.8
        <= coverage(EvoMLPRegressor(random_state=0).fit(X[:150], y[:150]), X[150:], y[150:])
        <= 0.99
    )


@methods
def test_probabilities_are_near_the_true_ones(method):
    X, logits = smooth(1500)
    y = np.random.default_rng(1).random(1500) < expit(2 * logits)
    model = EvoMLPClassifier(**method, random_state=0).fit(X, y)
    X, logits = smooth(seed=1)
    assert np.abs(model.predict_proba(X)[:, 1] - expit(2 * logits)).mean() < 0.06
