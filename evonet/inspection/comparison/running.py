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
from evonet.inspection.comparison.result import Comparison
from evonet.inspection.comparison.significance import paired_tests
from evonet.inspection.comparison.work import ENDLESS, load_kernels, on_budget, work_done
from evonet.inspection.effects import sample_rows
from evonet.inspection.validation import Experiment
from evonet.tables.dataset import inputs_and_design
from evonet.tables.targets import infer_task

Methods = Mapping[str, Any] | Iterable[str] | None
MOST_ROWS = 3000  # past this the default searches a sample, and its work would not compare


class _Run(NamedTuple):
    fitted: Any
    figures: dict[str, float]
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
    seed: int,
) -> Comparison:
    check_choice("budget", budget, ["work", "time"])
    check_number("n_seeds", n_seeds, 1, whole=True)
    chosen, seeds = chosen_methods(methods, experiment.task), range(seed, seed + n_seeds)
    if DEFAULT in chosen:
        experiment = experiment.take(sample_rows(len(experiment.y), MOST_ROWS))
    folds = [_fold(experiment, own) for own in seeds]
    jobs = (
        delayed(_runs)(experiment, *pair, budget, chosen) for pair in zip(folds, seeds, strict=True)
    )
    results = Parallel(n_jobs)(jobs)
    runs = pd.DataFrame(
        {"method": name, "seed": own, **run.figures}
        for own, of_seed in zip(seeds, results, strict=True)
        for name, run in of_seed.items()
    )
    measure = "RMSE" if experiment.task == "regression" else "log-loss"
    table = runs.drop(columns="seed").groupby("method").agg(["mean", "std"])
    table = table.sort_values((measure, "mean"))
    overlap = float(np.mean([len(fold.test) / len(fold.train) for fold in folds]))
    tests = paired_tests(
        runs.pivot(index="seed", columns="method", values=measure)[table.index],
        overlap,
        next(iter(chosen)),
    )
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
    for name, method in methods.items():
        if isinstance(method, Mapping):
            default, own = runs[DEFAULT], {"n_generations": ENDLESS, "n_iter_no_change": None}
            seconds = default.figures["seconds"] if budget == "time" else None
            method = on_budget(
                ESTIMATORS[experiment.task](**own).set_params(**method), default.fitted, seconds
            )
        runs[name] = _run(experiment, fold, _prepared(method, seed))
    return {name: run._replace(fitted=None) for name, run in runs.items()}


def _prepared(estimator: Any, seed: int) -> Any:
    parameters = estimator.get_params()
    changes: dict[str, Any] = {
        key: seed
        for key, value in parameters.items()
        if key.endswith("random_state") and value is None
    }
    if isinstance(estimator, EvoMLP) and estimator.task == "regression":
        changes["calibration"] = None  # its refits serve only the intervals, which are not scored
    return clone(estimator).set_params(**changes)


def _run(experiment: Experiment, fold: Fold, estimator: Any) -> _Run:
    start = time.perf_counter()
    model, outputs = experiment.test(estimator, fold)
    seconds, fitted = time.perf_counter() - start, model.estimator
    training = experiment.mean_scores(fold.train, experiment.outputs(model, fold.train))
    members = fitted.members if isinstance(fitted, EvoMLP) else []
    sizes = {
        "hidden units": "hidden_size_",
        "weights": "n_weights_",
        "evaluations": "n_evaluations_",
    }
    figures = {
        **experiment.mean_scores(fold.test, outputs),
        **{f"training {name}": value for name, value in training.items()},
        **{
            name: sum(getattr(m, key) for m in members) if members else np.nan
            for name, key in sizes.items()
        },
        "seconds": seconds,
    }
    end = training["log-loss"] if experiment.task == "classification" else 1 - training["R2"]
    return _Run(fitted, figures, _curve(fitted, experiment.y[fold.train], end))


def _curve(fitted: Any, y: np.ndarray, end: float) -> tuple[np.ndarray, np.ndarray]:
    """As 1 − R², or as log-loss. A fit that minimised something else has only its end."""
    single = isinstance(fitted, EvoMLP) and len(fitted.members) == 1
    if (
        not single
        or fitted.noise_ not in ([], ["absolute"] * len(fitted.noise_))
        or (fitted.task, fitted.loss) == ("classification", "squared_error")
    ):
        return np.array([np.nan]), np.array([end])
    losses = np.array(fitted.loss_curve_)
    if fitted.task == "regression":
        variance = y.reshape(len(y), -1).var(axis=0)
        losses *= np.mean(
            fitted.network_.targets.scale**2 / np.where(variance > 0, variance, np.inf)
        )
    return work_done(fitted), losses
