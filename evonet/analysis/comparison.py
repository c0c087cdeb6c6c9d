"""The methods and the usual baselines on one table, at equal budget, over several seeds."""

import time
import warnings
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from sklearn.base import clone
from sklearn.utils import check_consistent_length

from evonet.analysis.baselines import LINEAR, PLAIN_BP, linear_model
from evonet.analysis.effects import sample_rows
from evonet.analysis.validation import Experiment
from evonet.checks import check_choice, check_number
from evonet.estimators import ESTIMATORS, EvoMLP
from evonet.estimators.planning import make_plan
from evonet.network.layers import Layers
from evonet.refinement import LM
from evonet.search.bounds import USUAL_SIZE
from evonet.tables.dataset import inputs_and_design
from evonet.tables.targets import infer_task
from evonet.training.plan import Plan

DEFAULT = "GA + LM, memetic (default)"
METHODS: dict[str, dict[str, Any]] = {
    "ES + LM, memetic": {"algorithm": "es"},
    "ACO + LM, memetic": {"algorithm": "aco"},
    "GA + BP, memetic": {"refiner": "backprop"},
    "GA + BP, sequential": {"refiner": "backprop", "hybrid": "sequential"},
    "GA + BP, split": {"refiner": "backprop", "hybrid": "split"},
    "GA + BP, fusion": {"refiner": "backprop", "hybrid": "fusion"},
    "GA alone": {"refiner": None},
    "ES alone": {"algorithm": "es", "refiner": None},
    "ACO alone": {"algorithm": "aco", "refiner": None},
    "restarted LM": {"algorithm": None, "population_size": 1, "refiner__max_iter": 60},
    "plain BP": PLAIN_BP | {"n_generations": 1},
    "random search": {"algorithm": None, "refiner": None},
}
MOST_ROWS = 3000  # past this the default searches a sample, and its work would not compare
_ENDLESS = 10**9
_GRADIENT_WORK = 3
_MOST_STEP_WORK = 100  # a larger network takes factored steps
_STEPS_PER_GRAPH = 5


class Trial(NamedTuple):
    scores: dict[str, float]
    work: np.ndarray  # done by each point of the curve, in evaluations
    losses: np.ndarray


@dataclass(frozen=True)
class Comparison:
    """
    Attributes
    ----------
    table : DataFrame
        The mean and standard deviation of each held-out score, with the best method first.
    runs : DataFrame
        The scores of every method and seed.
    curves : dict
        For each method, a (work, training loss) pair of arrays from each seed.
    question : str
        What the scores are for: a new row, a new group, or a later date.
    """

    table: pd.DataFrame
    runs: pd.DataFrame
    curves: dict[str, list[tuple[np.ndarray, np.ndarray]]]
    question: str = ""

    def __repr__(self) -> str:
        return self.table.to_string(float_format="{:.4g}".format)


def compare(
    X: Any,
    y: Any,
    *,
    task: str | None = None,
    groups: Any = None,
    forward: bool = False,
    n_seeds: int = 5,
    budget: str = "work",
    methods: Mapping[str, Mapping[str, Any]] | None = None,
    n_jobs: int | None = None,
    random_state: int = 0,
) -> Comparison:
    """Give each method what the default took, and score it on a fifth of the rows held out.

    The default and the memetic ES search graphs; every other method trains a dense layer.
    Of a table longer than 3,000 rows, a random 3,000 are used.

    Parameters
    ----------
    groups : array-like
        Labels of rows that are held out together. By default a column of a DataFrame that labels
        groups or holds dates is found, as ``evonet fit`` finds it.
    forward : bool
        Test on later rows, or on later ``groups``.
    budget : {"work", "time"}
        "work" counts arithmetic, so the result is repeatable: an evaluation costs 1, a gradient
        step 3, and a Levenberg-Marquardt step a third of the weights. Making and judging a graph
        costs five such steps. "time" uses the clock.
    methods : dict
        Estimator parameters by name, to use instead of the usual methods.
    """
    task = task or infer_task(y)
    check_choice("task", task, ESTIMATORS)
    check_consistent_length(X, y)
    table, design, _, notes = inputs_and_design(X, groups, forward)
    if notes:
        warnings.warn(" ".join(notes), stacklevel=2)
    experiment = Experiment(table, np.asarray(y), task, design)
    return compare_on(experiment, n_seeds, budget, methods, n_jobs, random_state)


