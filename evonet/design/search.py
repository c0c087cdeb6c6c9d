"""Differential evolution of settings; with several goals, under NSGA-II's selection."""

from typing import NamedTuple

import numpy as np
from deap import tools

from evonet.design.task import Scores, Task
from evonet.evolve.individual import Fitness

_POPULATION, _RANDOM_STARTS, _MOST_ROWS = 80, 600, 1000
_LEADERS = 0.2  # the share of the population that the others are drawn towards
_FRONT_SIZE, _FRONT_GENERATIONS = 60, 120
_PATIENCE, _LEAST_GAIN = 25, 1e-7


class _Candidate(NamedTuple):
    place: int
    fitness: Fitness


def starts(task: Task, rng: np.random.Generator) -> Scores:
    """Points of the domain, which lie where the search must stay; and random settings."""
    return task.score(np.vstack([task.rows[:_MOST_ROWS], task.box.random(_RANDOM_STARTS, rng)]))


def best_settings(task: Task, rng: np.random.Generator, effort: float = 1.0) -> Scores:
    """The last population, the best first. A child replaces its own parent, if it is no worse."""
    first = starts(task, rng).ranked()
    # The best half leads; the random half keeps every region and every level in play.
    others = rng.choice(len(first.costs), _POPULATION // 2, replace=False)
    population = first.take(slice(_POPULATION // 2)).joined(first.take(others)).ranked()
    history = []
    for _ in range(round(effort * min(120 + 10 * len(task.box.low), 400))):
        leaders = population.settings[: round(_LEADERS * _POPULATION)]
        children = task.score(_children(population.settings, leaders, task, rng))
        tied = children.violations == population.violations
        no_dearer = children.costs[:, 0] <= population.costs[:, 0]
        wins = (children.violations < population.violations) | (tied & no_dearer)
        population = population.take(~wins).joined(children.take(wins)).ranked()
        history.append((population.violations[0], population.costs[0, 0]))
        gain = np.subtract(history[max(len(history) - _PATIENCE, 0)], history[-1])
        if len(history) > _PATIENCE and np.all(gain <= _LEAST_GAIN * first.costs[:, 0].std()):
            break
    return population


def front(task: Task, ends: Scores, rng: np.random.Generator) -> Scores:
    """The settings that no other beats on every goal. ``ends`` are the best for each goal alone."""

    def candidates(scores: Scores) -> list[_Candidate]:
        _, distinct = np.unique(scores.costs, axis=0, return_index=True)
        return [_Candidate(i, Fitness(tuple(scores.costs[i].tolist()))) for i in distinct.tolist()]

    def survivors(scores: Scores) -> Scores:
        scores = scores.take(scores.violations == 0)
        chosen = tools.selNSGA2(candidates(scores), _FRONT_SIZE, nd="log")
        return scores.take([candidate.place for candidate in chosen])

    population = survivors(ends.joined(starts(task, rng)))
    for _ in range(_FRONT_GENERATIONS):
        parents = population.settings[rng.integers(len(population.costs), size=2 * _FRONT_SIZE)]
        population = survivors(population.joined(task.score(_children(parents, None, task, rng))))
    best = tools.sortNondominated(candidates(population), _FRONT_SIZE, first_front_only=True)[0]
    return population.take([candidate.place for candidate in best]).ranked()


def _children(
    parents: np.ndarray, leaders: np.ndarray | None, task: Task, rng: np.random.Generator
) -> np.ndarray:
    """Each moves by a difference of two others and towards a leader, and may try a new value."""
    n, p = parents.shape
    step = np.subtract(*parents[rng.integers(n, size=(2, n))])
    if leaders is None:  # a front is long, so most steps must be much shorter than its differences
        step *= rng.random((n, 1)) ** 2
    else:
        step += leaders[rng.integers(len(leaders), size=n)] - parents
    step *= rng.uniform(0.4, 1, (n, 1))
    crossed = rng.random((n, p)) < rng.uniform(0.3, 1.3, (n, 1))
    children = parents + step * crossed
    jumps = task.box.random(n, rng) - children
    jumps *= np.where(task.box.whole, 1, rng.random((n, 1)) ** 4)
    return children + jumps * (rng.random((n, p)) < 0.3 / p)
