"""From a user's request to its answer."""

import copy
import math
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from evonet.checks import check_flag, check_number, is_among
from evonet.design.answer import Optimum, answer
from evonet.design.box import Box
from evonet.design.coverage import Coverage
from evonet.design.expressions import Comparison, comparisons, quantity
from evonet.design.search import best_settings, can_be_met, conflict, front
from evonet.design.task import Goal, Task
from evonet.model import Model
from evonet.tables.columns import listed, named


def optimize_inputs(
    model: Any,
    goal: str | float | Mapping[Any, str | float] = "max",
    bounds: Mapping[Any, Any] | None = None,
    fixed: Mapping[Any, Any] | None = None,
    *,
    integers: Collection[Any] | None = None,
    steps: Mapping[Any, float] | None = None,
    output: Any = None,
    require: str | Sequence[str] = (),
    anywhere: bool = False,
    random_state: Any = 0,
) -> Optimum:
    """Find the best settings of a model's inputs, among those that are like its training rows.

    A model that is a constant has none, and raises a ``ValueError``.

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
        The inputs that take whole numbers. By default, those that did in training; but not
        one with three to five levels, as in a design.
    steps : dict
        The step in which an input is set. Its values are multiples of that; or they count from its
        lower bound, if the upper one lies a whole number of steps away.
    output
        The target, or the class whose probability is meant, where there is a choice.
    require : list of str
        Conditions on inputs and outputs, such as "water <= 0.5 * cement", "15 <= slump <= 25",
        "lower_90(strength) >= 40" or "alloy != tin". They are parsed, and never run as code.
    anywhere : bool
        Let the inputs meet in ways that no training row shows.
    """
    view, rng = Model.of(model), np.random.default_rng(random_state)
    check_flag("anywhere", anywhere)
    limits = bounds or {}, fixed or {}, integers, steps or {}
    box, whole = Box.of(view, *limits), Box.of(view, *limits, few_levels_too=True)
    texts = [require] if require and isinstance(require, str) else require or []
    rules = [rule for text in texts for rule in comparisons(text, view)]
    task = strict = _within_the_rows(box, _goals(view, goal, output), rules)
    _refuse_constants(view, task.goals)
    looser = [replace(task, coverage=None), replace(task, coverage=None, relations=[])]
    for task in looser if anywhere else [strict, *looser]:
        ends = [best_settings(replace(task, goals=[one]), rng).take([0]) for one in task.goals]
        if met := [end.settings for end in ends if end.violations[0] == 0]:
            found = task.score(np.vstack(met))
            found = front(task, found, rng) if len(ends) > 1 else found
            return answer(task, strict, whole, found, rng)
        # The bounds may send the search outside the rows. A requirement may not.
        if rules and not anywhere and can_be_met(replace(task, requirements=[]), rng):
            break
    raise ValueError(conflict(task, rng))


def _refuse_constants(model: Model, goals: list[Goal]) -> None:
    aimed_at = {goal.output for goal in goals} if model.relevances.any() else model.constant_outputs
    if names := [model.output_names[k] for k in model.constant_outputs if k in aimed_at]:
        raise ValueError(
            f"The model of {listed(names)} is a constant, so no settings are better than others. "
            "Its fit found no input that helps; more runs, or wider ranges, may show one."
        )


def _within_the_rows(box: Box, goals: list[Goal], rules: list[Comparison]) -> Task:
    """A model from the first file format has no summary of its rows, and so only its ranges."""
    if (domain := box.model.predictor.domain) is None:
        return Task(box, goals, rules, [], None, np.empty((0, len(box.low))))
    beyond, model = [*box.outside(box.low), *box.outside(box.high)], box.model
    coverage = Coverage.of(model, domain, free=np.isin(model.input_names, beyond))
    # A category keeps to one level anyway, and no setting has a gap.
    numeric = np.flatnonzero(box.numeric[model.owners[: model.spans[-1].stop]])
    relations = [
        copy.replace(relation, columns=model.owners[relation.columns])
        for relation in domain.summary.relations
        if np.isin(relation.columns, numeric).all()
    ]
    return Task(box, goals, rules, relations, coverage, box.settings(domain.points))


def _goals(model: Model, goal: Any, output: Any) -> list[Goal]:
    if isinstance(output, list | tuple | set):
        raise ValueError(f"output names one output; got {output}. For several, make goal a dict.")
    aims = goal if isinstance(goal, Mapping) else {output: goal}
    if not aims or (aims is goal and output is not None):
        raise ValueError(
            f"A dict of goals needs an entry, and names the outputs itself; got {goal}."
        )
    return [_goal(model, key, aim) for key, aim in aims.items()]


def _goal(model: Model, key: Any, aim: Any) -> Goal:
    """``key`` is an output, by its name, index or class; or else an input or a formula."""
    if not is_among(aim, ["max", "min"]):
        check_number("goal", aim, -math.inf, above=True, also=["max", "min"])
    names = model.output_names
    if isinstance(key, str) and (name := named(names, key)):
        index = names.index(name)
    elif not isinstance(key, str) or key in map(str, model.classes):
        index = model.output_index(key)
    else:
        return Goal(named(model.input_names, key) or key, aim, quantity(key, model), None)
    return Goal(names[index], aim, lambda table: table[:, len(model.inputs) + index], index)
