"""Differential evolution of settings; with several goals, under NSGA-II's selection."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from deap import tools

from evonet.design.task import Scores, Task
from evonet.evolve.individual import Fitness

_POPULATION, _RANDOM_STARTS, _MOST_ROWS = 80, 600, 1000
_LEADERS = 0.2  # the share of the population that the others are drawn towards
_FRONT_SIZE, _FRONT_GENERATIONS = 60, 120
_PATIENCE, _LEAST_GAIN = 25, 1e-7
_FEASIBILITY_EFFORT = 0.4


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


def can_be_met(task: Task, rng: np.random.Generator) -> bool:
    return bool(best_settings(task, rng, _FEASIBILITY_EFFORT).violations[0] == 0)


def conflict(task: Task, rng: np.random.Generator) -> str:
    """A message with the requirements that cannot be met together: each is dropped in turn, and
    for good if the rest still cannot be met."""
    for text in dict.fromkeys(rule.text for rule in task.requirements):
        others = replace(task, requirements=[r for r in task.requirements if r.text != text])
        if others.requirements and not can_be_met(others, rng):
            task = others
    texts = [*map(repr, dict.fromkeys(rule.text for rule in task.requirements))]
    message = f"No settings meet {' together with '.join(texts)}"
    unbound = replace(task, relations=[], coverage=None)
    if (task.relations or task.coverage) and can_be_met(unbound, rng):
        where = "keep a total or a ratio that is the same in all the training rows"
        if can_be_met(replace(task, coverage=None), rng):
            where = "are like the training rows"
        return f"{message} and {where}. With --anywhere (anywhere=True), the search may leave them."
    nearest = best_settings(unbound, rng, _FEASIBILITY_EFFORT).settings[:1]
    rule, table = task.requirements[0], task.table(nearest)
    left, right = rule.left(table)[0], rule.right(table)[0]
    gap = f" The nearest has {left:.4g} against {right:.4g}." if len(task.requirements) == 1 else ""
    return f"{message}, within the inputs' bounds, steps and whole numbers.{gap}"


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
    jumps *= np.where(task.box.stepped, 1, rng.random((n, 1)) ** 4)
    return children + jumps * (rng.random((n, p)) < 0.3 / p)
