"""The best settings, with all that a user needs to act on them."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from evonet.design.box import Box, features_of
from evonet.design.intervals import chosen_interval
from evonet.design.search import best_settings
from evonet.design.task import Scores, Task

_N_NEAREST, _N_ALTERNATIVES, _EFFORT = 3, 3, 0.15
_N_STRAYS, _MOST_WINDOWS = 100, 100
_NEARLY = 0.05  # of the goal's range over the training rows


@dataclass(frozen=True)
class Optimum:
    """
    Attributes
    ----------
    x : Series
        Every input, in training order. With several goals, the most even compromise.
    prediction : float
        The first goal's value there: the target or, for a classifier, the class's probability.
    std : float or None
        A regressor's predictive standard deviation of it.
    outputs : DataFrame
        Every output's ``prediction`` and, for a regressor, its ``lower_90`` and ``upper_90``.
    outside : list of str
        The inputs that lie outside their training range.
    extrapolates : bool
        Whether ``x`` has left the region that the training rows cover.
    nearest : DataFrame
        The training rows that are most like ``x``, with their measured targets. It is empty for a
        model that was saved without its rows.
    alternatives : DataFrame
        Clearly different settings that are nearly as good, with their outputs.
    front : DataFrame
        The trade-offs among several goals: inputs, outputs and their intervals, by name.
    goals : dict
        What was asked of each of those columns.
    windows : DataFrame
        For each numeric input, the ``low`` and ``high`` between which it may stray alone. The
        requirements then still hold, and the first goal suffers by ``margin`` at most.
    margin : float
        A twentieth of that goal's range over the training rows; or half the noise, if more.
    whole : DataFrame
        The best settings in whole numbers, with their outputs, where an input of ``x`` is not whole
        although its few training levels were. Otherwise it is empty.
    """

    x: pd.Series
    prediction: float
    std: float | None
    outside: list[str]
    extrapolates: bool
    outputs: pd.DataFrame
    nearest: pd.DataFrame
    alternatives: pd.DataFrame
    front: pd.DataFrame
    goals: dict[str, str | float]
    windows: pd.DataFrame
    margin: float
    whole: pd.DataFrame


def answer(
    task: Task, strict: Task, whole: Box, found: Scores, rng: np.random.Generator
) -> Optimum:
    """``strict`` is the task as it is when the search may not leave the rows; and in the ``whole``
    box, every input that was whole stays so."""
    model, box, goal = task.box.model, task.box, task.goals[0]
    shares = (found.costs - found.costs.min(axis=0)) / (np.ptp(found.costs, axis=0) + 1e-300)
    best = _plain(task, found.take([int(np.square(shares).sum(axis=1).argmin())]))
    setting, features = best.settings, features_of(model, best.settings)
    described, names = _described(task, setting).iloc[0], model.output_names
    outputs, std = pd.DataFrame({"prediction": described[names].astype(float)}), None
    if not model.classes:
        for side in "lower_90", "upper_90":
            outputs[side] = [described[f"{side}_{name}"] for name in names]
        if goal.output is not None:
            doubt = model.predictor.doubt(features)
            std = float(model.predictor.std(features, doubt)[0, goal.output])
    outside, kept = box.outside(setting[0]), replace(strict, requirements=[]).score(setting)
    covered = kept.violations[0] == 0 and np.allclose(kept.settings, setting, 1e-3)
    several = len(task.goals) > 1
    usual = task.table(task.rows if len(task.rows) else box.random(200, rng))
    margins = _NEARLY * np.array([np.ptp(one.formula(usual)) for one in task.goals])
    if std and goal.output is not None:  # a batch's offset is the same for every setting
        margins[0] = max(
            margins[0], std * model.predictor.fits[0].error_models[goal.output].repeatability / 2
        )
    alternatives = setting[:0] if several else _alternatives(task, best, margins[0], rng)
    return Optimum(
        x=box.table(setting).iloc[0].rename(None),
        prediction=float(described[goal.name]),
        std=std,
        outside=outside,
        extrapolates=bool(outside) or not covered,
        outputs=outputs,
        nearest=_nearest(box, setting[0]),
        alternatives=_described(task, alternatives),
        front=_described(task, found.settings if several else setting),
        goals={goal.name: goal.aim for goal in task.goals},
        windows=_windows(task, setting, margins),
        margin=float(margins[0]),
        whole=_described(task, _in_whole_numbers(replace(task, box=whole), setting, rng)),
    )


def _plain(task: Task, best: Scores) -> Scores:
    """An input that the model does not use gets its usual value, where the requirements allow."""
    for j in np.flatnonzero(task.box.model.relevances == 0)[: 100 * bool(len(task.rows))]:
        settings = best.settings.copy()
        settings[0, j] = np.quantile(task.rows[:, j], 0.5, method="lower")
        if (trial := task.score(settings)).violations[0] == 0 and (trial.costs <= best.costs).all():
            best = trial
    return best


def _in_whole_numbers(task: Task, setting: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Rounding need not give the best of them. Of a compromise, it stays nearest."""
    if np.array_equal(task.box.snapped(setting), setting):
        return setting[:0]
    best = task.score(setting) if len(task.goals) > 1 else best_settings(task, rng).take([0])
    return _plain(task, best).settings[best.violations == 0]


