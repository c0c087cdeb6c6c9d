"""A fit without the rows whose targets are gross errors: what ``robust=True`` runs."""

from dataclasses import replace

import numpy as np

from evonet.estimators.fit import Fit
from evonet.estimators.fitting import fit_network
from evonet.search import Problem
from evonet.training.plan import Plan
from evonet.uncertainty.suspects import median_and_spread

_REACH = 8  # in deviations of the target


def fit_robustly(
    problem: Problem, plan: Plan, rng: np.random.Generator, earlier: Fit | None, averaged: bool
) -> Fit:
    """Fit once to find the suspect rows, and once more without them.

    For the first fit the targets are clipped, so that one enormous error cannot hide the others.
    """
    rows = problem.rows
    centre, spread = median_and_spread(rows.targets)
    reach = np.where(spread > 0, _REACH * spread, np.inf)
    clipped = rows._replace(targets=np.clip(rows.targets, centre - reach, centre + reach))
    halved = plan.with_share_of_time(0.5)._replace(callback=None, verbose=0, calibration=None)
    first = fit_network(problem.with_rows(clipped), halved, rng, None, averaged)
    if first.outcome.stop_reason == "interrupt":
        return first
    kept = ~np.isin(problem.row_numbers, first.suspects)
    rest = problem.with_rows(rows.take(kept)).revised(row_numbers=problem.row_numbers[kept])
    return replace(fit_network(rest, plan, rng, earlier, averaged), outliers=first.suspects)
