"""The contract that every algorithm's toolbox keeps, with DEAP's own loops and tools."""

import pickle
import random

import numpy as np
import pytest
from deap import algorithms, base, tools

from evonet import ACO, ES, GA, Problem
from evonet.classic import ALGORITHMS
from evonet.core.objective import TrainingSet
from tests.samples import classes, problem, run_python, smooth

every_algorithm = pytest.mark.parametrize(
    "algorithm", [*(kind() for kind in ALGORITHMS.values()), GA(encoding="binary")], ids=repr
)


def least_fitness():
    statistics = tools.Statistics(lambda individual: individual.fitness.values[0])
    statistics.register("least", min)
    return statistics


@every_algorithm
@pytest.mark.parametrize("task", ["regression", "classification"])
def test_it_improves_in_deaps_generate_update_loop(algorithm, task):
    table = smooth() if task == "regression" else classes()
    toolbox, best = algorithm.toolbox(Problem(*table, task), random_state=0), tools.HallOfFame(1)
    assert type(toolbox) is base.Toolbox
    _, log = algorithms.eaGenerateUpdate(toolbox, 80, best, least_fitness(), verbose=False)
    assert best[0].fitness.values[0] < 0.8 * log[0]["least"]
    assert toolbox.evaluate(best[0]) == pytest.approx(best[0].fitness.values)


@every_algorithm
def test_a_batch_is_one_kernel_call_and_any_other_function_is_mapped(algorithm, monkeypatch):
    toolbox, calls, losses = algorithm.toolbox(problem(), random_state=0), [], TrainingSet.losses
    population = [*toolbox.population(n=9), toolbox.individual()]
    singly = [toolbox.evaluate(individual) for individual in population]
    monkeypatch.setattr(TrainingSet, "losses", lambda *given: calls.append(1) or losses(*given))
    assert toolbox.map(toolbox.evaluate, population) == singly
    assert toolbox.map(toolbox.evaluate, []) == []
    assert len(calls) == 1
    assert toolbox.map(pow, [2, 3], [3, 2]) == [8, 9]


@every_algorithm
def test_a_clone_shares_nothing(algorithm):
    toolbox = algorithm.toolbox(problem(), random_state=0)
    original = toolbox.individual()
    original.fitness.values, genes = (1.0,), list(original)
    twin = toolbox.clone(original)
    assert twin == original and twin.fitness == original.fitness
    twin[0] = 1 - twin[0]
    del twin.fitness.values
    assert list(original) == genes and original.fitness.valid


def test_ga_runs_in_easimple_and_es_in_mu_plus_lambda():
    random.seed(0)
    ga, es = (kind().toolbox(problem(), random_state=0) for kind in (GA, ES))
    _, simple = algorithms.eaSimple(
        ga.population(n=40), ga, 0.9, 0.9, 60, least_fitness(), verbose=False
    )
    _, plus = algorithms.eaMuPlusLambda(
        es.population(n=20), es, 20, 20, 0, 1, 60, least_fitness(), verbose=False
    )
    assert simple[-1]["least"] < 0.5 * simple[0]["least"]
    assert plus[-1]["least"] < 0.5 * plus[0]["least"]


def test_deaps_own_crossovers_corrupt_nothing():
    random.seed(0)
    toolbox = GA().toolbox(problem(), random_state=0)
    for mate in tools.cxTwoPoint, tools.cxOnePoint:
        a, c = toolbox.encode(np.arange(9)), toolbox.encode(np.arange(9, 26))
        mate(a, c)
        assert sorted([*a, *c]) == list(range(26))
        assert list(a) != list(range(9))


def test_an_individual_unpickles_in_another_process(tmp_path):
    individual = ACO().toolbox(problem(), random_state=0).individual()
    individual.fitness.values = (0.25,)
    (tmp_path / "one").write_bytes(pickle.dumps(individual))
    script = "import pickle; i = pickle.load(open('one', 'rb')); print(len(i), i.fitness.values)"
    assert run_python("-c", script, cwd=tmp_path) == f"{len(individual)} (0.25,)\n"


def test_fitness_charges_for_units_and_weights():
    genome = np.array([7.0, 1, 2, 0, 2])
    plain, penalised = (GA().toolbox(problem(alpha=alpha)) for alpha in (0, 4))
    (loss,) = plain.evaluate(plain.encode(genome))
    assert plain.evaluate(plain.encode([*genome, 0, 0, 0, 0]))[0] == pytest.approx(
        loss * (1 + 8 / 200)
    )
    assert penalised.evaluate(plain.encode(genome))[0] == pytest.approx(loss + 4 * 9 / 200)


def test_a_genome_of_broken_length_is_refused():
    toolbox = GA().toolbox(problem())
    with pytest.raises(ValueError, match=r"have 5, 9, 13, \.\.\. weights; got 7"):
        toolbox.evaluate(toolbox.encode(np.zeros(7)))
