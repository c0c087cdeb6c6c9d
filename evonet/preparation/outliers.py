"""Finding rows whose targets are gross errors."""

import numpy as np

from evonet.network.scaling import Scaling
from evonet.network.sensitivity import with_ones
from evonet.preparation.pilot import PILOT_ROWS, fit_pilot
from evonet.search import Problem
from evonet.uncertainty.held_out import held_out

_NOISE_DEVIATIONS = 6  # a gross error is this many times the usual residual,
_TARGET_DEVIATIONS = 2  # and this many times the spread of the target itself
_MOST_ROWS = 20_000  # to take a median of
_MOST_SHARE = 0.15  # more than this are a part of the data, not errors in it


def find_outliers(problem: Problem, seed: int) -> np.ndarray:
    """Which rows a robust fit misses grossly, unless a fit that heeds them can predict them."""
    none = np.zeros(problem.n_rows, bool)
    targets = problem.target_scaling.apply(problem.rows.targets)
    targets -= (middle := np.median(targets[:_MOST_ROWS], axis=0))
    spread = _deviation(targets)
    if not spread.all():
        return none
    misses, pilot = _misses_of_a_robust_line(problem, targets), None
    for _ in range(3):
        if not _gross(misses, targets, spread, strictness=0.7).any():
            return none
        trust = _trust(misses, spread)
        reweighted = _reweigh(problem, problem.rows.weights * trust)
        if pilot:
            reweighted = reweighted.revised(target_scaling=pilot.problem.target_scaling)
        pilot = fit_pilot(reweighted, seed, pilot, steps=12)
        predicted = problem.target_scaling.apply(pilot.network.predict(problem.rows.inputs))
        misses = targets - (predicted - middle)
    suspects = _gross(misses, targets, np.maximum(spread, targets[trust > 0.5].std(axis=0)))
    if not 0 < suspects.mean() <= _MOST_SHARE:
        return none

    # Rare but real extremes are predicted by their neighbours; errors are not.
    others = np.flatnonzero(~suspects)[: PILOT_ROWS // 2]
    chosen = np.flatnonzero(suspects)[: PILOT_ROWS // 8]
    rows = problem.rows.take(np.concatenate([chosen, others]))
    heeding = fit_pilot(problem.revised(rows=rows), seed)
    held = held_out(heeding.problem.objective, heeding.network.genome, heeding.prior)
    remaining = np.abs(held.rows.targets - held.scores)[: len(chosen)].max(axis=1)
    explained = remaining < 0.5 * np.abs(misses[chosen]).max(axis=1)
    return none if explained.mean() >= 0.4 else suspects


def _reweigh(problem: Problem, weights: np.ndarray) -> Problem:
    """The problem under other row weights, with its targets standardised anew."""
    scaling = Scaling.standard(problem.rows.targets, weights, problem.target_scaling.warps)
    return problem.revised(rows=problem.rows._replace(weights=weights), target_scaling=scaling)


def _misses_of_a_robust_line(problem: Problem, targets: np.ndarray) -> np.ndarray:
    """A first look, so cheap that most tables need no pilot."""
    inputs, scaling = problem.rows.inputs, problem.input_scaling
    if inputs.shape[1] > min(len(targets), PILOT_ROWS) / 4:
        return targets  # a line would follow the outliers
    design = with_ones(scaling.apply(inputs[:PILOT_ROWS]))
    weighted = design.T * _trust(targets[:PILOT_ROWS], _deviation(targets))
    gram = weighted @ design + 1e-3 * np.eye(len(weighted))
    line = np.linalg.solve(gram, weighted @ targets[:PILOT_ROWS])
    return targets - scaling.apply(inputs) @ line[:-1] - line[-1]


def _trust(misses: np.ndarray, spread: np.ndarray) -> np.ndarray:
    """Weights that fall fast enough for a miss of any size to count for nothing."""
    scale = np.maximum(4 * _deviation(misses), spread)
    return 1 / (1 + np.square(misses / scale).max(axis=1)) ** 2


def _gross(
    misses: np.ndarray, targets: np.ndarray, spread: np.ndarray, strictness: float = 1.0
) -> np.ndarray:
    """``targets`` are centred. A row that is expected to be extreme is allowed a larger miss."""
    usual = np.hypot(spread, 1.5 * (targets - misses))
    limit = np.maximum(_NOISE_DEVIATIONS * _deviation(misses), _TARGET_DEVIATIONS * usual)
    return (np.abs(misses) > strictness * limit).any(axis=1)


def _deviation(misses: np.ndarray) -> np.ndarray:
    """The standard deviation that normal misses with this median size would have."""
    return 1.4826 * np.median(np.abs(misses[:_MOST_ROWS]), axis=0)
