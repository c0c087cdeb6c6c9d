"""Which requirements cannot be met together."""

from dataclasses import replace

import numpy as np

from evonet.design.search import best_settings
from evonet.design.task import Task

_EFFORT = 0.4


def can_be_met(task: Task, rng: np.random.Generator) -> bool:
    return bool(best_settings(task, rng, _EFFORT).violations[0] == 0)


def conflict(task: Task, rng: np.random.Generator) -> str:
    """Drop each condition in turn, and for good if the rest still cannot be met."""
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
    nearest = best_settings(unbound, rng, _EFFORT).settings[:1]
    rule, table = task.requirements[0], task.table(nearest)
    left, right = rule.left(table)[0], rule.right(table)[0]
    gap = f" The nearest has {left:.4g} against {right:.4g}." if len(task.requirements) == 1 else ""
    return f"{message}, within the inputs' bounds and whole numbers.{gap}"
