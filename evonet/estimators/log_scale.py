"""A second search, on the logarithm of a target that spans decades.

Where the noise is a share of the value, as it is for lives and rates, squared error would fit the
noise of the largest rows and neglect the smallest.
"""

import math
from dataclasses import replace

import numpy as np

from evonet.core.network import Network
from evonet.core.scaling import LogTarget, Scaling
from evonet.estimators.results import Fit, Tested
from evonet.evolve.problem import Problem

_LEAST_SPAN = 10  # from the lowest tenth of the targets to the highest
_HEADROOM = 5  # over the largest training target, so that no input can make a wild prediction
_LEAST_GAIN = 0.6  # in nats for each row; a smaller gain has often meant a larger RMSE
_NEARLY_EXACT = 0.9999  # as R²


def on_log_scale(problem: Problem) -> Problem | None:
    """The same problem for the target's logarithm, if that is worth a search."""
    _, target, sample_weight = problem.rows
    if not (problem.warps and problem.classes is None and problem.output_activation == "identity"):
        return None
    low, high = np.quantile(target, [0.1, 0.9])
    if target.min() <= 0 or high < _LEAST_SPAN * low:
        return None
    transform = LogTarget(math.log(_HEADROOM) + math.log(target.max()))
    scaling = replace(Scaling.standard(np.log(target), sample_weight), transforms={0: transform})
    return problem.revised(target_scaling=scaling)


def leaves_room(plain: Fit) -> bool:
    """Whether another search could do clearly better, and the user has not asked to stop."""
    stopped = plain.outcome.stop_reason in ("interrupt", "callback", "target_loss")
    return not stopped and plain.skills[0] < _NEARLY_EXACT


def likelier(plain: Tested, logged: Tested, problem: Problem) -> Tested:
    """By the density of the held-out targets, in the user's units."""
    gain = plain.log_error(problem) - logged.log_error(problem)
    winner = logged if gain > _LEAST_GAIN else plain
    if logged.fit.interrupted:
        winner.fit.outcome.stop_reason = "interrupt"
    return winner


def unbiased(network: Network, problem: Problem) -> Network:
    """A mean of logarithms gives the median. One factor makes that the mean (Duan 1983)."""
    if not network.targets.transforms:
        return network
    X, target, sample_weight = problem.rows
    factor = np.average(target / network.predict(X), axis=0, weights=sample_weight)
    targets = replace(network.targets, centre=network.targets.centre + np.log(factor))
    return replace(network, targets=targets)
