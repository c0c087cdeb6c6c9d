"""Which differences between methods are real."""

from itertools import combinations

import numpy as np
import pandas as pd
from scipy.special import stdtr

SIGNIFICANCE = 0.05
_FEW_METHODS = 6
_COLUMNS = ["better", "worse", "difference", "t", "p"]


def paired_tests(losses: pd.DataFrame, overlap: float, reference: str) -> pd.DataFrame:
    """``losses`` has a column for each method, the best first, and a row for each split.

    The splits' training sets overlap, so their differences vary less than new tables' would. Nadeau
    and Bengio's (2003) test adds ``overlap``, the test rows over the training rows, to the 1/n of
    the usual t-test. Holm's method then allows for the number of pairs. Among many methods that
    would hide every difference, so then each is tested only against the ``reference``.
    """
    rows, n, few = [], len(losses), losses.shape[1] <= _FEW_METHODS
    for better, worse in (pair for pair in combinations(losses, 2) if few or reference in pair):
        gaps = losses[worse] - losses[better]
        error = np.sqrt(gaps.var() * (1 / n + overlap)) if n > 1 else np.inf
        t = gaps.mean() / max(error, 1e-12 * abs(losses[better].mean()), 1e-300)
        rows.append([better, worse, gaps.mean(), t, 2 * stdtr(max(n - 1, 1), -abs(t))])
    tests = pd.DataFrame(rows, columns=_COLUMNS).astype({"p": float})
    ordered = tests.p.sort_values()
    tests["adjusted p"] = (ordered * np.arange(len(tests), 0, -1)).cummax().clip(upper=1)
    return tests.assign(real=tests["adjusted p"] < SIGNIFICANCE)


def in_words(tests: pd.DataFrame, methods: list[str], n_seeds: int) -> str:
    if tests.empty:
        return "There is only one method, so nothing is tested."
    sentences = []
    for real, claim in (True, "is really better than"), (False, "may lead only by chance over"):
        for name in methods:
            if others := tests.worse[(tests.real == real) & (tests.better == name)].tolist():
                sentences.append(f"{name} {claim}: {'; '.join(others)}.")
    if not tests.real.all():
        advice = f"More seeds than {n_seeds}, or fewer methods, would show smaller differences."
        sentences.append(advice)
    return "\n".join(sentences)
