"""What a user registers is used, repeatably; or it is refused with the reason."""

import multiprocessing
import random

import numpy as np
import pytest
from deap import algorithms, tools

import evonet
from evonet import ACO, CMAES, DE, ES, GA, PSO, EvoMLPRegressor
from evonet.classic.vectors import Trials
from tests.samples import QUICK, problem, smooth

X, y = smooth(noise=0.1)
methods = pytest.mark.parametrize("method", [{}, {"topology": "graph"}, {"refiner": None}], ids=str)


def registering(kind, change):
    class Own(kind):
        def equip(self, toolbox):
            super().equip(toolbox)
            change(toolbox)

    return Own()


def fit(algorithm, **method):
    return EvoMLPRegressor(algorithm, **QUICK | method).fit(X, y)


@methods
def test_an_own_evaluate_ranks_the_individuals(method):
    def preferring(sign):
        return registering(GA, lambda box: box.register("evaluate", lambda one: (sign * len(one),)))

    assert 2 * fit(preferring(1), **method).n_weights_ < fit(preferring(-1), **method).n_weights_


@methods
@pytest.mark.parametrize("name", ["map", "select", "mate", "mutate"])
def test_each_registered_operator_is_called(method, name):
    calls = []

    def counting(toolbox):
        own = getattr(toolbox, name)
        toolbox.register(name, lambda *given: calls.append(1) or own(*given))

    fit(registering(GA, counting), **method, n_generations=30)
    assert calls


@pytest.mark.parametrize("kind", [ES, ACO, CMAES, DE, PSO])
def test_an_operator_that_an_algorithm_has_no_use_for_is_refused(kind):
    with pytest.raises(ValueError, match="never calls 'mate'"):
        fit(registering(kind, lambda box: box.register("mate", tools.cxTwoPoint)))


@pytest.mark.parametrize("setting", [{"mutation": "non_uniform"}, {"mutation_scale": 5}])
def test_a_mutations_setting_acts_under_the_default_hybrid(setting):
    usual = fit(GA(), topology="layers").history_.select("mean")
    assert fit(GA(**setting)).history_.select("mean") != usual


@pytest.mark.parametrize(
    "setting",
    [{"mutation_power": 2}, {"n_bits": 8}, {"selection": "roulette", "tournament_size": 4}],
)
def test_a_setting_that_could_have_no_effect_is_refused(setting):
    with pytest.raises(ValueError, match=f"{[*setting][-1]} must be left at its default"):
        fit(GA(**setting))


@methods
def test_stock_operators_repeat_and_leave_the_global_state_alone(method):
    def stock(toolbox):
        toolbox.register("mate", tools.cxTwoPoint)
        toolbox.register("mutate", tools.mutGaussian, mu=0, sigma=0.3, indpb=0.3)
        toolbox.register("select", tools.selTournament, tournsize=2)

    histories = []
    for seed in 1, 2:
        random.seed(seed)
        state = random.getstate()
        histories.append(fit(registering(GA, stock), **method).history_)
        assert random.getstate() == state
    assert histories[0] == histories[1]


@pytest.mark.parametrize(
    ("name", "operator", "message"),
    [
        ("select", tools.selRoulette, "favours the worst"),
        ("mate", tools.cxMessyOnePoint, "whole units"),
    ],
)
def test_a_stock_operator_that_cannot_work_says_why(name, operator, message):
    with pytest.raises(ValueError, match=message):
        fit(registering(GA, lambda box: box.register(name, operator)), population_size=20)


def test_deaps_history_keeps_the_genealogy():
    history, toolbox = tools.History(), GA().toolbox(problem(), random_state=0)
    for name in "mate", "mutate":
        toolbox.decorate(name, history.decorator)
    history.update(population := toolbox.population(n=6))
    last, _ = algorithms.eaSimple(population, toolbox, 1, 1, 3, verbose=False)
    assert min(history.getGenealogy(last[0])) <= 6 < last[0].history_index


@methods
def test_a_pools_map_gives_the_same_fit(method):
    with multiprocessing.Pool(1) as pool:
        pooled = fit(registering(GA, lambda box: box.register("map", pool.map)), **method)
    alone = fit(registering(GA, id), **method)
    assert pooled.loss_curve_ == pytest.approx(alone.loss_curve_, rel=1e-3)


def test_nsga2_evolves_error_against_size():
    def two_objectives(toolbox):
        error = toolbox.evaluate
        toolbox.register("evaluate", lambda one: (*error(one), len(one)))
        toolbox.register("select", tools.selNSGA2)

    random.seed(0)
    toolbox, front = (
        registering(GA, two_objectives).toolbox(problem(), random_state=0),
        tools.ParetoFront(),
    )
    algorithms.eaMuPlusLambda(
        toolbox.population(n=30), toolbox, 30, 30, 0.3, 0.7, 40, halloffame=front, verbose=False
    )
    errors, sizes = np.transpose([one.fitness.values for one in front])
    assert len(set(sizes)) > 1 and np.all(np.diff(errors) >= 0) and np.all(np.diff(sizes) <= 0)
    assert fit(registering(GA, two_objectives)).score(X, y) > 0.9


def test_a_saved_model_says_which_own_algorithm_made_it(tmp_path):
    class Wanderer(evonet.Algorithm):
        pass

    for algorithm in Wanderer(), registering(GA, id):
        evonet.save(fit(algorithm), tmp_path / "model.json")
        evonet.save(evonet.load(tmp_path / "model.json"), tmp_path / "model.json")
        assert evonet.load(tmp_path / "model.json").own_code_ == {"algorithm": repr(algorithm)}
    evonet.save(fit(Wanderer()), tmp_path / "model.json")
    loaded = evonet.load(tmp_path / "model.json")
    assert "Wanderer" in repr(loaded)
    with pytest.raises(ValueError, match="Wanderer.*holds no code"):
        loaded.fit(X, y)


@pytest.mark.parametrize("algorithm", [CMAES(0.5), DE(), DE("rand"), PSO()], ids=repr)
def test_each_vector_algorithm_finds_the_bottom_of_a_tilted_bowl(algorithm):
    rng, bottom = np.random.default_rng(0), np.array([0.5, -1, 0.25, 0])

    def judged(vectors):
        costs = np.square(np.cumsum(vectors - bottom, axis=1)).sum(axis=1)
        return Trials(vectors, costs, np.zeros(len(vectors), bool))

    sampler = algorithm.start(judged(rng.normal(size=(30, 4))))
    for _ in range(150):
        sampler.tell(last := judged(sampler.ask(rng)))
    np.testing.assert_allclose(last.vectors[last.fitness.argmin()], bottom, atol=1e-3)


@pytest.mark.parametrize("algorithm", [CMAES(), DE(), PSO()], ids=repr)
def test_a_vector_algorithm_goes_on_from_where_a_refiner_has_put_its_networks(algorithm):
    toolbox = algorithm.toolbox(problem(hidden_size=1), population_size=8, random_state=0)
    for fitness in 2.0, 1.0:
        population = toolbox.generate()
        for one in population:
            one.genes, one.fitness.values = one.genes * 0 + 30 / fitness, (fitness,)
        toolbox.update(population)
    np.testing.assert_allclose(np.array(toolbox.generate()), 30, atol=2)
