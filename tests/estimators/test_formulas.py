"""The archive, the choice of a length, and the projection. All the tables are generated."""

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import log_loss
from sklearn.model_selection import GridSearchCV

import evonet
from evonet import GA, EvoMLPClassifier, EvoMLPRegressor
from evonet.estimators import fitting
from tests.io.test_text import worked_out
from tests.samples import fitted, rmse, smooth


def test_each_longer_formula_is_better_and_has_the_error_that_it_claims():
    X, y = smooth(2300, noise=0.2)
    model = EvoMLPRegressor(random_state=0).fit(X[:300], y[:300])
    table, fit = model.formulas_, model.predictor_.fits[0]
    assert len(table) > 2 and table.n_weights.is_monotonic_increasing
    assert table[~table.chosen].error.is_monotonic_decreasing
    (chosen,) = table[table.chosen].itertuples()
    assert chosen.n_weights == model.n_weights_ and model.formula_.startswith(chosen.formula)
    assert model.formula_ == evonet.export(model, "text")
    for length, error in zip(table.n_weights, table.error, strict=True):
        residuals = fit.shorter_outputs(X[300:], length)[:, 0] - y[300:]
        assert np.sqrt(np.mean(residuals**2)) == pytest.approx(error, rel=0.2)


def test_a_pipelines_formulas_use_the_tables_names_and_each_target_has_its_own():
    model = evonet.Pipeline(fitted("table")[0].steps)
    assert "[alloy = " in model.formula_ and model.formulas_.formula.str.contains("heat").any()
    table = fitted("two targets")[0].formulas_
    assert table[table.chosen].target.tolist() == ["y1", "y2"]
    assert all(f"{row.target} = " in row.formula for row in table.itertuples())


def test_tuning_the_probabilities_keeps_the_graph_and_each_one_acts():
    X, y = smooth(noise=0.1)
    for name in "crossover_prob", "mutation_prob", "topology_prob":
        grid = {f"algorithm__{name}": [0.3, 0.9]}
        search = GridSearchCV(EvoMLPRegressor(random_state=0), grid, cv=2).fit(X, y)
        scores = search.cv_results_["mean_test_score"]
        assert search.best_estimator_.topology_ == "graph"
        assert scores[0] != scores[1] and scores.min() > 0.97
    frozen = EvoMLPRegressor(GA(topology_prob=0, crossover_prob=0), random_state=0).fit(X, y)
    assert len(set(frozen.history_.select("n_weights"))) <= 6


@pytest.mark.parametrize("seed", range(3))
def test_classes_with_a_straight_border_get_a_short_formula(seed):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(600, 8))
    y = X[:, :3] @ [2, -1, 1] + rng.logistic(size=600) > 0
    assert EvoMLPClassifier(random_state=seed).fit(X, y).n_weights_ <= 9


def test_projection_improves_on_a_search_where_the_classes_lie_in_clumps(monkeypatch):
    rng = np.random.default_rng(0)
    clump = rng.integers(24, size=2400)
    X, y = rng.normal(size=(24, 12))[clump] + rng.normal(0, 0.7, (2400, 12)), clump % 2

    def loss():
        model = EvoMLPClassifier(random_state=0).fit(X[:400], y[:400])
        return log_loss(y[400:], model.predict_proba(X[400:]))

    with_projection = loss()
    monkeypatch.setattr(fitting, "projected", lambda problem, config, tested, rng: tested.fit)
    assert with_projection < 0.85 * loss()


@pytest.mark.parametrize("seed", range(3))
def test_the_printed_formula_is_the_prediction_at_unusual_combinations(seed):
    """The inputs rose together, so most of their ranges' corners are far from every row."""
    rng = np.random.default_rng(seed)
    a = rng.uniform(1, 9, 120)
    X = pd.DataFrame({"a": a, "b": 10 - a + rng.uniform(0, 1, 120)})
    model = EvoMLPRegressor(random_state=seed).fit(X, X.a**2 * X.b + rng.normal(0, 0.05, 120))
    corners = pd.DataFrame(
        {"a": X.a.agg(["min", "max"] * 2).values, "b": X.b.agg(["min", "min", "max", "max"]).values}
    )
    np.testing.assert_allclose(worked_out(model, corners)[:, 0], model.predict(corners), 0.01, 0.05)


@pytest.mark.parametrize("seed", range(3))
def test_an_ensemble_continues_a_line(seed):
    rng = np.random.default_rng(seed)
    X, far = rng.uniform(0, 10, (200, 2)), np.array([[10.0, 5], [15, 5], [30, 5]])
    model = EvoMLPRegressor(n_ensemble=8, random_state=seed)
    assert rmse(model.fit(X, 2 * X[:, 0] + rng.normal(0, 0.5, 200)), far, 2 * far[:, 0]) < 0.5
