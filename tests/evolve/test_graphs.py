"""The operators on graphs, and the toolbox that holds them."""

import math
import pickle
import random

import numpy as np
import pytest
from deap import algorithms, tools
from hypothesis import given
from hypothesis import strategies as st

from evonet import ES, GA, Problem
from evonet.core import prior as priors
from evonet.core.draft import Draft
from evonet.core.structure import Structure, Unit
from evonet.evolve.graph import growth, pruning, reshaping
from evonet.evolve.graph.cost import description_length
from evonet.evolve.graph.operators import MUTATIONS
from tests.samples import classes, reference_values, smooth

X = np.random.default_rng(0).normal(size=(300, 4))
NOISE = np.random.default_rng(1).normal(0, 0.1, 300)


def toolbox_for(X, y, task="regression", seed=0, algorithm=None, **options):
    problem = Problem(X, y, task, topology="graph", **options)
    return (algorithm or GA()).toolbox(problem, 6, random_state=seed)


def refined(toolbox, *units):
    """An individual of these units, trained from small weights."""
    structure = Structure(len(toolbox.space.problem.input_scaling.centre), 1, units)
    individual = toolbox.encode(np.full(structure.n_weights, 0.5), structure)
    for _ in range(3):
        toolbox.space.settle(individual)
    return individual


def best_of(mutation, parent, count=8):
    rng = np.random.default_rng(0)
    proposals = filter(None, (mutation(parent, rng) for _ in range(count)))
    return max(proposals, key=lambda proposal: proposal.promise).draft.finish()


def test_screening_foresees_the_evidence_of_a_new_link_in_a_line(monkeypatch):
    normal = priors._SQUARED_ERROR._replace(freedom=1e12)
    monkeypatch.setattr(priors, "_SQUARED_ERROR", normal)
    toolbox = toolbox_for(X, X[:, 0] + 0.02 * X[:, 1] + NOISE)
    parent = toolbox.space.parent(refined(toolbox, Unit("identity", (0, 1))))
    posterior, y = parent.posterior, toolbox.space.problem.data.rows.targets[:, 0]

    def log_evidence(nodes, alphas):
        design = parent.values[nodes, :300].T
        covariance = design / alphas @ design.T + np.eye(300) / posterior.hyper.beta
        return -(y @ np.linalg.solve(covariance, y) + np.linalg.slogdet(covariance)[1]) / 2

    alphas = posterior.penalty.alphas
    rises = [log_evidence([0, 1, s], [*alphas, 1]) - log_evidence([0, 1], alphas) for s in (2, 3)]
    np.testing.assert_allclose(parent.gains(5, parent.values[2:4]), rises, atol=1e-4)


@pytest.mark.parametrize(
    ("mutation", "term", "units"),
    [
        (growth.add_link, X[:, 2], [("identity", (0, 1, 3))]),
        (growth.add_product, X[:, 1] * X[:, 3], [("product", (2, 4)), ("identity", (0, 1, 5))]),
        (growth.add_step, X[:, 1] > 1, [("tanh", (0, 2)), ("identity", (0, 1, 5))]),
    ],
)
def test_growth_adds_the_term_that_is_missing(mutation, term, units):
    toolbox = toolbox_for(X, X[:, 0] + term + NOISE)
    parent = toolbox.space.parent(refined(toolbox, Unit("identity", (0, 1))))
    assert list(best_of(mutation, parent)[0].units) == units


def test_under_max_weights_a_new_link_takes_the_place_of_a_weak_one():
    toolbox = toolbox_for(X, X[:, 0] + X[:, 2] + NOISE, max_weights=3)
    parent = toolbox.space.parent(refined(toolbox, Unit("identity", (0, 1, 2))))
    rng = np.random.default_rng(0)
    swap = pruning.make_room(parent, growth.add_link(parent, rng), rng)
    assert list(swap.draft.finish()[0].units) == [("identity", (0, 1, 3))]


@pytest.mark.parametrize("mutation", [pruning.prune_link, pruning.prune_links, pruning.drop_node])
def test_pruning_takes_idle_links_and_the_others_make_up_for_them(mutation):
    table = np.column_stack([X[:, 0], X[:, 0] + 0.01 * X[:, 1], X[:, 2:]])
    toolbox = toolbox_for(table, X[:, 0] + NOISE)
    individual = refined(toolbox, Unit("identity", (0, 1, 2, 3, 4)))
    structure, weights = best_of(mutation, toolbox.space.parent(individual), 2)
    assert structure.n_weights < 5
    assert (
        np.std(toolbox.space.problem.network(weights, structure).predict(table)[:, 0] - X[:, 0])
        < 0.02
    )


