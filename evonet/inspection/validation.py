"""Scores on rows that a fit never saw, beside the baselines."""

import warnings
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from sklearn.base import clone

from evonet.calibration.folds import Fold, make_folds, settings
from evonet.checks import is_integer
from evonet.core.threads import using_threads
from evonet.estimators import EvoMLP, NoSkillWarning
from evonet.inspection.baselines import (
    LAST_VALUE,
    OURS,
    QUADRATIC,
    Quadratic,
    baselines,
    constant_model,
    has_quadratic,
)
from evonet.inspection.runs import Runs
from evonet.inspection.scores import classification_scores, log_losses, regression_scores
from evonet.model import Model
from evonet.tables.design import Design
from evonet.tables.encoder import TableEncoder

_N_SHORTER = 5
_ROWS_FOR_ONE_FOLD, _GROUPS_FOR_ONE_FOLD = 5000, 250


class Test(NamedTuple):
    """A fit on some rows, and what it says of the others."""

    model: Model
    outputs: np.ndarray  # a column for each target, or for each class of the whole table


@dataclass(frozen=True)
class Experiment:
    """A table, and how its rows are held out."""

    X: pd.DataFrame
    y: np.ndarray
    task: str
    design: Design = Design()

    @cached_property
    def groups(self) -> np.ndarray:
        """Where the design has none, rows with the same inputs are a group."""
        if self.design.groups is not None:
            return self.design.groups
        return settings(TableEncoder().fit(self.X).encode(self.X)[0])

    def take(self, rows: np.ndarray) -> Experiment:
        return Experiment(self.X.iloc[rows], self.y[rows], self.task, self.design.take(rows))

    def folds(self, seed: int, every: bool = False) -> list[Fold]:
        """A long table needs only the last, unless ``every`` one is asked for."""
        groups, classes = self.groups, self.y if self.task == "classification" else None
        folds = make_folds(groups, classes, self.design.forward, seed)
        if not (folds := [fold for fold in folds if len(fold.train) > 1]):
            raise ValueError(f"{len(self.y)} rows like these are too few to test a fit on.")
        long = len(groups) >= _ROWS_FOR_ONE_FOLD and groups.max() >= _GROUPS_FOR_ONE_FOLD
        return folds[-1:] if long and not every else folds

    def test(self, estimator: Any, fold: Fold) -> Test:
        """Fit a copy, and its encoder, on the fold's training rows."""
        train, y, options = self.X.iloc[fold.train], self.y[fold.train], {}
        groups = self.design.take(fold.train).groups
        estimator, encoder = clone(estimator), TableEncoder().fit(train)
        if self.task == "classification" and (y == y[0]).all():  # there is nothing to tell apart
            estimator = constant_model(self.task)
        if isinstance(estimator, EvoMLP) and estimator.calibration and groups is not None:
            options = {"groups": groups if np.ptp(groups) else np.arange(len(y))}
            if self.design.forward:
                estimator.set_params(calibration="forward")
        with using_threads(None), warnings.catch_warnings(action="ignore", category=NoSkillWarning):
            estimator.fit(encoder.encode(train)[0], y, **options)
            if isinstance(estimator, EvoMLP) and estimator.interrupted:
                raise KeyboardInterrupt  # half a fit would give a misleading score
        return Test(model := Model(encoder, estimator), self.outputs(model, fold.test))

    def scores(self, rows: np.ndarray, outputs: np.ndarray, target: int = 0) -> dict[str, float]:
        if self.task == "classification":
            return classification_scores(self.y[rows], outputs, np.unique(self.y))
        return regression_scores(self.y[rows].reshape(outputs.shape)[:, target], outputs[:, target])

    def mean_scores(self, rows: np.ndarray, outputs: np.ndarray) -> dict[str, float]:
        """Over the targets."""
        targets = range(outputs.shape[1] if self.task == "regression" else 1)
        return pd.DataFrame(self.scores(rows, outputs, k) for k in targets).mean().to_dict()

    def outputs(self, model: Model, rows: np.ndarray, most_weights: int = 0) -> np.ndarray:
        """With ``most_weights``, those of a shorter formula from the model's archive."""
        fitted: Any = model.estimator  # of any kind
        features, regression = model.features(self.X.iloc[rows]), self.task == "regression"
        if most_weights and isinstance(fitted, EvoMLP):
            share = most_weights // len(fitted.target_names)
            predicted = fitted.predictor_.fits[0].shorter_outputs(features, share)
        elif regression:
            predicted = np.reshape(fitted.predict(features), (len(features), -1))
        elif hasattr(fitted, "predict_proba"):
            predicted = fitted.predict_proba(features)
        else:
            predicted = fitted.predict(features)[:, None] == fitted.classes_
        if regression:
            return predicted
        # A class that the fit never saw gets a small probability, so that its loss is finite.
        classes = np.unique(self.y)
        outputs = np.full((len(features), len(classes)), small := 1 / (len(self.y) * len(classes)))
        seen = np.searchsorted(classes, fitted.classes_)
        outputs[:, seen] = np.where(predicted > 0, predicted, small)
        return outputs / outputs.sum(axis=1, keepdims=True)