def compare_on(
    whole: Experiment,
    n_seeds: int,
    budget: str,
    methods: Mapping[str, Any] | None,
    n_jobs: int | None,
    random_state: int,
) -> Comparison:
    check_choice("budget", budget, ["work", "time"])
    check_number("n_seeds", n_seeds, 1, whole=True)
    rows, task, design = sample_rows(len(whole.y), MOST_ROWS), whole.task, whole.design
    experiment = Experiment(whole.X.iloc[rows], whole.y[rows], task, design.take(rows))
    seeds = range(random_state, random_state + n_seeds)
    jobs = (delayed(_trials)(experiment, seed, budget, methods or METHODS) for seed in seeds)
    trials = Parallel(n_jobs)(jobs)
    runs = pd.DataFrame(
        {"method": name, "seed": seed, **trial.scores}
        for seed, of_seed in zip(seeds, trials, strict=True)
        for name, trial in of_seed.items()
    )
    summary = runs.drop(columns="seed").groupby("method").agg(["mean", "std"])
    summary = summary.sort_values(("RMSE" if task == "regression" else "log-loss", "mean"))
    curves = {name: [of_seed[name][1:] for of_seed in trials] for name in summary.index}
    curves = {name: own for name, own in curves.items() if len(own[0][0])}
    return Comparison(summary, runs, curves, design.question)


@cache
def load_kernels() -> None:
    """Run each kernel once, so that no timing includes its compilation."""
    for algorithm, refiner in ("ga", "lm"), ("aco", "backprop"), ("aco", None):
        estimator = ESTIMATORS["regression"](algorithm=algorithm, refiner=refiner, n_generations=2)
        estimator.set_params(random_state=0).fit([[0.0], [1.0], [3.0]], [1, 1, 1])


def _trials(
    experiment: Experiment, seed: int, budget: str, methods: Mapping[str, Any]
) -> dict[str, Trial]:
    # Random folds differ with the seed; forward ones do not, so they take turns.
    task, folds = experiment.task, experiment.folds(seed)
    fold = folds[seed % len(folds) if experiment.design.forward else 0]

    def run(estimator: Any) -> tuple[Any, dict[str, float]]:
        start = time.perf_counter()
        model, outputs = experiment.test(estimator, fold)
        seconds = time.perf_counter() - start
        by_target = range(outputs.shape[1] if task == "regression" else 1)
        scores = pd.DataFrame(experiment.scores(fold.test, outputs, k) for k in by_target).mean()
        return model.estimator, scores.to_dict() | {"seconds": seconds}

    load_kernels()
    # A regressor's refits serve only its intervals, which are not scored.
    shared = {"random_state": seed, "calibration": None if task == "regression" else "auto"}
    default, scores = run(ESTIMATORS[task](**shared))
    trials = {DEFAULT: Trial(scores, *_curve(default))}
    work, seconds = trials[DEFAULT].work[-1], scores["seconds"] if budget == "time" else None
    for name, parameters in methods.items():
        estimator = ESTIMATORS[task](n_generations=_ENDLESS, n_iter_no_change=None, **shared)
        fitted, scores = run(_on_budget(estimator.set_params(**parameters), default, work, seconds))
        trials[name] = Trial(scores, *_curve(fitted))
    return trials | {LINEAR: Trial(run(linear_model(task))[1], np.empty(0), np.empty(0))}


def _on_budget(estimator: EvoMLP, default: EvoMLP, work: float, seconds: float | None) -> EvoMLP:
    plan = make_plan(estimator.get_params(deep=False))
    largest = Layers(default.n_features_in_, default.network_.structure.n_outputs).length(
        USUAL_SIZE
    )
    finishing = 0.0
    if plan.refiner and plan.hybrid.finishes:
        finishing = work * (
            1.0 if estimator.n_generations == 1 else 0.2 if plan.hybrid.refines_all else 0.5
        )
        steps = _ENDLESS if seconds else max(1, int(finishing / _step_work(plan, largest)))
        estimator.set_params(refiner=clone(plan.refiner).set_params(max_iter=steps))
    if seconds:
        return estimator.set_params(max_time=seconds)
    return estimator.set_params(callback=_Meter(work - finishing, plan))


@dataclass
class _Meter:
    """A callback that stops the search when its work is spent."""

    left: float
    plan: Plan

    def __call__(self, record: dict[str, Any]) -> bool:
        self.left -= _generation_work(self.plan, record)
        return self.left <= 0


def _step_work(plan: Plan, n_weights: int) -> float:
    exact = isinstance(plan.refiner, LM)
    return (
        float(np.clip(n_weights / 3, _GRADIENT_WORK, _MOST_STEP_WORK)) if exact else _GRADIENT_WORK
    )


def _generation_work(plan: Plan, record: dict[str, Any]) -> float:
    steps = record["steps"] + _STEPS_PER_GRAPH * record["nevals"] * (plan.topology == "graph")
    return record["nevals"] + steps * _step_work(plan, record["n_weights"])


def _curve(fitted: EvoMLP) -> tuple[np.ndarray, np.ndarray]:
    plan = make_plan(fitted.get_params(deep=False))
    searching = [_generation_work(plan, record) for record in fitted.history_]
    finishing = [_step_work(plan, fitted.n_weights_)] * (len(fitted.loss_curve_) - len(searching))
    return np.cumsum(searching + finishing), np.array(fitted.loss_curve_)
