"""Designed experiments and short tables. All are generated."""

from itertools import product

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn.preprocessing import PolynomialFeatures

import evonet
from evonet import GA, EvoMLPRegressor, Pipeline, Problem, TableEncoder
from evonet.core.structure import Structure, Unit
from evonet.core.terms import estimable, quadratic_terms
from evonet.estimators import single
from evonet.evolve.individual import Individual
from experiments.benchmarks.designs import DESIGNS, TRUTHS, central_composite, trial
from tests.samples import rmse

seeds = pytest.mark.parametrize("seed", range(3))
CUBE = np.array(list(product([-1.0, 1.0], repeat=4)))
BLENDS = np.array([p for p in product(range(4), repeat=3) if sum(p) == 3]) / 3


def fit(X, y, seed=0, **options):
    return EvoMLPRegressor(random_state=seed).fit(X, y, **options)


def standard(table):
    return (table - table.mean(axis=0)) / table.std(axis=0)


def test_a_quadratic_has_only_the_terms_that_its_columns_have():
    assert len(quadratic_terms(standard(central_composite(3, 1)))) == 9
    assert len(quadratic_terms(standard(CUBE))) == 10  # no squares
    assert len(quadratic_terms(standard(BLENDS.round(3)))) == 5  # as many as Scheffé's model
    levels = np.array([[*np.eye(3)[k], x] for k in range(3) for x in (-1, 0, 1)])
    assert quadratic_terms(standard(levels)) == [(0,), (1,), (3,), (0, 3), (1, 3), (3, 3)]
    half = CUBE[CUBE.prod(axis=1) > 0]
    assert len(estimable(half, quadratic_terms(half))) == 7


@pytest.mark.parametrize(
    ("truth", "most"), [("full quadratic", 1.15), ("sparse quadratic", 0.9), ("power law", 0.3)]
)
def test_standard_designs_do_as_well_as_least_squares_or_better(truth, most):
    trials = pd.DataFrame(
        trial(design, TRUTHS[truth], seed) for design in DESIGNS.values() for seed in (50, 51)
    )
    assert stats.gmean(trials.ratio) < most and not trials.constant.any()
    assert 0.8 < trials.coverage.mean() < 0.985


@pytest.mark.filterwarnings("ignore::evonet.NoSkillWarning")
def test_noise_on_a_design_gives_a_constant():
    pairs = product(DESIGNS.values(), range(4))
    assert np.mean([trial(X, TRUTHS["noise alone"], seed)["constant"] for X, seed in pairs]) > 0.85


@seeds
def test_an_unreplicated_factorial_shows_its_few_effects(seed):
    X = pd.DataFrame(CUBE, columns=[*"abcd"])
    y = X.eval("70 + 11 * a + 5 * c + 7 * d - 9 * a * c + 8 * a * d")
    values = fit(X, y + np.random.default_rng(seed).normal(0, 3, 16), seed).constants_.value
    truth = pd.Series({"a": 11, "c": 5, "d": 7, "a * c": -9, "a * d": 8, "intercept": 70})
    assert len(values) <= 8 and values.sub(truth, fill_value=0).abs().max() < 2.5


@seeds
@pytest.mark.filterwarnings("ignore::evonet.NoSkillWarning")
@pytest.mark.parametrize("levels", [([10, 20, 40, 80], [1, 2, 3]), ([0, 1], [1, 2, 5], [2, 4])])
def test_replicated_settings_are_fitted_and_nothing_is_invented_between_them(levels, seed):
    rng, settings = np.random.default_rng(seed), np.array(list(product(*levels)), float)
    X, y = np.tile(settings, (2, 1)), np.tile(rng.uniform(0, 6, 12), 2) + rng.normal(0, 0.02, 24)
    model = fit(X, y, seed)
    between = model.predict(rng.uniform(X.min(axis=0), X.max(axis=0), (2000, len(levels))))
    assert rmse(model, X, y) < 0.1 and model.n_weights_ <= 12
    assert y.min() - 0.2 < between.min() and between.max() < y.max() + 0.2


def test_cell_means_are_saved_and_exported_as_they_predict(tmp_path):
    rng, X = np.random.default_rng(0), np.tile(list(product([1.0, 2, 4], [5.0, 6, 9])), (2, 1))
    model = fit(X, np.tile(rng.normal(size=9), 2) + rng.normal(0, 0.01, 18))
    evonet.save(model, tmp_path / "model.json")
    exec(evonet.export(loaded := evonet.load(tmp_path / "model.json"), "python"), code := {})
    assert "min(max((x1 - 2) / 2, 0), 1)" in loaded.formula_
    assert code["predict"]([3.0, 5.5]) == pytest.approx(model.predict([[3.0, 5.5]])[0])


@seeds
def test_a_mixture_gets_its_blending_model(seed):
    def truth(P):
        return P @ [12, 9, 16] + 19 * P[:, 0] * P[:, 1] - 14 * P[:, 1] * P[:, 2]

    rng, X = np.random.default_rng(seed), BLENDS[[*range(10), 0, 3, 9]]
    blends = rng.dirichlet([1, 1, 1], 200)
    assert rmse(fit(X, truth(X) + rng.normal(0, 0.2, 13), seed), blends, truth(blends)) < 0.35


@seeds
def test_a_category_interacts_with_a_number(seed):
    def truth(T):
        return 100 - 0.5 * T.heat + 0.4 * T.heat * (T.metal == "tin") + 10 * (T.coolant == "mist")

    def table(heats):
        rows = product(["steel", "tin", "zinc"], ["dry", "mist"], heats)
        return pd.DataFrame(rows, columns=["metal", "coolant", "heat"])

    X, between = table([15, 70, 125] * 2), table([40, 100])
    model = Pipeline([("encoder", TableEncoder()), ("network", EvoMLPRegressor(random_state=seed))])
    model.fit(X, truth(X) + np.random.default_rng(seed).normal(0, 3, 36))
    assert rmse(model, between, truth(between)) < 2.2 and len(model.constants_) <= 8


