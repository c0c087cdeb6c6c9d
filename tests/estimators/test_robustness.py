import numpy as np
import pytest

from evonet import EvoMLPRegressor
from evonet.core.scaling import Log
from experiments.awkward_tables import TABLES, losses_on
from tests.samples import fitted, rmse, smooth


@pytest.mark.slow
@pytest.mark.parametrize("name", TABLES)
def test_the_default_is_never_much_worse_than_a_line_or_the_mlp(name):
    losses = losses_on(name, seed=0)
    assert losses["evonet"] < 1.3 * min(losses["linear"], losses["MLP"])


def test_a_well_behaved_table_has_no_suspect_rows():
    model = EvoMLPRegressor(robust=True, random_state=0).fit(*smooth(noise=0.2))
    assert model.suspects_.tolist() == model.outliers_.tolist() == []


def test_a_power_law_uses_a_logarithm_unless_that_is_forbidden():
    model, X, y = fitted("power law")
    assert isinstance(model.input_warps_[0], Log)
    assert EvoMLPRegressor(warp=None, random_state=0).fit(X, y).input_warps_ == {}


def test_a_skewed_input_that_acts_linearly_is_not_transformed():
    rng = np.random.default_rng(0)
    X = rng.lognormal(size=(300, 2))
    model = EvoMLPRegressor(random_state=0).fit(X, X[:, 0] - X[:, 1] + rng.normal(0, 0.05, 300))
    assert (model.input_warps_, model.n_weights_) == ({}, 3)


@pytest.mark.parametrize("error", [8, -1e3, 1e9])
def test_gross_errors_are_named_by_default_and_left_out_on_request(error):
    X, y = smooth(300, noise=0.1)
    y[[7, 50, 51, 200]] += error
    model = EvoMLPRegressor(random_state=0).fit(X, y)
    assert (model.suspects_.tolist(), model.outliers_.tolist()) == ([7, 50, 51, 200], [])
    pull = abs(error) * 4 / 300  # on the mean, which the default fit keeps
    assert model.predict(X).mean() == pytest.approx(y.mean(), abs=0.05 * pull)
    model.set_params(robust=True).fit(X, y)
    assert model.outliers_.tolist() == [7, 50, 51, 200]
    assert rmse(model, *smooth(seed=1)) < 0.05


@pytest.mark.parametrize("robust", [False, True])
@pytest.mark.parametrize("seed", range(3))
def test_a_rare_real_peak_is_not_taken_for_errors(seed, robust):
    X, y = smooth(600, seed, noise=0.1)
    y = 0.1 * y + 10 * np.exp(-6 * np.square(X - 0.5).sum(axis=1))
    model = EvoMLPRegressor(robust=robust, random_state=seed).fit(X, y)
    assert model.predict([[0.5, 0.5]])[0] == pytest.approx(10, abs=1)