@dataclass(frozen=True)
class Validation:
    """What each model said of the held-out ``rows``."""

    experiment: Experiment
    rows: np.ndarray
    outputs: dict[str, np.ndarray]  # ours, then the baselines'
    outputs_by_length: dict[int, np.ndarray]  # under each max_weights; the last is the model's own
    bounds: np.ndarray | None  # (2, rows, targets): our 90% intervals
    refits: list[Model]
    runs: Runs | None  # where the table is a planned experiment

    @property
    def method(self) -> str:
        if len(self.refits) == 1:
            return f"{len(self.rows)} held-out rows"
        kind = "forward validation" if self.experiment.design.forward else "cross-validation"
        return f"{len(self.refits)}-fold {kind}"

    @property
    def few_runs(self) -> Runs | None:
        """Those of a planned experiment that leaving rows out cannot judge."""
        return self.runs if self.runs and self.runs.are_few else None

    @property
    def actual(self) -> np.ndarray:
        """A column for each target, or one of classes."""
        return self.experiment.y[self.rows].reshape(len(self.rows), -1)

    def scores(self, target: int = 0) -> pd.DataFrame:
        return self._table(self.outputs, target)

    def scores_by_length(self, target: int = 0) -> pd.DataFrame:
        return self._table(self.outputs_by_length, target)

    def coverage(self, target: int) -> float:
        assert self.bounds is not None, "only a regressor has intervals"
        (lower, upper), actual = self.bounds[..., target], self.actual[:, target]
        return float(np.mean((lower <= actual) & (actual <= upper)))

    def losses(self, name: str, target: int) -> np.ndarray:
        """Each row's squared error, or its log-loss."""
        outputs = self.outputs[name]
        if self.experiment.task == "regression":
            return np.square(outputs[:, target] - self.actual[:, target])
        return log_losses(self.actual, outputs, np.unique(self.experiment.y))

    def _table(self, outputs: dict[Any, np.ndarray], target: int) -> pd.DataFrame:
        scores = self.experiment.scores
        return pd.DataFrame({key: scores(self.rows, one, target) for key, one in outputs.items()}).T


def validate(
    model: Model, X: Any, y: Any, design: Design | None = None, n_jobs: int | None = None
) -> Validation:
    """Cross-validate a fitted model's settings."""
    estimator, table, y = model.estimator, model.table(X), np.asarray(y)
    design = design or Design.of(None, estimator.calibration == "forward", len(y))
    experiment = Experiment(table, y, estimator.task, design)
    seed = estimator.random_state % 2**32 if is_integer(estimator.random_state) else 0
    folds, ours = experiment.folds(seed), clone(estimator).set_params(verbose=0, callback=None)
    named = {OURS: ours}
    if not model.classes and has_quadratic(model.features(table)):
        named[QUADRATIC] = Quadratic()
    named |= baselines(estimator.task, seed, table.size, estimator.max_time)
    jobs = (delayed(experiment.test)(one, fold) for one in named.values() for fold in folds)
    results = iter(Parallel(n_jobs)(jobs))
    tests = {name: [next(results) for _ in folds] for name in named}
    outputs = {name: np.vstack([test.outputs for test in tests[name]]) for name in named}
    refits, bounds = [test.model for test in tests[OURS]], None
    pairs = list(zip(refits, folds, strict=True))
    if not model.classes:
        bounds = np.hstack([refit.interval(table.iloc[fold.test]) for refit, fold in pairs])
        if design.groups is not None and design.forward:
            outputs[LAST_VALUE] = np.vstack([_last_value(y, design.groups, f) for f in folds])
    by_length = {
        length: np.vstack([experiment.outputs(refit, fold.test, length) for refit, fold in pairs])
        for length in _shorter_lengths(estimator)
    } | {estimator.n_weights_: outputs[OURS]}
    rows = np.concatenate([fold.test for fold in folds])
    return Validation(
        experiment, rows, outputs, by_length, bounds, refits, Runs.of(model, table, y, design)
    )


def _last_value(y: np.ndarray, times: np.ndarray, fold: Fold) -> np.ndarray:
    latest = y[times == times[fold.train].max()].mean(axis=0)
    return np.tile(latest, (len(fold.test), 1))


def _shorter_lengths(estimator: EvoMLP) -> list[int]:
    """Values of ``max_weights`` that are worth a look, for a graph."""
    first = estimator.members[0]
    if len(first.predictor_.fits[0].formulas) <= len(first.target_names):
        return []
    least_units = 0 if first.hidden_size == "auto" else int(np.ravel(first.hidden_size)[0])
    fewest = first.network_.structure.n_outputs + max(2 * least_units, 1)
    lengths = np.geomspace(fewest, max(first.n_weights_, fewest), _N_SHORTER + 2)[1:-1]
    return sorted({n for n in np.rint(lengths).astype(int).tolist() if n < first.n_weights_})
