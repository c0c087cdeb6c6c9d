"""All the tables are generated."""

import json
from functools import cache

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.pipeline import make_pipeline

import evonet
from evonet import EvoMLPRegressor, TableEncoder, optimize_inputs
from evonet.design.expressions import comparisons, quantity
from evonet.model import Model
from tests.samples import AWKWARD, fitted, mixed, run, smooth


@cache
def mixture(whole=False):
    """Strength peaks at 65, with 30 of p, 50 of q and 20 of r."""
    shares = np.random.default_rng(0).dirichlet([2, 2, 2], 80) * 100
    X = pd.DataFrame(shares.round(0 if whole else 1), columns=[*"pqr"]).eval("r = 100 - p - q")
    y = X.eval("strength = 65 - ((p - 30) ** 2 + (q - 50) ** 2) / 60 \n cost = 3 * q + p")
    return EvoMLPRegressor(random_state=0).fit(X, y[["strength", "cost"]])


@cache
def along_a_line():
    """The two inputs rose together, and the target rises with one and falls with the other."""
    rng = np.random.default_rng(0)
    X = rng.uniform(0, 10, (200, 1)) + rng.normal(0, 0.3, (200, 2))
    return EvoMLPRegressor(random_state=0).fit(X, 2 * X[:, 0] - X[:, 1] + rng.normal(0, 0.1, 200))


@cache
def exact_peak():
    """No noise and no gaps, so the rows pin the peak: heat 60, steel, and 4.3 turns."""
    X = mixed().dropna().drop(columns="strength")
    bonus = X.alloy.map({"brass": 1, "steel": 3, "tin": 0})
    y = 20 - ((X.heat - 60) / 15) ** 2 - 0.4 * (X.turns - 4.3) ** 2 + bonus
    return make_pipeline(TableEncoder(), EvoMLPRegressor(random_state=0)).fit(X, y)


def test_the_extremes_of_a_known_function_are_found():
    model, X, _ = fitted("regressor")
    highest, lowest = optimize_inputs(model, "max"), optimize_inputs(model, "min")
    assert lowest.x.tolist() == pytest.approx([-np.pi / 2, 0], abs=0.05)
    assert highest.x["x2"] in (X[:, 1].min(), X[:, 1].max())
    mean, std = model.predict([highest.x.to_numpy()], return_std=True)
    assert (highest.prediction, highest.std) == pytest.approx((mean[0], std[0]))


def test_a_value_is_hit_within_bounds_with_an_input_fixed():
    best = optimize_inputs(fitted("regressor")[0], 0.8, bounds={0: (0, 1.5)}, fixed={"x2": 1})
    assert best.prediction == pytest.approx(0.8, abs=1e-4)
    assert best.x.tolist() == [pytest.approx(np.pi / 6, abs=0.02), 1]


def test_categories_and_whole_numbers_are_searched_as_such():
    model = exact_peak()
    assert optimize_inputs(model).x.tolist() == [pytest.approx(60, abs=1), "steel", 4]
    best = optimize_inputs(model, bounds={"alloy": ["tin", "brass"], "heat": (18, 30)}, integers=[])
    assert best.x.tolist() == [30, "brass", pytest.approx(4.3, abs=0.2)]


def test_a_class_or_one_of_several_targets_can_be_the_goal():
    assert optimize_inputs(fitted("squared")[0], output=0).x["x1"] < 0
    assert optimize_inputs(fitted("two targets")[0], 50, output="y2").x["x1"] == pytest.approx(
        0.5, abs=0.05
    )
    with pytest.raises(ValueError, match=r"output must be one of \['y1', 'y2'\]"):
        optimize_inputs(fitted("two targets")[0])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"goal": "most"}, "goal must be .*'max', or 'min'; got 'most'"),
        ({"fixed": {"cold": 1}}, "no input 'cold'"),
        ({"fixed": {"alloy": "gold"}}, "among 'brass', 'steel', 'tin'"),
        ({"bounds": {"heat": (9, 1)}}, "the lower first"),
        ({"bounds": {"heat": (1, 2)}, "fixed": {0: 1}}, "both fixed and bounded"),
    ],
)
def test_an_impossible_request_is_named(options, message):
    with pytest.raises(ValueError, match=message):
        optimize_inputs(fitted("table")[0], **options)


def test_the_search_keeps_to_the_rows_unless_it_is_sent_away_and_then_says_so():
    near = optimize_inputs(along_a_line())
    assert abs(near.x.x1 - near.x.x2) < 2 and near.x.x1 > 9 and not near.extrapolates
    for options in {"anywhere": True}, {"fixed": {"x1": 9, "x2": 1}}, {"bounds": {"x2": (-9, 5)}}:
        far = optimize_inputs(along_a_line(), **options)
        assert far.x.x1 - far.x.x2 > 7 and far.extrapolates and far.std > 5 * near.std


@pytest.mark.parametrize("whole", [False, True])
def test_a_mixture_keeps_its_total_without_being_asked(whole):
    best = optimize_inputs(mixture(whole), output="strength")
    assert best.x.sum() == pytest.approx(100, abs=1e-5) and not (whole and (best.x % 1).any())
    assert best.x.tolist() == pytest.approx([30, 50, 20], abs=1)
    assert best.outputs.prediction.tolist() == pytest.approx([65, 180], abs=3)
    assert best.nearest[[*"pqr"]].sum(axis=1).tolist() == pytest.approx([100] * 3)
    assert len(best.alternatives) == 0 or best.alternatives.strength.min() > 60


