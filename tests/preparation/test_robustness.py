import numpy as np
import pytest

from evonet import EvoMLPRegressor
from experiments.awkward_tables import TABLES, losses_on
from tests.samples import fitted, rmse, smooth


@pytest.mark.parametrize("name", TABLES)
def test_the_default_is_never_much_worse_than_a_line_or_the_mlp(name):
    losses = losses_on(name, seed=0)
    assert losses["evonet"] < 1.3 * min(losses["linear"], losses["MLP"])


def test_a_well_behaved_table_is_left_as_it_is():
    model = EvoMLPRegressor(random_state=0).fit(*smooth(noise=0.2))
    assert (model.input_warps_, model.target_warps_, model.outliers_.tolist()) == ({}, {}, [])


def test_a_power_law_is_warped_unless_that_is_forbidden():
    model, X, y = fitted("warped")
    assert (list(model.input_warps_), list(model.target_warps_)) == ([0], [0])
    plain = EvoMLPRegressor(warp=None, random_state=0).fit(X, y)
    assert plain.input_warps_ == plain.target_warps_ == {}


def test_a_skewed_input_that_acts_linearly_is_not_warped():
    rng = np.random.default_rng(0)
    X = rng.lognormal(size=(300, 2))
    model = EvoMLPRegressor(random_state=0).fit(X, X[:, 0] - X[:, 1] + rng.normal(0, 0.05, 300))
    assert model.input_warps_ == {}


@pytest.mark.parametrize("error", [8, -1e3, 1e9])
def test_gross_errors_in_the_target_are_found_and_do_no_harm(error):
    X, y = smooth(300, noise=0.1)
    y[[7, 50, 51, 200]] += error
    model = EvoMLPRegressor(random_state=0).fit(X, y)
    assert model.outliers_.tolist() == [7, 50, 51, 200]
    assert rmse(model, *smooth(seed=1)) < 0.05
    assert len(EvoMLPRegressor(robust=False, random_state=0).fit(X, y).outliers_) == 0


@pytest.mark.parametrize("seed", range(4))
def test_a_rare_real_peak_is_not_taken_for_errors(seed):
    X, y = smooth(600, seed, noise=0.1)
    y = 0.1 * y + 10 * np.exp(-6 * np.square(X - 0.5).sum(axis=1))
    model = EvoMLPRegressor(random_state=seed).fit(X, y)
    assert model.predict([[0.5, 0.5]])[0] > 7
