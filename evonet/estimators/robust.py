"""The first fit under ``robust=True``. Its suspect rows are left out of the second."""

import numpy as np

from evonet.calibration.suspects import median_and_spread
from evonet.estimators.results import Fit
from evonet.estimators.single import fit_network
from evonet.evolve.config import Config
from evonet.evolve.problem import Problem

_REACH = 8  # in deviations of the target


def clipped_fit(problem: Problem, config: Config, rng: np.random.Generator) -> Fit:
    """Its targets are clipped, so that one enormous error cannot hide the others."""
    rows = problem.rows
    centre, spread = median_and_spread(rows.targets)
    reach = np.where(spread > 0, _REACH * spread, np.inf)
    clipped = rows._replace(targets=np.clip(rows.targets, centre - reach, centre + reach))
    quiet = config._replace(callback=None, verbose=0, calibration=None)
    share = 1 / (1 + config.n_members)
    return fit_network(problem.with_rows(clipped), quiet.with_share_of_time(share), rng, None).fit
