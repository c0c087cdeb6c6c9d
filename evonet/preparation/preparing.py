"""Choosing, by the evidence of pilot fits, the form of the table to search."""

import math
from typing import NamedTuple

import numpy as np

from evonet.network.rows import Rows
from evonet.network.scaling import Scaling, Warp
from evonet.preparation.outliers import find_outliers
from evonet.preparation.pilot import PILOT_ROWS, fit_pilot
from evonet.preparation.warps import proposed_warps, tailedness
from evonet.search import Problem

_LEAST_ROWS = 20
_SKEWED, _EXTREME = 1.0, 4.0
# In log evidence per row. A target warp earns much of its evidence by modelling the noise,
# which does nothing for the prediction.
_TARGET_MARGIN = 0.3


class Preparation(NamedTuple):
    input_scaling: Scaling
    target_scaling: Scaling
    outliers: np.ndarray  # a mask over the problem's rows

    def applied_to(self, problem: Problem) -> Problem:
        rows, outliers = problem.rows, self.outliers[: problem.n_rows]
        if outliers.any():
            rows = rows.take(~outliers)
        return problem.revised(
            rows=rows, input_scaling=self.input_scaling, target_scaling=self.target_scaling
        )


def prepare(problem: Problem, warp: bool, robust: bool, seed: int) -> Preparation:
    """The best of the table as it is, and with its skewed inputs or targets warped."""
    inputs, targets, weights = problem.rows
    linear = problem.classes is None and problem.architecture.output_activation == "identity"
    input_scalings, target_warps = [problem.input_scaling], {}
    if warp and len(weights) >= _LEAST_ROWS:
        input_scalings += [Scaling.standard(inputs, weights, w) for w in _input_warps(problem)]
        if linear:
            skewed = tailedness(targets, problem.target_scaling) > _SKEWED
            target_warps = proposed_warps(targets, skewed, one_sided=True)
    target_scalings = [problem.target_scaling]
    if target_warps:
        target_scalings.append(Scaling.standard(targets, weights, target_warps))
    options = [
        _option(problem.revised(input_scaling=a, target_scaling=b), robust and linear, seed)
        for a in input_scalings
        for b in target_scalings
    ]
    return options[0] if len(options) == 1 else max(options, key=lambda o: _merit(problem, o, seed))


def weighted_for_the_mean(problem: Problem, seed: int) -> Problem:
    """Under a target warp, weigh rows by its stretch: errors are judged in the user's units."""
    if not (warps := problem.target_scaling.warps):
        return problem
    inputs, targets, weights = problem.rows
    expected = fit_pilot(problem, seed).network.predict(inputs)
    expected = np.clip(expected, targets.min(axis=0), targets.max(axis=0))
    stretches = [warp.stretch(expected[:, column]) for column, warp in warps.items()]
    factors = np.sum([stretch / stretch.mean() for stretch in stretches], axis=0)
    revised = weights * (factors + targets.shape[1] - len(warps))
    return problem.revised(rows=Rows(inputs, targets, revised * (weights.sum() / revised.sum())))


def _option(problem: Problem, robust: bool, seed: int) -> Preparation:
    _, targets, weights = problem.rows
    scaling, outliers = problem.target_scaling, np.zeros(len(weights), bool)
    if robust and len(weights) >= _LEAST_ROWS and (outliers := find_outliers(problem, seed)).any():
        scaling = Scaling.standard(targets[~outliers], weights[~outliers], scaling.warps)
    return Preparation(problem.input_scaling, scaling, outliers)


def _merit(problem: Problem, option: Preparation, seed: int) -> float:
    """Log evidence per row of a sample, with each outlier as a uniform draw over the range."""
    sample, outliers = problem.sample(PILOT_ROWS), option.outliers[:PILOT_ROWS]
    value = fit_pilot(option.applied_to(sample), seed).log_evidence
    if outliers.any():
        density = math.log(outliers.mean()) - np.log(np.ptp(problem.rows.targets, axis=0)).sum()
        value += sample.rows.weights[outliers].sum() * density
    return value / sample.rows.weights.sum() - _TARGET_MARGIN * len(option.target_scaling.warps)


def _input_warps(problem: Problem) -> list[dict[int, Warp]]:
    """Warps for the extreme columns alone, and for all the skewed ones."""
    tails = tailedness(problem.rows.inputs, problem.input_scaling)
    warps = proposed_warps(problem.rows.inputs, tails > _SKEWED, one_sided=False)
    extreme = {column: warp for column, warp in warps.items() if tails[column] > _EXTREME}
    return [extreme, warps] if 0 < len(extreme) < len(warps) else [warps] if warps else []
