"""The result of a comparison: which differences are real, and its tables for a paper."""

from dataclasses import dataclass
from itertools import combinations

import numpy as np
import pandas as pd
from scipy.special import stdtr

from evonet.latex import escaped

_SIGNIFICANCE = 0.05
_FEW_METHODS = 6


@dataclass(frozen=True)
class Comparison:
    """
    Attributes
    ----------
    table : DataFrame
        The mean and standard deviation of each column of ``runs``, with the best method first.
    runs : DataFrame
        For every method and seed: the held-out and the training scores, the network's size, its
        evaluations and the seconds.
    tests : DataFrame
        For each pair of methods or, among more than six, for the first against each other:
        the mean difference in ``measure``, the corrected t, its p before
        and after Holm's adjustment, and whether the difference is ``real`` at 5%.
    curves : dict
        For each method, a (work, training loss) pair of arrays from each seed. The loss is 1 − R²,
        or the log-loss. A method with no record of that loss has only its end, at a work of NaN.
    measure : str
        The held-out score that ranks the methods.
    question : str
        What the scores are for: a new row, a new group, or a later date.
    """

    table: pd.DataFrame
    runs: pd.DataFrame
    tests: pd.DataFrame
    curves: dict[str, list[tuple[np.ndarray, np.ndarray]]]
    measure: str
    question: str

    @property
    def verdict(self) -> str:
        """Which differences are real, in words."""
        tests, sentences = self.tests, []
        if tests.empty:
            return "There is only one method, so nothing is tested."
        for real, claim in (True, "is really better than"), (False, "may lead only by chance over"):
            for name in self.table.index:
                if others := tests.worse[(tests.real == real) & (tests.better == name)].tolist():
                    sentences.append(f"{name} {claim}: {'; '.join(others)}.")
        if not tests.real.all():
            more = f"More seeds than {self.runs.seed.nunique()}, or fewer methods,"
            sentences.append(f"{more} would show smaller differences.")
        return "\n".join(sentences)

    @property
    def summary(self) -> pd.DataFrame:
        """The main columns of ``table``, as text."""
        score = "accuracy" if "accuracy" in self.runs else "R2"
        cells = {
            name: self.table[name].apply(_with_spread, axis=1)
            for name in (self.measure, score, f"training {self.measure}")
        }
        means = self.table.xs("mean", axis=1, level=1)
        cells |= {name: means[name].map(_short) for name in ("weights", "evaluations", "seconds")}
        return pd.DataFrame(cells)

    def to_latex(self) -> str:
        """The summary and the tests, as two ``tabular`` environments that need no package."""
        tests = self.tests.map(lambda cell: _short(cell) if isinstance(cell, float) else cell)
        tests["real"] = np.where(self.tests.real, "yes", "no")
        return _tabular(self.summary.reset_index(), 1) + "\n" + _tabular(tests, 2)

    def __repr__(self) -> str:
        return f"{self.summary.to_string()}\n{self.verdict}"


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
    tests = pd.DataFrame(rows, columns=["better", "worse", "difference", "t", "p"])
    tests = tests.astype({"p": float})  # also if there are no pairs
    ordered = tests.p.sort_values()
    tests["adjusted p"] = (ordered * np.arange(len(tests), 0, -1)).cummax().clip(upper=1)
    return tests.assign(real=tests["adjusted p"] < _SIGNIFICANCE)


def _with_spread(score: pd.Series) -> str:
    return f"{score['mean']:.4g}" + ("" if np.isnan(score["std"]) else f" ± {score['std']:.2g}")


def _short(value: float) -> str:
    return "" if np.isnan(value) else f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3g}"


def _tabular(table: pd.DataFrame, n_names: int) -> str:
    # A row may not begin with [ or *, which the \\ before it would take as its own.
    head, *body = (
        "{}" + " & ".join(escaped(str(cell)) for cell in row) + r" \\"
        for row in [table.columns, *table.to_numpy()]
    )
    start = rf"\begin{{tabular}}{{{'l' * n_names}{'r' * (table.shape[1] - n_names)}}}"
    return "\n".join([start, r"\hline", head, r"\hline", *body, r"\hline", r"\end{tabular}", ""])
