"""The result of a comparison, and its tables for a paper."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from evonet.inspection.comparison.significance import in_words
from evonet.latex import escaped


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
        return in_words(self.tests, self.table.index.tolist(), self.runs.seed.nunique())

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