@seeds
@pytest.mark.filterwarnings("error::evonet.NoSkillWarning")
def test_blocks_do_not_disturb_the_surface(seed):
    def truth(C):
        return 70 + C @ [4, -3, 0] + 2 * C[:, 0] * C[:, 2] - C**2 @ [3, 2, 1]

    rng, X = np.random.default_rng(seed), central_composite(3, 6)
    blocks = np.r_[X[:8].prod(axis=1) > 0, [2] * 6, [0, 0, 1, 1, 2, 2]]
    model = fit(X, truth(X) + np.take([-2, 0, 2], blocks) + rng.normal(0, 0.3, 20), groups=blocks)
    inside = rng.uniform(-1, 1, (200, 3))
    assert np.std(model.predict(inside) - truth(inside)) < 0.35
    assert 3 < np.median(np.diff(model.predict_interval(inside), axis=0)) / 2 < 20  # a new block


def rough(n_rows, seed):
    rng = np.random.default_rng(seed)
    X = rng.uniform(0, 1, (n_rows, 4))
    centres = np.random.default_rng(0).uniform(0, 1, (12, 4))
    bumps = np.exp(-4 * np.square(X[:, None] - centres).sum(axis=2)) @ np.resize([2, -1, 1], 12)
    return X, bumps + rng.normal(0, 0.05, n_rows)


@pytest.mark.filterwarnings("ignore::evonet.NoSkillWarning")
def test_projection_improves_on_the_search_where_no_short_formula_is_true(monkeypatch):
    def error():
        return stats.gmean([rmse(fit(*rough(25, seed)), *rough(500, 99)) for seed in range(8)])

    with_projection = error()
    monkeypatch.setattr(single, "projects", lambda *_: False)
    assert with_projection < 0.93 * error()


def test_a_projected_formula_keeps_to_the_limits_and_has_honest_intervals():
    (X, y), held = rough(2000, 99), []
    for seed in range(6):
        model = EvoMLPRegressor(max_weights=9, random_state=seed).fit(*rough(40, seed))
        lower, upper = model.predict_interval(X)
        held.append(np.mean((lower <= y) & (y <= upper)))
        assert model.n_weights_ <= 9 and model.formulas_.chosen.sum() == 1
    assert 0.8 < np.mean(held) < 0.98


def test_a_surface_has_the_constants_and_errors_of_least_squares(tmp_path):
    rng, X = np.random.default_rng(0), pd.DataFrame(central_composite(2, 5), columns=[*"ab"])
    terms = PolynomialFeatures().fit_transform(X)
    y = terms @ [80, 3, -2, -4, 2.5, -3] + rng.normal(0, 0.2, 13)
    values, squares, *_ = np.linalg.lstsq(terms, y)
    errors = np.sqrt(squares / 7 * np.linalg.inv(terms.T @ terms).diagonal())
    evonet.save(fit(X, y), tmp_path / "model.json")
    table = evonet.load(tmp_path / "model.json").constants_
    table = table.loc[["intercept", "a", "b", "a^2", "a * b", "b^2"]]
    assert (table.value - values).abs().max() < 0.1 * errors.min()
    assert table.std_error.tolist() == pytest.approx(errors, rel=0.03)
    assert (table.upper - table.value).tolist() == pytest.approx(2.365 * errors, rel=0.03)


def test_the_interval_of_an_exponent_holds_it():
    held = []
    for seed in range(20):
        rng = np.random.default_rng(seed)
        X = pd.DataFrame(rng.uniform(1, 9, (40, 2)), columns=["span", "load"])
        y = 2 * X.span**1.37 * X.load**0.62 * rng.lognormal(0, 0.03, 40)
        row = (
            EvoMLPRegressor(noise="relative", random_state=0)
            .fit(X, y)
            .constants_.reindex(["exponent of load"])
            .iloc[0]
        )
        held.append(row.lower < 0.62 < row.upper and row.std_error < 0.02)
    assert sum(held) >= 16


def test_each_target_has_its_constants_and_an_ensemble_has_none():
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.normal(size=(150, 2)), columns=[*"ab"])
    y = pd.DataFrame({"u": 3 * X.a, "v": 1 - 2 * X.b}) + rng.normal(0, 0.1, (150, 2))
    table = fit(X, y).constants_
    assert table.value[["u: a", "v: b"]].tolist() == pytest.approx([3, -2], abs=0.03)
    assert table.std_error["v: b"] == pytest.approx(0.1 / 150**0.5, rel=0.2)
    assert not hasattr(EvoMLPRegressor(n_ensemble=2, random_state=0).fit(X, y), "constants_")


def test_a_graph_pays_for_a_hump_between_levels_and_a_parabola_does_not():
    X = np.array(list(product([1.0, 2, 3], repeat=2)))
    problem = Problem(X, np.square(X[:, 0] - 1.5), topology="graph", warp=None)
    space = GA().toolbox(problem).space

    def cost(unit, weights):
        structure = Structure(2, 1, [unit, Unit("identity", (0, 3))])
        return space.shape_cost(space.posterior(Individual(np.array(weights), None, structure)))

    assert cost(Unit("square", (0, 1)), [0.6, 1, 0, 0.7]) == 0
    assert cost(Unit("gaussian", (0, 1)), [3, 5, 0, 2]) > 1  # no row lies on this hump