def test_rewiring_moves_a_link_from_an_input_to_its_logarithm():
    x = np.random.default_rng(0).uniform(1, 3, (300, 1))
    toolbox = toolbox_for(x, np.log(x[:, 0]))
    parent = toolbox.space.parent(refined(toolbox, Unit("identity", (0, 1))))
    assert best_of(reshaping.rewire, parent)[0].units == (("identity", (0, 2)),)


def test_crossover_brings_a_whole_subgraph():
    toolbox = toolbox_for(X, X[:, 0] + np.tanh(X[:, 1] * X[:, 2]) + NOISE)
    line = refined(toolbox, Unit("identity", (0, 1)))
    subgraph = Unit("product", (2, 3)), Unit("tanh", (0, 5))
    child, _ = toolbox.mate(line, refined(toolbox, *subgraph, Unit("identity", (0, 6))))
    assert child.structure.units == (*subgraph, ("identity", (0, 1, 6)))


@given(st.integers(0, 1000), st.sampled_from([1, 3]), st.sampled_from(list(MUTATIONS)))
def test_every_mutation_gives_a_sound_graph_and_leaves_the_parent_alone(seed, n_outputs, mutation):
    table = (*smooth(noise=0.1), "regression") if n_outputs == 1 else (*classes(), "classification")
    toolbox = toolbox_for(*table, seed)
    (individual,) = toolbox.mutate(toolbox.individual())
    parent, inputs = toolbox.space.parent(individual), toolbox.space.problem.data.rows.inputs
    before = parent.draft.copy()
    if proposal := mutation(parent, np.random.default_rng(seed)):
        structure, weights = proposal.draft.finish()
        for node, unit, _ in structure.walk(weights):
            assert 0 <= min(unit.sources) <= max(unit.sources) < min(node, structure.first_output)
        assert Draft.of(structure, weights).finish()[0].n_hidden == structure.n_hidden
        sums = reference_values(structure, weights, inputs)[:, -n_outputs:]
        if mutation.__module__ == growth.__name__:  # a new link starts with no weight
            np.testing.assert_allclose(sums.T, parent.values[-n_outputs:, : len(sums)], atol=1e-9)
    assert (parent.draft.kinds, parent.draft.links) == (before.kinds, before.links)


@given(st.integers(0, 3), st.integers(0, 3), st.integers(7, 15), st.integers(0, 100))
def test_generations_keep_to_the_bounds(low, extra, most, seed):
    toolbox = toolbox_for(*smooth(60), seed=seed, hidden_size=(low, low + extra), max_weights=most)
    for _ in range(4):
        population = toolbox.generate()
        for individual in population:
            assert low <= individual.structure.n_hidden <= low + extra and len(individual) <= most
            individual.fitness.values = toolbox.evaluate(individual)
        toolbox.update(population)


def test_naming_an_input_costs_more_among_many_and_naming_all_costs_little():
    def cost(n_inputs, n_used):
        structure = Structure(n_inputs, 1, [Unit("identity", tuple(range(n_used + 1)))])
        X = np.random.default_rng(0).normal(size=(500, n_inputs))
        problem = Problem(X, X[:, 0] > 0, "classification", topology="graph")
        return description_length(structure, problem, np.zeros(n_inputs))

    assert cost(1000, 0) == 0
    assert cost(1000, 1) - cost(10, 1) >= math.log(100) - 1e-9
    assert cost(1000, 1000) < cost(1000, 3)


@pytest.mark.parametrize("loop", ["generate and update", "simple", "mu plus lambda"])
def test_deaps_own_loops_find_a_formula(loop):
    random.seed(0)
    y, best = X[:, 0] * X[:, 1] + np.sin(2 * X[:, 2]), tools.HallOfFame(1)
    toolbox = toolbox_for(X, y + NOISE, algorithm=ES() if loop == "mu plus lambda" else GA())
    options = {"halloffame": best, "verbose": False}
    if loop == "simple":
        algorithms.eaSimple(toolbox.population(n=6), toolbox, 0.2, 1, 30, **options)
    elif loop == "mu plus lambda":
        algorithms.eaMuPlusLambda(toolbox.population(n=6), toolbox, 6, 6, 0, 1, 30, **options)
    else:
        algorithms.eaGenerateUpdate(toolbox, 50, **options)
    assert np.std(toolbox.network(best[0]).predict(X)[:, 0] - y) < 0.1
    twin = pickle.loads(pickle.dumps(best[0]))
    assert twin == best[0] and toolbox.evaluate(twin) == pytest.approx(best[0].fitness.values)


def test_genes_that_do_not_fit_their_graph_are_refused():
    toolbox = toolbox_for(X, X[:, 0])
    individual = toolbox.individual()
    individual.genes = np.append(individual.genes, 0)
    with pytest.raises(ValueError, match="topology='layers'"):
        toolbox.evaluate(individual)
