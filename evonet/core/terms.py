"""The terms of a response surface, and which of them a table's runs can estimate."""

from collections.abc import Iterable, Sequence
from itertools import combinations

import numpy as np

type Term = tuple[int, ...]  # the columns that are multiplied; a square names its column twice

MOST_PLANNED_RUNS, MOST_PLANNED_LEVELS = 200, 7  # of a table that is taken as a design
BALANCED = 0.2  # the correlation of two of its factors, where a run or two has been lost
_ALIASED = 1e-2  # of a term's size: what other terms may leave of it, where settings are rounded


def quadratic_terms(table: np.ndarray) -> list[Term]:
    """The main effects, the interactions and the squares that the columns have, however many runs
    there are. The table is standardised.

    So there is none for a mixture's last component or a category's last level, for the square of
    a factor with two levels, or for the product of two levels of one category.
    """
    columns = [j for (j,) in estimable(table, combinations(range(table.shape[1]), 1))]
    products = [*combinations(columns, 2), *((j, j) for j in columns)]
    real = (term for term in products if term in estimable(table, [term[:1], term[1:], term]))
    return [*combinations(columns, 1), *real]


def estimable(table: np.ndarray, terms: Iterable[Term]) -> list[Term]:
    """Those that are not *aliased*: no sum of a constant and earlier terms, in these rows."""
    basis, kept = np.full((1, len(table)), len(table) ** -0.5), []
    for term in terms:
        values = table[:, list(term)].prod(axis=1)
        rest = values - (basis @ values) @ basis
        if (size := np.linalg.norm(rest)) > _ALIASED * np.linalg.norm(values) + 1e-9:
            basis = np.vstack([basis, rest / size])
            kept.append(term)
    return kept


def term_values(table: np.ndarray, terms: Sequence[Term]) -> np.ndarray:
    """A column of ones, and then one for each term."""
    return np.column_stack([table[:, list(term)].prod(axis=1) for term in [(), *terms]])