def test_a_column_that_is_the_ratio_of_two_others_stays_so():
    X = pd.DataFrame(smooth()[0] + 3, columns=["water", "cement"]).eval("ratio = water / cement")
    best = optimize_inputs(EvoMLPRegressor(random_state=0).fit(X, X.ratio + X.cement)).x
    assert best.ratio == pytest.approx(best.water / best.cement, rel=1e-5)


@pytest.mark.parametrize(
    ("rules", "expected"),
    [
        (["cost <= 130"], [25, 35, 40]),
        (["q = p"], [40, 40, 20]),
        (["q / p == 1", "r >= 30"], [35, 35, 30]),
        (["10 <= q <= 40"], [30, 40, 30]),
        (["cost == 130"], [25, 35, 40]),
    ],
)
def test_requirements_give_the_optimum_that_lagrange_would(rules, expected):
    best = optimize_inputs(mixture(), output="strength", require=rules)
    assert best.x.tolist() == pytest.approx(expected, abs=1)


def test_requirements_take_categories_and_whole_numbers():
    rules = ["alloy != steel", "turns < 4", "heat + 30 * (alloy == brass) <= 70"]
    best = optimize_inputs(fitted("table")[0], require=rules)
    assert best.x.tolist() == [pytest.approx(60, abs=3), "tin", 3]


@pytest.mark.parametrize(
    ("rules", "message"),
    [
        (
            ["r >= 5", "p >= 50", "p + q <= 40"],
            "meet 'p >= 50' together with 'p . q <= 40', within",
        ),
        (["strength >= 900"], r"'strength >= 900'.* nearest has [\d.]+ against 900"),
        (["p + q + r == 120"], "keep a total.*--anywhere"),
    ],
)
def test_requirements_that_cannot_be_met_are_named(rules, message):
    with pytest.raises(ValueError, match=message):
        optimize_inputs(mixture(), output="strength", require=rules)


def test_alternatives_differ_clearly_and_are_nearly_as_good():
    best = optimize_inputs(fitted("regressor")[0], "max")  # the same at either end of x2
    other = best.alternatives.iloc[0]
    assert other.x2 * best.x.x2 < -3 and other.y > best.prediction - 0.2


def test_a_front_is_the_known_trade_off():
    front = optimize_inputs(mixture(), {"strength": "max", "cost": "min"}).front
    assert len(front) > 30 and front.strength.max() > 64.9 and front.cost.min() < 70
    assert front.strength.is_monotonic_decreasing and front.cost.is_monotonic_decreasing
    inner = front[front.cost > 90]
    gaps = (inner.strength - 65 + (180 - inner.cost) ** 2 / 600).abs()
    assert gaps.mean() < 0.2 and gaps.max() < 1
    np.testing.assert_allclose(mixture().predict(front[[*"pqr"]]), front[["strength", "cost"]])


def test_the_command_counts_both_goals_and_saves_their_table_and_figure(tmp_path):
    evonet.save(mixture(), tmp_path / "model.json")
    command = f"optimize {tmp_path}/model.json --out {tmp_path} --goal max --goal min"
    result = run(f"{command} --output strength --output '2 * p + q' --require 'r <= 50' --json")
    front = pd.read_csv(json.loads(result.stdout)["front_csv"])
    np.testing.assert_allclose(front["2 * p + q"], 2 * front.p + front.q)
    assert len(front) > 20 and front.r.max() <= 50 and (tmp_path / "front.png").exists()
    assert "own --output" in run(f"{command} --output cost", 2).stderr


@pytest.mark.parametrize("name", AWKWARD)
@pytest.mark.parametrize("spelling", ["{}", "`{}`"])
def test_a_column_of_any_name_can_be_named(name, spelling):
    model = Model.of(fitted("awkward regressor")[0])
    row = np.arange(12.0)[None]
    assert quantity(f"2^3 - {spelling.format(name)}", model)(row) == 8 - model.input_names.index(
        name
    )


@pytest.mark.parametrize(
    "text",
    ["__import__('os').getcwd() > 0", "heat.real > 0", "heat", "heat >", "abs(heat, 1) > 0",
     "(" * 500 + "heat", "alloy > 1", "alloy == gold", "heat(1) > 0", "heat // 2 > 1"],
)  # fmt: skip
def test_what_is_no_requirement_is_refused(text):
    with pytest.raises(ValueError, match="Cannot read"):
        comparisons(text, Model.of(fitted("table")[0]))


@given(st.lists(st.sampled_from([*"()+-*/^<=,'`1 ", "heat", "alloy", "tin", "min", "9e999"])))
def test_any_text_gives_requirements_or_a_message(pieces):
    try:
        rules = comparisons("".join(pieces), Model.of(fitted("table")[0]))
    except ValueError as error:
        assert "Cannot read" in str(error)
    else:
        with np.errstate(all="ignore"):
            assert all(np.size(rule.left(np.ones((1, 4)))) == 1 for rule in rules)
