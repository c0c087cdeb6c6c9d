import numpy as np
import pandas as pd
import pytest
from sklearn.inspection import partial_dependence

from evonet import EvoMLPRegressor, compare, optimize_inputs
from evonet.analysis import effects
from evonet.analysis.comparison import DEFAULT
from evonet.analysis.scores import classification_scores, regression_scores
from evonet.analysis.validation import validate
from evonet.model import Model
from tests.samples import QUICK, classes, fitted, smooth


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
    model = fitted("table")[0]
    assert optimize_inputs(model).x.tolist() == [pytest.approx(60, abs=3), "steel", 4]
    best = optimize_inputs(model, bounds={"alloy": ["tin", "brass"], "heat": (18, 30)}, integers=[])
    assert best.x.tolist() == [30, "brass", pytest.approx(4.3, abs=0.7)]
    assert best.x["turns"] % 1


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


def test_scores_worked_by_hand():
    expected = {"R2": 0.75, "RMSE": np.sqrt(2 / 3), "MAE": 2 / 3, "MAPE %": 12.5}
    assert regression_scores([0, 2, 4], np.array([1, 2, 3])) == pytest.approx(expected)
    scores = classification_scores(
        ["a", "b"], np.array([[0.8, 0.2], [0.6, 0.4]]), np.array(["a", "b"])
    )
    assert scores == pytest.approx({"accuracy": 0.5, "F1": 1 / 3, "log-loss": -np.log(0.32) / 2})


def test_a_model_that_memorises_noise_earns_no_held_out_score():
    X, y = np.random.default_rng(0).normal(size=(2, 40, 5))
    memoriser = EvoMLPRegressor(hidden_size=10, alpha=0, **QUICK).fit(X, y[:, 0])
    assert memoriser.score(X, y[:, 0]) > 0.99
    assert validate(Model.of(memoriser), X, y[:, 0]).scores().loc["evonet", "R2"] < 0


def test_a_comparison_is_repeatable_and_gives_each_method_the_same_work():
    first, second = (compare(*smooth(noise=0.05), n_seeds=2) for _ in range(2))
    pd.testing.assert_frame_equal(
        first.runs.drop(columns="seconds"), second.runs.drop(columns="seconds")
    )
    errors, budget = first.table["RMSE", "mean"], first.curves[DEFAULT][0][0][-1]
    assert errors[DEFAULT] < errors["GA alone"] < errors["random search"]
    assert all(0.6 * budget < runs[0][0][-1] < 1.4 * budget for runs in first.curves.values())


def test_classifiers_are_compared_at_equal_time_too():
    table = compare(*classes(), n_seeds=1, budget="time", methods={"ES": {"algorithm": "es"}}).table
    assert set(table.index) == {DEFAULT, "ES", "linear model"}
    assert table["log-loss", "mean"].is_monotonic_increasing


def test_responses_equal_scikit_learns_partial_dependence():
    model, X, _ = fitted("regressor")
    expected = partial_dependence(model, X, [0, 1], grid_resolution=4)
    rows = effects.moved(Model.of(model), X, ["x1", "x2"], expected["grid_values"])
    ours = effects.mean_outputs(Model.of(model).outputs, rows, np.ones(rows.shape[:-1]))
    np.testing.assert_allclose(ours[..., 0], expected["average"][0])


def test_local_effects_ignore_what_a_model_says_where_there_are_no_rows():
    first = np.linspace(0, 1, 500)
    X, grid = np.column_stack([first, first + 0.01 * np.sin(900 * first)]), np.linspace(0, 1, 41)

    def wild_off_the_diagonal(rows):
        return (2 * rows[:, 0] + 100 * (np.abs(rows[:, 0] - rows[:, 1]) > 0.2))[:, None]

    curve = effects.local_effects(wild_off_the_diagonal, X, 0, grid)
    np.testing.assert_allclose(curve[:, 0], 2 * grid, atol=1e-9)


def test_importance_is_twice_an_additive_inputs_share_of_the_variance():
    model, X, y = fitted("regressor")
    (table,) = effects.importances(Model.of(model), X, y)
    assert table["mean"].tolist() == pytest.approx(
        2 * np.var([np.sin(X[:, 0]), 0.3 * X[:, 1] ** 2], axis=1) / y.var(), rel=0.15
    )
