"""The models of a target's noise, and which of them suit a table."""

from dataclasses import replace

import numpy as np

from evonet.checks import require
from evonet.core.likelihoods.base import Likelihood
from evonet.core.likelihoods.categorical import Categorical
from evonet.core.likelihoods.normal import FIRST_PRECISION, LogNormal, Normal
from evonet.core.likelihoods.student import LogStudentT, StudentT
from evonet.core.likelihoods.tobit import Tobit
from evonet.core.rows import Rows
from evonet.core.scaling import Scaling

_KINDS = Normal, LogNormal, StudentT, LogStudentT, Tobit, Categorical
LIKELIHOODS: dict[str, type[Likelihood]] = {kind.name: kind for kind in _KINDS}
_MANY_ZEROS, _LEAST_AMOUNTS = 0.1, 5  # as a share of the rows; and different positive values
_NEAR_ZERO = 5.0  # in deviations: the mean of a target that needs no centring


def regression_likelihoods(rows: Rows, noise: str, robust: bool, graph: bool) -> list[Likelihood]:
    """Those that the search chooses among. Dense layers have no choice, and take the first."""
    targets, positive = rows.targets, rows.targets.min() > 0
    if noise == "relative":
        require("The least target", float(targets.min()), positive, "above 0 for noise='relative'")
        return [(LogStudentT if robust else LogNormal).of(rows)]
    offered: list[Likelihood] = [StudentT.of(rows)] if robust else []
    scaling = Scaling.standard(targets, rows.sample_weight)
    if graph and positive and np.all(scaling.centre < _NEAR_ZERO * scaling.scale):
        scaling = replace(scaling, centre=0 * scaling.centre)  # so a power law needs no bias
    offered.append(Normal(scaling, precision=FIRST_PRECISION))
    if not graph or noise == "absolute":
        return offered if graph else offered[:1]
    if positive and np.ptp(targets) > 0:
        return [*offered, (LogStudentT if robust else LogNormal).of(rows)]
    zeros = np.average(targets[:, 0] == 0, weights=rows.sample_weight)
    amounts = targets.min() == 0 and len(np.unique(targets)) > _LEAST_AMOUNTS
    single = targets.shape[1] == 1 and not robust
    return [Tobit.of(rows)] if amounts and zeros >= _MANY_ZEROS and single else offered


def bounded_likelihood(rows: Rows, activation: str) -> Likelihood:
    """Squared error on outputs that stand for classes, or that a logistic function bounds."""
    low, high = rows.targets.min(axis=0), rows.targets.max(axis=0)
    scaling = Scaling.identity(len(low))
    if low.min() < 0 or high.max() > 1:  # to [0.1, 0.9], because the output never reaches 0 or 1
        span = np.where(high > low, high - low, 1.0) / 0.8
        scaling = replace(scaling, centre=low - 0.1 * span, scale=span)
    return Normal(scaling, activation, FIRST_PRECISION)
