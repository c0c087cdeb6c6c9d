import itertools

import numpy as np
import pytest

from evonet import GA, LM, Backprop, EvoMLPClassifier, EvoMLPRegressor
from evonet.classic import ALGORITHMS, HYBRIDS
from evonet.core.refiners import REFINERS
from tests.samples import QUICK, classes, smooth

X, y = smooth(300)
unseen = smooth(300, seed=1)
combinations = pytest.mark.parametrize(
    ("algorithm", "refiner", "hybrid"), list(itertools.product(ALGORITHMS, REFINERS, HYBRIDS))
)


def fit(**parameters):
    return EvoMLPRegressor(**{"random_state": 0} | parameters).fit(X, y)


def never_rises(values):
    return np.all(np.diff(values) <= 1e-9)


@combinations
def test_every_combination_learns_a_smooth_function(algorithm, refiner, hybrid):
    model = fit(algorithm=algorithm, refiner=refiner, hybrid=hybrid)
    assert model.score(*unseen) >= 0.95
    assert never_rises(model.history_.select("best"))


@combinations
def test_every_combination_classifies(algorithm, refiner, hybrid):
    model = EvoMLPClassifier(algorithm, 4, refiner=refiner, hybrid=hybrid, **QUICK).fit(*classes())
    assert model.hidden_size_ == 4
    assert model.score(*classes(seed=1)) > 0.7


@pytest.mark.parametrize("algorithm", [*ALGORITHMS, GA(encoding="binary")], ids=str)
def test_each_algorithm_alone_learns_and_beats_random_search(algorithm):
    model = fit(algorithm=algorithm, refiner=None)
    generations = -(-model.n_evaluations_ // 50)
    blind = fit(
        algorithm=None,
        refiner=None,
        population_size=50,
        n_generations=generations,
        n_iter_no_change=None,
    )
    assert model.score(*unseen) >= 0.8
    assert model.loss_ < blind.loss_
    assert model.n_iter_ == 0


def test_plain_bp_takes_exactly_its_steps():
    model = fit(
        algorithm=None, refiner=Backprop(max_iter=137, tol=0), population_size=1, hidden_size=5
    )
    assert (model.n_iter_, model.n_evaluations_, len(model.loss_curve_)) == (137, 1, 138)
    assert model.loss_ == pytest.approx(np.mean((model.predict(X) - y) ** 2) / y.var())


def test_restarts_refine_each_start_in_full():
    assert (
        fit(algorithm=None, refiner=Backprop(max_iter=70, tol=0), population_size=3).n_iter_ == 210
    )


def test_memetic_refines_every_new_individual():
    history = fit(refiner=Backprop(short_iter=1), population_size=10).history_
    assert history.select("steps") == history.select("nevals")
    assert history.select("nevals")[:2] == [10, 8]


def test_sequential_searches_until_the_mean_stalls_and_only_then_refines():
    model = fit(hybrid="sequential", n_iter_no_change=3)
    means = model.history_.select("mean")
    assert model.stop_reason_ == "n_iter_no_change"
    assert min(means[-3:]) > 0.999 * min(means[:-3])
    assert set(model.history_.select("steps")) == {0}
    assert model.loss_ < 0.1 * model.history_[-1]["loss"]


def test_split_refines_a_fixed_share_and_stops_when_it_reaches_the_target():
    model = fit(hybrid="split", population_size=30, target_loss=0.01)
    assert set(model.history_.select("refined")) == {3}
    assert model.history_[0]["nevals"] == 30
    assert model.stop_reason_ == "target_loss"


@pytest.mark.parametrize(
    ("parameters", "reason", "generations"),
    [
        ({"n_generations": 4, "n_iter_no_change": None}, "n_generations", 4),
        ({"callback": lambda record: record["gen"] == 2}, "callback", 3),
        ({"max_time": 1e-9}, "max_time", 1),
        ({"target_loss": 10.0}, "target_loss", 1),
    ],
)
def test_each_rule_stops_the_search(parameters, reason, generations):
    model = fit(**parameters)
    assert (model.stop_reason_, model.n_generations_) == (reason, generations)
    assert np.isfinite(model.predict(X)).all()


def test_the_best_ever_is_returned_although_the_population_loses_it():
    model = fit(
        algorithm=GA(n_elites=0, mutation_prob=1, mutation_scale=3),
        refiner=None,
        hidden_size=3,
        n_generations=20,
    )
    assert model.history_[-1]["mean"] > 10 * model.loss_
    assert model.loss_ == min(model.history_.select("best"))
    assert np.mean((model.predict(X) - y) ** 2) / y.var() == pytest.approx(model.loss_, rel=1e-4)


def interrupt_at(generation):
    def callback(record):
        if record["gen"] == generation:
            raise KeyboardInterrupt

    return callback


@pytest.mark.parametrize("n_ensemble", [1, 3])
def test_ctrl_c_keeps_the_best_network_so_far(n_ensemble):
    with pytest.warns(UserWarning, match="interrupted"):
        model = fit(callback=interrupt_at(1), n_ensemble=n_ensemble)
    assert [member.n_generations_ for member in model.members] == [2]
    assert model.score(*unseen) > 0.95


def test_ctrl_c_in_the_last_refinement_keeps_its_progress():
    class Impatient(LM):
        def refine(self, descent):
            super().refine(descent)
            raise KeyboardInterrupt

    with pytest.warns(UserWarning, match="interrupted"):
        assert fit(algorithm=None, refiner=Impatient(), population_size=1).score(*unseen) > 0.95


@pytest.mark.parametrize("algorithm", ALGORITHMS)
@pytest.mark.parametrize("hybrid", [*HYBRIDS, None])
def test_a_warm_start_continues_one_history(algorithm, hybrid):
    method = {"hybrid": hybrid} if hybrid else {"refiner": None}
    model = fit(
        algorithm=algorithm, **method, n_generations=5, n_iter_no_change=None, warm_start=True
    )
    model.fit(X, y)
    assert model.history_.select("gen") == list(range(10))
    assert never_rises(model.history_.select("best"))
    assert model.n_evaluations_ == sum(model.history_.select("nevals"))


def test_a_warm_start_refuses_another_table_and_keeps_the_model():
    model = fit(warm_start=True)
    before = model.predict(X)
    with pytest.raises(ValueError, match="n_inputs must be 2 for warm_start; got 1"):
        model.fit(X[:, :1], y)
    assert np.array_equal(model.predict(X), before)


def test_verbose_shows_progress_on_stderr_alone(capsys):
    fit(verbose=1, **QUICK)
    shown = capsys.readouterr()
    assert shown.out == "" and "Generation 3: loss" in shown.err


def test_a_large_table_is_searched_on_a_sample_and_finished_on_all_rows():
    X, y = smooth(40_000, noise=0.1)
    model = EvoMLPRegressor(random_state=0).fit(X, y)
    assert model.loss_ == pytest.approx(np.mean((model.predict(X) - y) ** 2) / y.var())
    assert model.score(*unseen) > 0.9999
