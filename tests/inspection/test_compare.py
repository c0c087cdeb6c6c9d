"""All the tables are generated."""

import shutil
import subprocess

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn.ensemble import ExtraTreesRegressor
from sklearn.linear_model import LinearRegression
from sklearn.tree import ExtraTreeRegressor

from evonet import EvoMLPRegressor, compare, plotting
from evonet.inspection.comparison.methods import DEFAULT, chosen_methods
from evonet.inspection.comparison.result import paired_tests
from tests.samples import classes, smooth


@pytest.fixture(scope="module")
def usual():
    return compare(*smooth(noise=0.05), n_seeds=2)


def test_a_comparison_is_repeatable_and_gives_each_method_the_same_work(usual):
    again = compare(*smooth(noise=0.05), n_seeds=2, methods=["random search", "GA alone"]).runs
    pd.testing.assert_frame_equal(
        *(
            runs[runs.method == "GA alone"].drop(columns="seconds").reset_index(drop=True)
            for runs in (usual.runs, again)
        )
    )
    errors, budget = usual.table["RMSE", "mean"], usual.curves[DEFAULT][0][0][-1]
    assert errors[DEFAULT] < errors["GA alone"] < errors["random search"]
    ends = [runs[0][0][-1] for name, runs in usual.curves.items() if name != "linear model"]
    assert all(0.6 * budget < end < 1.4 * budget for end in ends)


def test_every_curve_ends_at_the_same_measure_of_its_training_rows():
    logistic = {"output_activation": "logistic", "topology": "layers"}
    result = compare(*smooth(noise=0.3), n_seeds=1, methods={"logistic": logistic, "PSO": "PSO-BP"})
    for name, ((_, losses),) in result.curves.items():
        assert losses[-1] == pytest.approx(1 - result.table["training R2", "mean"][name], rel=0.01)


def test_under_a_budget_of_time_each_method_is_given_the_defaults_seconds(monkeypatch):
    limits, fit = [], EvoMLPRegressor.fit
    monkeypatch.setattr(
        EvoMLPRegressor, "fit", lambda own, *rows: limits.append(own.max_time) or fit(own, *rows)
    )
    runs = compare(*smooth(), n_seeds=1, budget="time", methods=["ES", "DE-BP"]).runs
    assert limits[-2:] == [runs.seconds[0]] * 2


def test_classifiers_are_ranked_by_their_log_loss():
    table = compare(*classes(), n_seeds=1, methods=["CMA-ES", "forest"]).table
    assert set(table.index) == {DEFAULT, "CMA-ES", "forest", "linear model"}
    assert table["log-loss", "mean"].is_monotonic_increasing


def test_any_estimator_runs_as_it_is_and_a_real_difference_is_put_in_words():
    methods = {
        "ours": EvoMLPRegressor(max_weights=8),
        "line": LinearRegression(),
        "twin": LinearRegression(),
    }
    result = compare(*smooth(noise=0.1), methods=methods)
    assert result.tests.real.tolist() == [True, True, False] and result.runs.weights.max() <= 8
    assert result.verdict.startswith("ours is really better than: line; twin.")


def test_names_stand_for_the_methods_of_the_literature():
    chosen = chosen_methods(["PSO-BP", "ga-lm:memetic", "default"], "regression")
    assert list(chosen) == [DEFAULT, "PSO-BP", "ga-lm:memetic", "linear model"]
    assert [*chosen["PSO-BP"].values()] == ["pso", "backprop", "layers", "sequential"]
    with pytest.raises(ValueError, match="no method 'SA-BP'"):
        chosen_methods(["SA-BP"], "regression")


def test_without_overlap_it_is_the_paired_t_test_under_holms_rule():
    losses = pd.DataFrame(np.random.default_rng(0).normal([0, 0.5, 2], 1, (9, 3)), columns=[*"abc"])
    tests = paired_tests(losses, 0, "a")
    expected = np.array(
        [stats.ttest_rel(losses[a], losses[b]).pvalue for a, b in ("ab", "ac", "bc")]
    )
    np.testing.assert_allclose(tests.p, expected)
    np.testing.assert_allclose(
        np.sort(tests["adjusted p"]), np.maximum.accumulate(np.sort(expected) * [3, 2, 1])
    )
    np.testing.assert_allclose(paired_tests(losses, 0.25, "a").t, tests.t / np.sqrt(1 + 9 * 0.25))


@pytest.mark.slow
@pytest.mark.parametrize("kind", [ExtraTreeRegressor, lambda **own: ExtraTreesRegressor(3, **own)])
def test_two_identical_methods_are_seldom_called_different(kind):
    alarms = [
        compare(
            *smooth(60, seed, 0.3), methods={k: kind(random_state=2 * seed + k) for k in (0, 1)}
        ).tests.real[0]
        for seed in range(150)
    ]
    assert np.mean(alarms) <= 0.05


def test_methods_differ_in_grey_and_no_legend_covers_a_curve(usual):
    display = plotting.ComparisonDisplay.from_comparison(usual)
    display.figure_.canvas.draw()
    for panel in display.axes_:
        assert len({line.get_marker() for line in panel.lines}) == len(panel.lines)
        assert not panel.get_legend().get_window_extent().overlaps(panel.get_window_extent())
    labels = plotting.BoxPlotDisplay.from_comparison(usual).ax_.get_yticklabels()
    assert [label.get_text() for label in labels] == usual.table.index.tolist()


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")
def test_the_tables_compile_as_latex(tmp_path):
    tables = compare(
        *smooth(), methods={name: LinearRegression() for name in ("[σ_1]", "50% & up")}
    ).to_latex()
    (tmp_path / "t.tex").write_text(
        rf"\documentclass{{article}}\begin{{document}}{tables}\end{{document}}", "utf-8"
    )
    subprocess.run(
        ["pdflatex", "-halt-on-error", "t.tex"], cwd=tmp_path, check=True, capture_output=True
    )
    assert r"50\% \& up" in tables
