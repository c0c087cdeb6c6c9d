import numpy as np
import pytest
from matplotlib.text import Text
from sklearn.model_selection import GridSearchCV

from evonet import EvoMLPRegressor, plotting
from evonet.plotting import text
from evonet.plotting.display import to_png
from tests.samples import QUICK, fitted, smooth, with_random_graph


def texts(display):
    return [item.get_text() for item in display.figure_.findobj(Text)]


def test_convergence_shows_best_mean_and_size():
    model = fitted("regressor")[0]
    display = plotting.ConvergenceDisplay.from_estimator(model)
    assert [list(line.get_ydata()) for line in display.ax_.lines] == list(
        model.history_.select("best", "mean")
    )
    assert f"{model.history_[-1]['hidden_size']} units" in texts(display)


def test_runs_members_and_grid_candidates_share_one_axes():
    first = plotting.ConvergenceDisplay.from_estimator(fitted("table")[0], name="one")
    plotting.ConvergenceDisplay.from_estimator(fitted("ensemble")[0], ax=first.ax_)
    assert len(first.ax_.get_legend().get_texts()) == 4
    search = GridSearchCV(EvoMLPRegressor(**QUICK), {"algorithm": ["ga", "es"]}, cv=2).fit(
        *smooth()
    )
    assert set(plotting.ConvergenceDisplay.from_search(search, *smooth()).histories) == {
        "algorithm=ga",
        "algorithm=es",
    }


def test_the_loss_curve_runs_on_into_the_last_refinement():
    model = fitted("logistic")[0]
    search, refinement = plotting.LossCurveDisplay.from_estimator(model).ax_.lines
    assert [*search.get_ydata(), *refinement.get_ydata()[1:]] == model.loss_curve_


def test_pheromone_has_a_column_for_each_weight():
    assert plotting.PheromoneDisplay.from_estimator(fitted("logistic")[0]).ax_.images[
        0
    ].get_array().shape == (12, 41)
    with pytest.raises(ValueError, match="algorithm='aco'"):
        plotting.PheromoneDisplay.from_estimator(fitted("regressor")[0])


@pytest.mark.parametrize("seed", range(3))
def test_the_diagram_draws_every_link_forwards_and_names_every_unit(seed):
    model = with_random_graph(seed)[0]
    display, structure = plotting.NetworkDisplay.from_estimator(model), model.network_.structure
    curves = display.ax_.collections[0].get_segments()
    assert len(curves) == sum(np.count_nonzero(unit.sources) for unit in structure.units)
    assert all(curve[0, 0] < curve[-1, 0] for curve in curves)
    assert texts(display).count("sin") == sum(unit.kind == "sin" for unit in structure.units)


def test_held_out_error_falls_as_the_formula_grows():
    model, X, y = fitted("regressor")
    lengths, errors = plotting.LengthDisplay.from_estimator(model, X, y).ax_.lines[0].get_data()
    assert lengths[-1] == model.n_weights_ and errors[0] > 10 * errors[-1]


def test_the_confusion_matrix_has_true_classes_in_its_rows():
    model, X, y = fitted("squared")
    matrix = plotting.ResidualDisplay.from_estimator(model, X, y).ax_.images[0].get_array()
    assert np.array_equal(matrix.sum(axis=1), np.bincount(y))
    assert np.trace(matrix) == np.sum(model.predict(X) == y)


def test_dollar_signs_are_not_read_as_mathematics():
    model, X, y = fitted("awkward regressor")
    display = plotting.ImportanceDisplay.from_estimator(model, X.assign(), y)
    assert {r"\$x\$", "<b>", "温度 (°C)"} <= set(texts(display))
    assert to_png(display.figure_).startswith(b"\x89PNG")


@pytest.mark.skipif(text.lacks_font(["温"]), reason="needs a Chinese font")
@pytest.mark.filterwarnings("error")
def test_chinese_names_find_a_font():
    model, X, _ = fitted("awkward regressor")
    display = plotting.SurfaceDisplay.from_estimator(model, X, ["alloy", "温度 (°C)"])
    display.figure_.canvas.draw()
    assert len(display.ax_.yaxis.label.get_fontfamily()) == 2
