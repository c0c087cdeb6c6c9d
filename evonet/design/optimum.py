"""From a user's request to its answer."""

import copy
import math
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from operator import itemgetter
from typing import Any

import numpy as np

from evonet.checks import check_flag, check_number, is_among
from evonet.design.answer import Optimum, answer
from evonet.design.box import Box
from evonet.design.conflict import can_be_met, conflict
from evonet.design.coverage import Coverage
from evonet.design.expressions import comparisons, quantity
from evonet.design.search import best_settings, front
from evonet.design.task import Goal, Task
from evonet.model import Model
from evonet.tables.columns import named


def optimize_inputs(
    model: Any,
    goal: str | float | Mapping[Any, str | float] = "max",
    bounds: Mapping[Any, Any] | None = None,
    fixed: Mapping[Any, Any] | None = None,
    *,
    integers: Collection[Any] | None = None,
    output: Any = None,
    require: str | Sequence[str] = (),
    anywhere: bool = False,
    random_state: Any = 0,
) -> Optimum:
    """Find the best settings of a model's inputs, among those that are like its training rows.

    Parameters
    ----------
    goal : "max", "min", the value to hit, or a dict of those
        A dict's keys are outputs, inputs, or formulas such as a cost. Several give a ``front``.
    bounds : dict
        (low, high) for a number, or the allowed levels of a category. By default, what the
        training rows held. Keys, here and below, are names or indices from 0.
    fixed : dict
        The value of each input that is not to be searched.
    integers : list
        The inputs that take whole numbers. By default, those that did in training.
    output
        The target, or the class whose probability is meant, where there is a choice.
    require : list of str
        Conditions on inputs and outputs, such as "water <= 0.5 * cement", "15 <= slump <= 25" or
        "alloy != tin". They are parsed, and never run as code.
    anywhere : bool
        Let the inputs meet in ways that no training row shows.
    """
    view, rng = Model.of(model), np.random.default_rng(random_state)
    check_flag("anywhere", anywhere)
    box, texts = Box.of(view, bounds or {}, fixed or {}, integers), require or []
    rules = [
        c
        for text in ([texts] if isinstance(texts, str) else texts)
        for c in comparisons(text, view)
    ]
    task = strict = replace(_within_the_rows(box, _goals(view, goal, output)), requirements=rules)
    looser = [replace(task, coverage=None), replace(task, coverage=None, relations=[])]
    for task in looser if anywhere else [strict, *looser]:
        ends = [best_settings(replace(task, goals=[own]), rng).take([0]) for own in task.goals]
        if met := [end.settings for end in ends if end.violations[0] == 0]:
            found = task.score(np.vstack(met))
            return answer(task, strict, front(task, found, rng) if len(ends) > 1 else found, rng)
        # The bounds may send the search outside the rows. A requirement may not.
        if rules and not anywhere and can_be_met(replace(task, requirements=[]), rng):
            break
    raise ValueError(conflict(task, rng))


def _within_the_rows(box: Box, goals: list[Goal]) -> Task:
    """A model from the first file format has no summary of its rows, and so only its ranges."""
    if (domain := box.model.predictor.domain) is None:
        return Task(box, goals, [], [], None, np.empty((0, len(box.low))))
    beyond, model = [*box.outside(box.low), *box.outside(box.high)], box.model
    coverage = Coverage(domain, box, free=np.isin(model.input_names, beyond))
    # A category keeps to one level anyway, and no setting has a gap.
    numeric = np.flatnonzero(box.numeric[model.owners[: model.spans[-1].stop]])
    relations = [
        copy.replace(own, columns=model.owners[own.columns])
        for own in domain.summary.relations
        if np.isin(own.columns, numeric).all()
    ]
    return Task(box, goals, [], relations, coverage, box.settings(domain.points))


def _goals(model: Model, goal: Any, output: Any) -> list[Goal]:
    aims = goal if isinstance(goal, Mapping) else {output: goal}
    if not aims or (aims is goal and output is not None):
        raise ValueError(
            f"A dict of goals needs an entry, and names the outputs itself; got {goal}."
        )
    goals = []
    for key, aim in aims.items():
        if not is_among(aim, ["max", "min"]):
            check_number("goal", aim, -math.inf, above=True, also=["max", "min"])
        names = model.output_names
        index = (
            names.index(name)
            if (name := named(names, key if isinstance(key, str) else ""))
            else None
        )
        if index is None and (not isinstance(key, str) or key in map(str, model.classes)):
            index = model.output_index(key)
        if index is None:
            name = named(model.input_names, key) or key
            goals.append(Goal(name, aim, quantity(key, model), None))
        else:
            column = itemgetter((slice(None), len(model.inputs) + index))
            goals.append(Goal(names[index], aim, column, index))
    return goals