def _windows(task: Task, setting: np.ndarray, margins: np.ndarray) -> pd.DataFrame:
    """Each input walks out towards both its bounds. Where a total is fixed, the others give way."""
    box, shares, windows = task.box, np.linspace(0, 1, _N_STRAYS + 1) ** 2, {}
    limits = [goal.cost(task.table(setting)) for goal in task.goals] + margins[:, None]

    def reach(j: int, bound: float) -> float:
        trials = np.repeat(setting, len(shares), axis=0)
        trials[:, j] += shares * (bound - setting[0, j])
        trials, violations, _ = task.score(trials)
        table = task.table(trials)
        costs = [goal.cost(table) for goal in task.goals]
        good = np.logical_and.accumulate((violations == 0) & (costs <= limits).all(axis=0))
        return float(trials[good.sum() - 1, j] if good.any() else setting[0, j])

    ranked = np.argsort(-box.model.relevances, kind="stable")[:_MOST_WINDOWS]
    for j in np.intersect1d(ranked, np.flatnonzero(box.numeric)).tolist():
        windows[box.model.input_names[j]] = reach(j, box.low[j]), reach(j, box.high[j])
    return pd.DataFrame.from_dict(windows, "index", columns=["low", "high"])


def _alternatives(task: Task, best: Scores, margin: float, rng: np.random.Generator) -> np.ndarray:
    chosen = [best.settings[0]]
    for _ in range(_N_ALTERNATIVES):
        other = best_settings(replace(task, avoided=tuple(chosen)), rng, _EFFORT).take([0])
        if other.violations[0] > 0 or other.costs[0, 0] > best.costs[0, 0] + margin:
            break
        chosen.append(_plain(task, other).settings[0])
    return np.array(chosen)[1:]


def _described(task: Task, settings: np.ndarray) -> pd.DataFrame:
    """The inputs, the outputs, any goal that is a formula, and the outputs' intervals."""
    box, model = task.box, task.box.model
    if not len(settings):
        return _described(task, box.low[None])[:0]
    table = task.table(settings)
    columns = dict(zip(model.output_names, table[:, len(box.low) :].T, strict=True))
    for goal in task.goals:
        if goal.name not in model.input_names:
            columns[goal.name] = goal.formula(table)
    if not model.classes:
        lower, upper = chosen_interval(model, settings)
        for k, name in enumerate(model.output_names):
            columns |= {f"lower_90_{name}": lower[:, k], f"upper_90_{name}": upper[:, k]}
    return box.table(settings).assign(**columns)


def _nearest(box: Box, setting: np.ndarray) -> pd.DataFrame:
    model, domain = box.model, box.model.predictor.domain
    if domain is None or domain.rows is None:
        return box.table(setting[None])[:0]
    rows = box.settings(domain.rows.inputs)
    gaps = np.where(box.numeric, (rows - setting) / (rows.std(axis=0) + 1e-300), rows != setting)
    # An input that the model does not use counts for less.
    distances = np.square(gaps.clip(-1e6, 1e6)) @ np.where(model.relevances > 0, 1, 0.1)
    order = np.argsort(distances, kind="stable")[:_N_NEAREST]
    targets = domain.rows.targets[order]
    if model.classes:
        places = targets.argmax(axis=1) if targets.shape[1] > 1 else targets[:, 0].astype(int)
        targets = np.take(model.estimator.classes_, places[:, None])
    return box.table(rows[order]).assign(**dict(zip(model.target_names, targets.T, strict=True)))
