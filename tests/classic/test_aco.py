import numpy as np
import pytest

from evonet import ACO
from evonet.classic.aco import walk
from tests.samples import problem


def send(pheromone, draws, floor=1.0, exploitation=0.9, power=1.0, evaporation=0.1):
    draws = np.array(draws, np.float32)
    return walk(
        pheromone, floor, draws, 0, np.array([draws.shape[1]]), exploitation, power, evaporation
    )


@pytest.mark.parametrize(
    ("trails", "exploitation", "power", "chance"),
    [((1, 3), 0.0, 1, 0.75), ((1, 3), 0.0, 2, 0.9), ((3, 1), 0.8, 1, 0.05), ((2, 2), 1.0, 1, 0.5)],
)
def test_an_ant_follows_the_q0_rule(trails, exploitation, power, chance):
    pheromone = np.repeat(np.array(trails, float)[:, None], 40_000, axis=1)
    draws = np.random.default_rng(0).random((1, 40_000))
    bits = send(pheromone, draws, exploitation=exploitation, power=float(power))
    assert bits.mean() == pytest.approx(chance, abs=0.008)


def test_each_ant_sees_the_last_ones_local_update():
    pheromone = np.array([[4.0], [5.0]])
    bits = send(pheromone, [[0.5]] * 3, exploitation=1.0, evaporation=0.5)
    assert bits.ravel().tolist() == [1, 0, 1]
    assert pheromone.ravel().tolist() == [2.5, 2.0]


def test_trails_start_at_the_first_best_and_move_towards_the_best_so_far():
    toolbox = ACO(n_bits=2, evaporation=0.25).toolbox(problem(hidden_size=1), 2, random_state=0)

    def judge(*losses):
        colony = toolbox.generate()
        for ant, loss in zip(colony, losses, strict=True):
            ant.fitness.values = (loss,)
        toolbox.update(colony)
        return colony

    judge(0.5, 1.0)
    pheromone = toolbox.space.memory["pheromone"]
    np.testing.assert_allclose(pheromone, np.full((2, 10), 2))
    best = judge(9.0, 0.1)[1]
    np.testing.assert_allclose(pheromone[best.genes, range(10)], 0.75 * 2 + 0.25 * 10)
    np.testing.assert_allclose(pheromone[1 - best.genes, range(10)], 2)


@pytest.mark.parametrize("size", range(2, 8))
def test_the_colony_learns_a_hidden_size(size):
    toolbox = ACO(exploitation=1).toolbox(problem(hidden_size=(2, 7)), 5, random_state=0)
    for loss in 1.0, 0.1:
        ant = toolbox.encode(np.zeros(4 * size + 1))
        ant.fitness.values = (loss,)
        toolbox.update([ant])
    assert toolbox.generate() == [ant] * 5
