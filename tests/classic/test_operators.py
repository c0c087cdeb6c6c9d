"""Each operator against values worked by hand, and its distribution against its equation."""

from collections import Counter
from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from evonet import ES, GA, Problem
from evonet.classic import operators
from evonet.classic.ga import CROSSOVERS
from evonet.classic.pooling import _best_units
from evonet.evolve.coding import BinaryCoding
from evonet.evolve.individual import Individual
from evonet.evolve.state import SearchState
from tests.samples import problem


def individual(genes, fitness=None):
    made = Individual(np.array(genes, dtype=float))
    if fitness is not None:
        made.fitness.values = (fitness,)
    return made


def drawing(*draws):
    return SimpleNamespace(rng=SimpleNamespace(random=lambda shape: np.reshape(draws, shape)))


def run(generation=0):
    made = SearchState(np.random.default_rng(0), 10, n_generations=10)
    made.generation = generation
    return made


def test_two_point_crossover_swaps_the_middle():
    a, c = individual(range(6)), individual(range(10, 19))
    operators.two_point([a], [c], space=drawing(0.3, 0.6))  # cuts 2 and 4
    assert list(a) == [0, 1, 12, 13, 4, 5]
    assert list(c) == [10, 11, 2, 3, 14, 15, 16, 17, 18]


def test_two_point_cuts_are_distinct_and_uniform():
    firsts, seconds = ([individual([value] * 5) for _ in range(6000)] for value in (0, 1))
    operators.two_point(firsts, seconds, space=run())
    cuts = Counter(tuple(np.flatnonzero(np.diff(child.genes)) + 1) for child in firsts)
    assert set(cuts) == {(1, 2), (1, 3), (1, 4), (2, 3), (2, 4), (3, 4)}
    assert stats.chisquare(list(cuts.values())).pvalue > 0.001


def test_arithmetic_crossover_blends_one_position():
    a, c = individual([0, 4, 0]), individual([1, 8, 1])
    operators.arithmetic([a], [c], space=drawing(0.5, 0.25))
    assert (list(a), list(c)) == ([0, 5, 0], [1, 7, 1])


def test_unit_crossover_deals_out_whole_units_and_changes_sizes():
    toolbox, sizes = GA(crossover="units").toolbox(problem(), random_state=0), set()
    for _ in range(100):
        parents = [
            toolbox.encode(np.repeat(units, 4)[3:]) for units in ([0, 1, 2], [0, 3, 4, 5, 6, 7])
        ]
        children = [child.genes[1:].reshape(-1, 4) for child in toolbox.mate(*parents)]
        assert sorted(map(tuple, np.vstack(children))) == [(unit,) * 4 for unit in range(1, 8)]
        sizes.add(len(children[0]))
    assert sizes == {2, 3, 4, 5}


def test_pooling_finds_the_two_units_that_make_the_target():
    X = np.random.default_rng(0).normal(size=(300, 2))
    X = (X - X.mean(axis=0)) / X.std(axis=0)
    y = np.tanh(3 * X[:, 0]) - 2 * np.tanh(2 * X[:, 1] + 1)
    toolbox = GA().toolbox(Problem(X, y))
    units = np.array([[1, 1, 0], [3, 0, 0], [-1, 2, 2], [0, 2, 1]], dtype=float)
    genome = _best_units(toolbox.space, toolbox.individual(), units, 2)
    expected = [[3, 0, 0, 1 / y.std()], [0, 2, 1, -2 / y.std()]]
    np.testing.assert_allclose(genome[1:].reshape(2, 4), expected, atol=1e-3)


@pytest.mark.parametrize(("generation", "power", "reach"), [(0, 1, 1), (5, 1, 0.5), (5, 2, 0.25)])
def test_non_uniform_mutation_goes_a_uniform_share_of_the_way_to_either_bound(
    generation, power, reach
):
    mutant = individual([1] * 20_000)
    operators.non_uniform([mutant], probability=1, bound=5, power=power, space=run(generation))
    up = mutant.genes > 1
    assert up.mean() == pytest.approx(0.5, abs=0.015)
    for shares in (mutant.genes[up] - 1) / 4, (1 - mutant.genes[~up]) / 6:
        assert stats.kstest(shares / reach, "uniform").pvalue > 0.001


def test_non_uniform_steps_vanish_at_the_last_generation():
    mutant = individual([1, 2])
    operators.non_uniform([mutant], probability=1, bound=5, power=1, space=run(10))
    assert list(mutant) == [1, 2]


