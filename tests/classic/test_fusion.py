"""The guide of the fusion hybrid: what it learns, and how many individuals it then makes."""

import numpy as np

from evonet import GA, EvoMLPRegressor
from evonet.classic.hybrids import Fusion
from evonet.evolve.evaluator import Evaluator
from tests.samples import problem, smooth


def fusion_and_parents():
    toolbox = GA().toolbox(problem(hidden_size=3), random_state=0)
    toolbox.space.population = toolbox.population(n=4)
    evaluator = Evaluator(toolbox, refiner=None, alpha=0, stopping=None)
    for rank, parent in enumerate(toolbox.space.population):
        parent.fitness.values = (rank,)
    return Fusion(evaluator), np.array([parent.genes for parent in toolbox.space.population])


def test_the_guide_learns_a_steady_step_and_leads_children_along_it():
    fusion, parents = fusion_and_parents()
    step = np.linspace(-1, 1, parents.shape[1])
    assert fusion._learn(parents, parents + step)
    children = fusion.toolbox.population(n=4)
    fusion._lead(children)
    np.testing.assert_allclose([child.genes for child in children], parents + step, atol=0.3)


def test_the_guide_fails_where_equal_parents_go_opposite_ways():
    fusion, parents = fusion_and_parents()
    twins = parents[[0, 0, 1, 1]]
    assert not fusion._learn(twins, twins + [[1], [-1], [1], [-1]])


def test_the_guide_makes_most_children_after_a_success_and_few_after_a_failure(monkeypatch):
    outcomes = iter([True, False, False, True, True])
    monkeypatch.setattr(Fusion, "_learn", lambda *_: next(outcomes))
    model = EvoMLPRegressor(hybrid="fusion", population_size=22, n_generations=6, random_state=0)
    # Two elites pass on, so 20 are new. The guide first trains after the second generation.
    assert model.fit(*smooth()).history_.select("guided") == [0, 0, 14, 6, 6, 14]
