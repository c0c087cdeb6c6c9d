"""Every method on the same splits."""

import time
import warnings
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from sklearn.base import clone
from sklearn.utils import check_consistent_length

from evonet.calibration.folds import Fold
from evonet.checks import check_choice, check_number
from evonet.estimators import ESTIMATORS, EvoMLP
from evonet.inspection.comparison.methods import DEFAULT, chosen_methods
from evonet.inspection.comparison.result import Comparison, paired_tests
from evonet.inspection.comparison.work import ENDLESS, load_kernels, on_budget, work_done
from evonet.inspection.effects import sample_rows
from evonet.inspection.validation import Experiment
from evonet.tables.dataset import inputs_and_design
from evonet.tables.targets import infer_task

Methods = Mapping[str, Any] | Iterable[str] | None
MOST_ROWS = 3000  # past this the default searches a sample, and its work would not compare
_SIZES = {"hidden units": "hidden_size_", "weights": "n_weights_", "evaluations": "n_evaluations_"}


class _Run(NamedTuple):
    figures: dict[str, Any]  # a row of ``Comparison.runs``
    curve: tuple[np.ndarray, np.ndarray]


def compare(
    X: Any,
    y: Any,
    *,
    task: str | None = None,
    groups: Any = None,
    forward: bool = False,
    n_seeds: int = 5,
    budget: str = "work",
    methods: Methods = None,
    n_jobs: int | None = None,
    random_state: int = 0,
) -> Comparison:
    """Score methods on the same held-out fifths of a table, and test their differences.

    Parameters
    ----------
    methods : dict or list of str
        Names such as "GA-BP", "PSO-BP", "DE" or "forest"; or, in a dict, also any scikit-learn
        estimator, or a dict of evonet's parameters. An estimator runs as it is. The other methods
        get what the default took, on at most 3,000 rows; the default and a linear model join them.
    groups : array-like
        Labels of rows that are held out together. By default a column of a DataFrame that labels
        groups or holds dates is found, as ``evonet fit`` finds it.
    forward : bool
        Test on later rows, or on later ``groups``.
    n_seeds : int
        Each has its own split, and seeds every estimator whose ``random_state`` is None.
    budget : {"work", "time"}
        "work" counts arithmetic, so the result is repeatable: an evaluation costs 1, a gradient
        step 3, and a Levenberg-Marquardt step a third of the weights. Making and judging a graph
        costs five such steps. "time" uses the clock.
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
    experiment: Experiment,
    n_seeds: int,
    budget: str,
    methods: Methods,
    n_jobs: int | None,
    first_seed: int,
) -> Comparison:
    check_choice("budget", budget, ["work", "time"])
    check_number("n_seeds", n_seeds, 1, whole=True)
    chosen = chosen_methods(methods, experiment.task)
    if DEFAULT in chosen:
        experiment = experiment.take(sample_rows(len(experiment.y), MOST_ROWS))
    folds = {seed: _fold(experiment, seed) for seed in range(first_seed, first_seed + n_seeds)}
    jobs = (delayed(_runs)(experiment, folds[seed], seed, budget, chosen) for seed in folds)
    results = Parallel(n_jobs)(jobs)
    runs = pd.DataFrame(run.figures for of_seed in results for run in of_seed.values())
    measure = "RMSE" if experiment.task == "regression" else "log-loss"
    table = runs.drop(columns="seed").groupby("method").agg(["mean", "std"])
    table = table.sort_values((measure, "mean"))
    overlap = float(np.mean([len(fold.test) / len(fold.train) for fold in folds.values()]))
    losses = runs.pivot(index="seed", columns="method", values=measure)[table.index]
    tests = paired_tests(losses, overlap, reference=next(iter(chosen)))
    curves = {name: [of_seed[name].curve for of_seed in results] for name in table.index}
    return Comparison(table, runs, tests, curves, measure, experiment.design.question)


def _fold(experiment: Experiment, seed: int) -> Fold:
    """Random folds differ with the seed. Forward ones do not, so they take turns."""
    folds = experiment.folds(seed, every=True)
    return folds[-1 - seed % len(folds) if experiment.design.forward else 0]


def _runs(
    experiment: Experiment, fold: Fold, seed: int, budget: str, methods: dict[str, Any]
) -> dict[str, _Run]:
    load_kernels()
    runs: dict[str, _Run] = {}
    fits: dict[str, Any] = {}
    for name, method in methods.items():
        if isinstance(method, Mapping):
            endless = ESTIMATORS[experiment.task](n_generations=ENDLESS, n_iter_no_change=None)
            allowed = runs[DEFAULT].figures["seconds"] if budget == "time" else None
            method = on_budget(endless.set_params(**method), fits[DEFAULT], allowed)
        estimator, start = _prepared(method, seed), time.perf_counter()
        model, outputs = experiment.test(estimator, fold)
        seconds, fits[name] = time.perf_counter() - start, model.estimator
        training = experiment.mean_scores(fold.train, experiment.outputs(model, fold.train))
        figures = {"method": name, "seed": seed, **experiment.mean_scores(fold.test, outputs)}
        figures |= {f"training {score}": value for score, value in training.items()}
        figures |= _sizes(model.estimator) | {"seconds": seconds}
        runs[name] = _Run(figures, _curve(model.estimator, experiment.y[fold.train], training))
    return runs


def _prepared(estimator: Any, seed: int) -> Any:
    unset = [key for key, value in estimator.get_params().items() if value is None]
    changes: dict[str, Any] = {key: seed for key in unset if key.endswith("random_state")}
    if isinstance(estimator, EvoMLP) and estimator.task == "regression":
        changes["calibration"] = None  # its refits serve only the intervals, which are not scored
    return clone(estimator).set_params(**changes)


def _sizes(fitted: Any) -> dict[str, float]:
    if not isinstance(fitted, EvoMLP):
        return dict.fromkeys(_SIZES, np.nan)
    return {name: sum(getattr(m, key) for m in fitted.members) for name, key in _SIZES.items()}


def _curve(fitted: Any, y: np.ndarray, scores: dict[str, float]) -> tuple[np.ndarray, np.ndarray]:
    """As 1 − R², or as log-loss. A fit that minimised something else has only its end."""
    single = isinstance(fitted, EvoMLP) and len(fitted.members) == 1
    if (
        not single
        or fitted.noise_ not in ([], ["absolute"] * len(fitted.noise_))
        or (fitted.task, fitted.loss) == ("classification", "squared_error")
    ):
        end = scores["log-loss"] if "log-loss" in scores else 1 - scores["R2"]
        return np.array([np.nan]), np.array([end])
    losses = np.array(fitted.loss_curve_)
    if fitted.task == "regression":
        variance = y.reshape(len(y), -1).var(axis=0)
        scale = fitted.network_.targets.scale
        losses *= np.mean(scale**2 / np.where(variance > 0, variance, np.inf))
    return work_done(fitted), losses
