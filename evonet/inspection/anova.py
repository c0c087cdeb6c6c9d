"""A planned experiment's effects and interactions, by least squares in coded units."""

from itertools import combinations
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import fdtrc, stdtr

from evonet.core.terms import estimable
from evonet.inspection.runs import Runs
from evonet.tables.columns import listed

_ALIKE = 0.999  # the correlation of two terms that the runs cannot tell apart
_TANGLED = 0.3  # that of an interaction with a main effect, which a screening design allows


class Effects(NamedTuple):
    table: pd.DataFrame  # by term: effect, std_error and p
    notes: list[str]


class _Source(NamedTuple):
    """A term, with one column; or with several, for a category of more than two levels."""

    name: str
    columns: np.ndarray
    span: float = 2.0  # of its column, over which its effect is given


def effects(runs: Runs, target: int) -> Effects:
    """Of the full quadratic's terms, as far as the runs can estimate them. Blocks come first."""
    kept, notes = _estimable(runs)
    columns = np.hstack([runs.block_columns, *(source.columns for source in kept)])
    y, spare = runs.targets[:, target], len(columns) - columns.shape[1]
    inverse = np.linalg.pinv(columns.T @ columns)
    weights, rows, start = inverse @ (y @ columns), {}, runs.block_columns.shape[1]
    variance = np.square(y - columns @ weights).sum() / spare if spare else np.nan
    for name, values, span in kept:
        at = slice(start, start := start + values.shape[1])
        squares, count = (
            weights[at] @ np.linalg.solve(inverse[at, at], weights[at]),
            values.shape[1],
        )
        first = [weights[at][0], np.sqrt(variance * inverse[at, at][0, 0])]
        chance = fdtrc(
            count, spare, squares / count / np.maximum(variance, 1e-20 * (y @ y) + 1e-300)
        )
        rows[name] = *(span * size if count == 1 else np.nan for size in first), chance
    table = pd.DataFrame.from_dict(rows, "index", columns=["effect", "std_error", "p"])
    if not spare and len(sizes := table["effect"].abs().dropna()) >= 7:
        error = 1.5 * sizes[sizes < 3.75 * sizes.median()].median()
        table.loc[sizes.index, "std_error"] = error
        table["p"] = 2 * stdtr(len(sizes) / 3, -sizes / error)
        notes.append(
            "No run is left to measure the noise, so the small effects do (Lenth's method)."
        )
    return Effects(table, notes)


def _estimable(runs: Runs) -> tuple[list[_Source], list[str]]:
    """The main effects, and then the others that are not aliased; and what became of the rest."""

    def adds(source: _Source) -> bool:
        table = np.hstack([runs.block_columns[:, 1:], *(s.columns for s in [*kept, source])])
        terms = [(j,) for j in range(table.shape[1])]
        return len(estimable(table - table.mean(axis=0), terms)) == len(terms)

    kept: list[_Source] = []
    notes, lost = [], []
    for source in _main_effects(runs):
        if adds(source):
            kept.append(source)
        else:
            notes.append(
                f"The other inputs decide {source.name}, so each effect is at its expense."
            )
    mains, others = list(kept), _second_order(kept)
    # Where not all can be estimated, one that is tangled with a main effect would distort that.
    n_columns = sum(source.columns.shape[1] for source in mains + others)
    crowded = n_columns >= len(np.unique(runs.features, axis=0))
    for source in others:
        tangled = crowded and any(_correlation(source, main) > _TANGLED for main in mains)
        if not tangled and adds(source):
            kept.append(source)
        elif twins := [k for k, one in enumerate(kept) if _correlation(source, one) > _ALIKE]:
            kept[twins[0]] = kept[twins[0]]._replace(name=f"{kept[twins[0]].name} or {source.name}")
        else:
            lost.append(source.name)
    if len(kept) + len(lost) < len(mains) + len(others):
        notes.append(
            'Terms that are joined by "or" are aliased: these runs cannot tell them apart, '
            "and the formula may name any one of them."
        )
    if lost:
        notes.append(f"These runs cannot estimate {listed(lost, show=str)}.")
    return kept, notes


def _main_effects(runs: Runs) -> list[_Source]:
    sources = []
    for item, span in zip(runs.model.inputs, runs.model.spans, strict=True):
        values = runs.features[:, span]
        if len(item.levels) > 1:  # contrasts with the first level, which add up to zero
            change = f" ({' to '.join(item.levels)})" * (len(item.levels) == 2)
            sources.append(_Source(item.name + change, values[:, 1:] - values[:, :1]))
        elif np.ptp(values):
            sources.append(_Source(item.name, _coded(values)))
    return sources


def _coded(values: np.ndarray) -> np.ndarray:
    """−1 and 1 are the ends; but in a central composite design, the corners of its cube."""
    levels, counts = np.unique(values, return_counts=True)
    composite = len(levels) == 5 and counts[0] + counts[4] < counts[1] + counts[3]
    low, high = levels[[1, 3] if composite and counts[2] > counts[0] else [0, -1]]
    return (2 * values - low - high) / (high - low)


def _second_order(mains: list[_Source]) -> list[_Source]:
    products = [
        _Source(
            f"{a.name} × {b.name}", np.hstack([a.columns * line[:, None] for line in b.columns.T])
        )
        for a, b in combinations(mains, 2)
    ]
    curved = (one for one in mains if one.columns.shape[1] == 1 and len(np.unique(one.columns)) > 2)
    return products + [_Source(f"{one.name}²", np.square(one.columns), 1.0) for one in curved]


def _correlation(one: _Source, other: _Source) -> float:
    """The largest, between a column of each."""
    a, b = (source.columns - source.columns.mean(axis=0) for source in (one, other))
    sizes = np.outer(np.linalg.norm(a, axis=0), np.linalg.norm(b, axis=0))
    return float(np.abs(a.T @ b / (sizes + 1e-300)).max())
