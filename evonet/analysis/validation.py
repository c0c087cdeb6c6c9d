"""Scores on rows that a fit never saw, beside the baselines."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from sklearn.base import clone

from evonet.analysis.baselines import PLAIN_BP, linear_model
from evonet.analysis.scores import classification_scores, regression_scores
from evonet.estimators import ESTIMATORS, EvoMLP
from evonet.network.threads import using_threads
from evonet.tables.encoder import TableEncoder, as_table

_FOLDS = 5
_N_SHORTER = 3
_ROWS_FOR_ONE_FOLD = 5000


class Validation(NamedTuple):
    """Each model's predictions, or class probabilities, for the held-out ``rows``."""

    method: str
    rows: np.ndarray
    predictions: dict[str, np.ndarray]
    scores: pd.DataFrame
    scores_by_length: pd.DataFrame  # of fits under each max_weights; the last is the model's own


def folds(y: Any, task: str, seed: int | None) -> list[np.ndarray]:
    """The test rows of each fold, with every class spread evenly.

    A class's only row is never tested, because a fit without it would not know the class.
    """
    order = np.random.default_rng(seed).permutation(len(y))
    if task == "classification":
        _, codes, counts = np.unique(np.asarray(y)[order], return_inverse=True, return_counts=True)
        by_class = np.argsort(codes, kind="stable")
        order = order[by_class][counts[codes[by_class]] > 1]
    if len(order) < 2 or len(y) < 3:
        raise ValueError(f"{len(y)} rows like these are too few to test a fit on any of them.")
    return [order[start::_FOLDS] for start in range(min(_FOLDS, len(order)))]


def fit_and_predict(
    estimator: Any, X: pd.DataFrame, y: np.ndarray, test: np.ndarray
) -> tuple[Any, np.ndarray]:
    """Fit on the other rows, the encoder too; return the fit and its outputs for the test rows."""
    train = np.delete(np.arange(len(y)), test)
    encoder = TableEncoder().fit(X.iloc[train])
    with using_threads(None):
        fitted = clone(estimator).fit(encoder.transform(X.iloc[train]), y[train])
        if isinstance(fitted, EvoMLP) and fitted._interrupted():
            raise KeyboardInterrupt  # half a fit would give a misleading score
        predict = getattr(fitted, "predict_proba", fitted.predict)
        return fitted, predict(encoder.transform(X.iloc[test]))


def score(task: str, y: np.ndarray, rows: np.ndarray, outputs: np.ndarray) -> dict[str, float]:
    if task == "regression":
        return regression_scores(y[rows], outputs.reshape(y[rows].shape))
    return classification_scores(y[rows], outputs, np.unique(y))


def validate(estimator: EvoMLP, X: Any, y: Any, n_jobs: int | None = None) -> Validation:
    """Cross-validate a fitted estimator's settings; a large table needs only one of the folds."""
    task, table, y = estimator._task, as_table(X), np.asarray(y)
    seed = estimator.random_state if isinstance(estimator.random_state, int) else 0
    tests = folds(y, task, seed)[: 1 if len(y) >= _ROWS_FOR_ONE_FOLD else None]
    ours = clone(estimator).set_params(verbose=0, callback=None)
    models: dict[Any, Any] = {
        "evonet": ours,
        "linear model": linear_model(task),
        "plain BP": ESTIMATORS[task](random_state=seed, max_time=estimator.max_time).set_params(
            **PLAIN_BP, refiner__max_iter=_bp_steps(table)
        ),
    }
    names, lengths = list(models), _shorter_lengths(estimator)
    models |= {n: clone(ours).set_params(max_weights=n, n_ensemble=1) for n in lengths}
    jobs = (
        delayed(fit_and_predict)(model, table, y, test)
        for model in models.values()
        for test in tests
    )
    results = iter(Parallel(n_jobs)(jobs))
    predictions = {name: np.concatenate([next(results)[1] for _ in tests]) for name in models}
    rows = np.concatenate(tests)
    scores = {name: score(task, y, rows, outputs) for name, outputs in predictions.items()}
    by_length = {n: scores[n] for n in lengths} | {estimator.n_weights_: scores["evonet"]}
    method = (
        f"{len(tests)}-fold cross-validation" if len(tests) > 1 else f"{len(rows)} held-out rows"
    )
    return Validation(
        method,
        rows,
        {name: predictions[name] for name in names},
        pd.DataFrame({name: scores[name] for name in names}).T,
        pd.DataFrame(by_length).T,
    )


def _shorter_lengths(estimator: EvoMLP) -> list[int]:
    """Values of ``max_weights`` that are worth a look, for a graph."""
    first = estimator.members[0]
    if first.topology_ != "graph":
        return []
    least_units = 0 if first.hidden_size == "auto" else int(np.min(first.hidden_size))
    fewest = first.network_.structure.n_outputs + max(2 * least_units, 1)
    lengths = np.geomspace(fewest, max(first.n_weights_, fewest), _N_SHORTER + 2)[1:-1]
    return sorted({n for n in np.rint(lengths).astype(int).tolist() if n < first.n_weights_})


def _bp_steps(table: pd.DataFrame) -> int:
    """Backprop's usual 5,000, or fewer on a table so large that they would take minutes."""
    return int(np.clip(2e9 / table.size, 200, 5000))
