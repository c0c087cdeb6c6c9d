import numpy as np
import pytest
from sklearn.inspection import partial_dependence

from evonet import EvoMLPRegressor
from evonet.inspection import effects
from evonet.inspection.scores import classification_scores, regression_scores
from evonet.inspection.validation import validate
from evonet.model import Model
from tests.samples import QUICK, fitted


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
