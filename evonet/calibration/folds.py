"""Which rows are held out together, so that a test answers the question that the user will ask."""

import warnings
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from sklearn.model_selection import KFold, StratifiedKFold, TimeSeriesSplit

from evonet.checks import require
from evonet.core.rows import LEAST_SETTINGS, row_hashes

N_FOLDS = 5
_LEAST_PAST = 3  # the first forward fold trains on a third of the times


class Fold(NamedTuple):
    train: np.ndarray
    test: np.ndarray


def group_codes(groups: Any, n_rows: int) -> np.ndarray:
    """A number for each row's group, in the labels' order. A row without a label stands alone."""
    require("The shape of groups", np.shape(groups), np.shape(groups) == (n_rows,), f"({n_rows},)")
    codes, labels = pd.factorize(pd.Series(groups), sort=True)
    codes[codes < 0] = len(labels) + np.arange(np.count_nonzero(codes < 0))
    return codes


def settings(X: np.ndarray) -> np.ndarray:
    """Group the rows that have the same inputs, numbered in the order in which they first come."""
    codes = pd.factorize(row_hashes(X))[0]
    return codes if codes.max() + 1 >= LEAST_SETTINGS else np.arange(len(X))


def make_folds(
    groups: np.ndarray,
    classes: np.ndarray | None = None,
    forward: bool = False,
    seed: int = 0,
    n_folds: int = N_FOLDS,
) -> list[Fold]:
    """Split whole groups: at random, with the classes spread evenly; or ``forward``, in order."""
    distinct, firsts, groups = np.unique(groups, return_index=True, return_inverse=True)
    if (count := len(distinct)) < 2:
        raise ValueError("All the rows are in one group or at one time, so none can be held out.")
    strata = None if classes is None else np.unique(classes, return_inverse=True)[1][firsts]
    n_folds = min(n_folds, count)
    if forward:
        later = count - max(count // _LEAST_PAST, 1)
        n_folds = min(n_folds, later)
        splitter = TimeSeriesSplit(n_folds, test_size=later // n_folds) if later > 1 else None
    elif strata is not None and np.bincount(strata).max() >= n_folds:
        splitter = StratifiedKFold(n_folds, shuffle=True, random_state=seed)
    else:
        splitter = KFold(n_folds, shuffle=True, random_state=seed)
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "The least populated class")
        parts = list(splitter.split(distinct, strata)) if splitter else [([0], [1])]
    return [Fold(*(np.flatnonzero(np.isin(groups, side)) for side in part)) for part in parts]