def test_gaussian_mutation_is_per_gene():
    mutant = individual([0] * 50_000)
    operators.gaussian([mutant], probability=0.2, scale=0.5, space=run())
    moved = mutant.genes[mutant.genes != 0]
    assert len(moved) == pytest.approx(10_000, rel=0.04)
    assert stats.kstest(moved / 0.5, "norm").pvalue > 0.001


def test_bit_flip_flips_both_ways_at_its_rate():
    mutant = Individual(np.tile(np.array([0, 1], np.uint8), 50_000))
    operators.bit_flip([mutant], probability=0.05, space=run())
    assert mutant.genes.reshape(-1, 2).mean(axis=0) == pytest.approx([0.05, 0.95], abs=0.004)


@pytest.mark.parametrize("loss", [0.01, 0.49])
def test_the_variance_of_es_mutation_is_the_parents_loss(loss):
    toolbox = ES(topology_prob=0).toolbox(problem(), random_state=0)
    (mutant,) = toolbox.mutate(individual([0] * 20_001, fitness=loss))
    assert stats.kstest(mutant.genes / (0.2 * np.sqrt(loss)), "norm").pvalue > 0.001


def test_es_keeps_the_better_half_and_each_makes_one_mutant():
    toolbox = ES(step_size=1e-6, topology_prob=0).toolbox(problem(), 4, random_state=0)
    toolbox.update([individual([rank] * 5, fitness=rank) for rank in (3, 1, 4, 2)])
    generation = toolbox.generate()
    assert [one.genes[0] for one in generation] == pytest.approx([1, 2, 1, 2], abs=1e-4)
    assert [one.fitness.valid for one in generation] == [True, True, False, False]


def shares(chosen):
    return np.bincount([int(one.genes[0]) for one in chosen]) / len(chosen)


def test_roulette_over_losses_0_1_and_9_chooses_10_to_5_to_1():
    population = [individual([i], fitness=loss) for i, loss in enumerate([0, 1, 9])]
    chosen = operators.roulette(population, 50_000, rng=np.random.default_rng(0))
    assert shares(chosen) == pytest.approx(np.array([10, 5, 1]) / 16, abs=0.008)


def test_a_tournament_of_two_among_three_chooses_5_to_3_to_1():
    population = [individual([i], fitness=i) for i in (2, 0, 1)]
    chosen = operators.tournament(population, 50_000, size=2, rng=np.random.default_rng(0))
    assert shares(chosen) == pytest.approx(np.array([5, 3, 1]) / 9, abs=0.008)


def test_bits_decode_by_the_formula():
    bits = np.array([0, 0, 0, 1, 1, 1, 1, 0, 0], np.uint8)
    assert BinaryCoding(3, 7).decode(bits).tolist() == [-7, 7, 1]
    assert np.array_equal(BinaryCoding(3, 7).encode(np.array([-99, 99, 1.4])), bits)


@given(st.integers(2, 40), st.floats(0.1, 100))
def test_bits_survive_decoding_and_encoding(width, bound):
    coding, bits = BinaryCoding(width, bound), np.random.default_rng(0).integers(2, size=20 * width)
    assert np.array_equal(coding.encode(coding.decode(bits)), bits)


@given(
    st.sampled_from(list(CROSSOVERS)),
    st.sampled_from(["gaussian", "non_uniform", "bit_flip"]),
    st.integers(1, 4),
    st.integers(0, 20),
    st.integers(0, 100),
)
def test_breeding_keeps_lengths_bounds_and_parents(mating, change, low, extra, seed):
    mating = "two_point" if (mating, change) == ("arithmetic", "bit_flip") else mating
    ga = GA(crossover=mating, mutation=change, mutation_prob=0.5, topology_prob=0.5, weight_bound=9)
    toolbox = ga.toolbox(problem(hidden_size=(low, low + extra)), 7, random_state=seed)
    parents = toolbox.generate()
    for one, fitness in zip(parents, toolbox.map(toolbox.evaluate, parents), strict=True):
        one.fitness.values = fitness
    toolbox.update(parents)
    before = [toolbox.clone(one) for one in parents]
    children = [toolbox.decode(one) for one in toolbox.generate()]
    assert parents == before
    assert {len(child) for child in children} <= {
        4 * size + 1 for size in range(low, low + extra + 1)
    }
    if change == "bit_flip" or (change == "non_uniform" and mating != "pool"):
        assert max(np.abs(child).max() for child in children) <= 9 + 1e-12
