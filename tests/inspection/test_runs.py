"""The analysis of variance of generated designs, against SciPy and sums worked out by hand."""

from itertools import product

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn.linear_model import LinearRegression
from sklearn.metrics import r2_score
from sklearn.model_selection import LeaveOneOut, cross_val_predict
from sklearn.preprocessing import PolynomialFeatures

from evonet import EvoMLPRegressor, Pipeline, TableEncoder
from evonet.inspection.anova import effects
from evonet.inspection.baselines import Quadratic, has_quadratic
from evonet.inspection.runs import Runs
from evonet.model import Model
from evonet.plotting import InteractionDisplay, SurfaceDisplay
from evonet.tables.design import Design
from experiments.benchmarks.designs import box_behnken, central_composite

pytestmark = pytest.mark.filterwarnings("ignore::evonet.NoSkillWarning")
CUBE = pd.DataFrame(product([-1.0, 1.0], repeat=3), columns=[*"abc"])


def runs_of(X, y, groups=None):
    model = Pipeline([("encoder", TableEncoder()), ("network", EvoMLPRegressor(random_state=0))])
    model.fit(X, y, network__groups=groups)
    return Runs.of(Model.of(model), X, np.asarray(y), Design(groups))


def noise(n, size=1.0):
    return np.random.default_rng(0).normal(0, size, n)


def test_the_quadratic_has_the_textbook_statistics():
    coded = central_composite(2, 5)
    terms = PolynomialFeatures().fit_transform(coded)
    y = terms @ [80, 1, 0.5, -1.4, 0.3, -1] + noise(13, 0.3)
    runs = runs_of(pd.DataFrame(85 + 5 * coded, columns=[*"ab"]), y)
    ours, line = runs.fits(0).loc["full quadratic"], LinearRegression().fit(terms, y)
    left_out = cross_val_predict(LinearRegression(), terms, y, cv=LeaveOneOut())
    pure, squares = 4 * y[8:].var(ddof=1), np.square(y - line.predict(terms)).sum()
    assert runs.are_few and runs.pure_error(0) == pytest.approx((pure, 4))
    assert ours["R2"] == pytest.approx(line.score(terms, y))
    assert ours["adjusted R2"] == pytest.approx(1 - squares / 7 / y.var(ddof=1))
    assert ours["predicted R2"] == pytest.approx(r2_score(y, left_out))
    assert ours["lack of fit, p"] == pytest.approx(
        stats.f.sf((squares - pure) / 3 / (pure / 4), 3, 4)
    )
    expected = line.coef_[[1, 2, 4, 3, 5]] * [2, 2, 2, 1, 1]
    assert effects(runs, 0).table.effect.tolist() == pytest.approx(expected)
    assert runs.fits(0).loc["linear model", "lack of fit, p"] < 0.01


def test_an_effect_is_the_difference_of_two_means_whatever_the_blocks_add():
    X, blocks = pd.concat([CUBE, CUBE], ignore_index=True), np.repeat([0, 1], 8)
    y = 5 * X.a - 2 * X.a * X.b + 30 * blocks + noise(16)
    table = effects(runs_of(X, y, blocks), 0).table
    assert table.effect["a"] == pytest.approx(y[X.a > 0].mean() - y[X.a < 0].mean())
    assert table.effect["a × b"] == pytest.approx((y * X.a * X.b).mean() * 2)
    assert table.index[table.p < 0.001].tolist() == ["a", "a × b"]


def test_a_category_is_tested_as_in_a_one_way_analysis():
    X = pd.DataFrame({"metal": np.repeat(["steel", "tin", "zinc"], 4)})
    y = noise(12) + 2 * (X.metal == "tin")
    table = effects(runs_of(X, y), 0).table
    assert table.p["metal"] == pytest.approx(stats.f_oneway(*y.to_numpy().reshape(3, 4)).pvalue)


def test_aliases_are_named_and_a_saturated_design_gets_lenths_errors():
    X = CUBE.assign(d=CUBE.prod(axis=1))
    table, notes = effects(runs_of(X, 20 * X.a + 15 * X.a * X.c + noise(8)), 0)
    assert table.index[table.p < 0.01].tolist() == ["a", "a × c or b × d"]
    small = table.effect.abs().nsmallest(5)
    assert table.std_error["a"] == pytest.approx(1.5 * small.median())
    assert "aliased" in notes[0] and "Lenth" in notes[1] and not has_quadratic(X.to_numpy())


def test_rows_that_were_not_planned_are_left_to_cross_validation():
    X = pd.DataFrame(noise(60).reshape(20, 3), columns=[*"abc"])
    assert runs_of(X, X.a + noise(20, 0.1)) is None
    grid = pd.DataFrame(product(range(6), repeat=2), columns=[*"ab"])
    assert not runs_of(grid, grid.a + noise(36, 0.1)).are_few


def test_the_baseline_is_least_squares_on_every_term():
    X, y, new = noise(90).reshape(30, 3), noise(31)[1:] ** 2, noise(15, 2).reshape(5, 3)
    terms = PolynomialFeatures().fit(X).transform
    expected = LinearRegression().fit(terms(X), y).predict(terms(new))
    assert Quadratic().fit(X, y).predict(new) == pytest.approx(expected)
    assert has_quadratic(X) and not has_quadratic(X[:9])


@pytest.mark.parametrize("coded", [box_behnken(3, 3), central_composite(3, 4)])
def test_contours_cover_a_design_and_lines_show_its_interaction(coded):
    X = pd.DataFrame(coded, columns=[*"abc"])
    model = EvoMLPRegressor(random_state=0).fit(X, X.eval("9 + a + 2 * a * b - c**2"))
    display = SurfaceDisplay.from_estimator(model, X)
    (a, b), (values,) = display.surfaces[0].grids, display.surfaces[0].values
    assert values == pytest.approx(9 + a[:, None] * (1 + 2 * b), abs=1e-3)
    assert len(display.ax_.lines[0].get_xdata()) == len(X) and len(display.ax_.texts) > 3
    for line in InteractionDisplay.from_estimator(model, X, ["a", "b"]).ax_.lines:
        slope = np.polyfit(*line.get_data(), 1)[0]
        assert slope == pytest.approx(1 + 2 * float(line.get_label()), abs=0.01)
