"""What a trained network would have scored on rows that it had not seen."""

from typing import NamedTuple

import numpy as np

from evonet.calibration.folds import Fold
from evonet.core.leave_one_out import leave_one_out
from evonet.core.objective import Objective
from evonet.core.posterior import ExactPosterior
from evonet.core.prior import Prior
from evonet.core.refiners import LM, Descent
from evonet.core.rows import Rows

MOST_ROWS = 4096  # to assess
_MOST_REACH = 2**24  # outputs × units × rows
_MOST_WEIGHTS = 1000
_MOST_TRAINING_ROWS = 32_768
_FOLDS = 4
_FOLD_STEPS = 36
# The share of the structure's cost that the search wins back by chance, as measured on new rows.
_OPTIMISM, _CLASS_OPTIMISM, _MOST_OPTIMISM = 1.0, 0.2, 1.0


class HeldOut(NamedTuple):
    rows: np.ndarray  # their places in the table
    scores: np.ndarray  # the outputs' sums for each row, of a network fitted without it
    optimism: float  # in nats for each row: how much better these scores are than those of new rows
    n_independent: int  # the rows, or their groups
    folds: list[Fold]  # that they were held out in; none if each was left out alone


def approximately_held_out(
    objective: Objective, weights: np.ndarray, prior: Prior | None, description_length: float
) -> HeldOut:
    """For the first rows. They have helped to choose the structure, the dearer the more so."""
    affordable = len(weights) <= _MOST_WEIGHTS or objective.data.n_rows < _FOLDS
    scores = _left_out(objective, weights, prior) if affordable else _cross_validated(objective)
    share = _OPTIMISM if objective.data.squared else _CLASS_OPTIMISM
    optimism = min(share * description_length / objective.data.total_weight, _MOST_OPTIMISM)
    return HeldOut(np.arange(len(scores)), scores, optimism, len(scores), [])


def skill(table: Rows, held: Rows, outputs: np.ndarray, classifies: bool) -> np.ndarray:
    """The share of a constant's loss that the outputs remove, on the held-out rows of a table.

    This is the R² of each target. Classes have a column each, and one skill by their log-loss.
    """
    _, actual, sample_weight = held
    guesses = outputs, np.average(table.targets, axis=0, weights=table.sample_weight)
    if classifies:
        chances = (np.sum(actual * guess, axis=1, keepdims=True) for guess in guesses)
        ours, constant = (-sample_weight @ np.log(own + 1e-12) for own in chances)
    else:
        unit = np.ptp(np.vstack([actual, *guesses]), axis=0) + 1e-300  # so no square overflows
        ours, constant = (sample_weight @ np.square((actual - guess) / unit) for guess in guesses)
    # A constant target is predicted perfectly.
    return np.where(
        np.ptp(table.targets, axis=0)[: len(ours)] > 0, 1 - ours / np.maximum(constant, 1e-20), 1.0
    )


def _left_out(objective: Objective, weights: np.ndarray, prior: Prior | None) -> np.ndarray:
    """By one Newton step."""
    structure = objective.structure
    sample = objective.sample(
        min(MOST_ROWS, _MOST_REACH // (structure.n_outputs * len(structure.units)))
    )
    derivatives = sample.derivatives(weights)
    if prior is None:  # take the one under which these weights would have been the best
        prior = Prior.first(sample.data)
        for _ in range(3):
            prior = ExactPosterior(sample, weights, prior, derivatives).best_prior
    # The sample stands for the whole table, whose curvature is so many times larger.
    factor = objective.data.total_weight / sample.data.total_weight
    derivatives = derivatives._replace(curvature=factor * derivatives.curvature)
    return leave_one_out(ExactPosterior(sample, weights, prior, derivatives))


def _cross_validated(objective: Objective) -> np.ndarray:
    """Networks of the same structure, trained afresh: the fitted weights would remember."""
    data, structure, rng = objective.data, objective.structure, np.random.default_rng(0)
    n_assessed = min(data.n_rows, MOST_ROWS // 2)
    fold_size = min(-(-data.n_rows // _FOLDS), n_assessed)
    table, scores = data.rows.head(_MOST_TRAINING_ROWS), []
    for start in range(0, n_assessed, fold_size):
        fold = slice(start, min(start + fold_size, n_assessed))
        rest = data.on(table.take(np.delete(np.arange(len(table.sample_weight)), fold)))
        fresh = structure.initial_deviations * rng.standard_normal(structure.n_weights)
        descent = Descent(
            Objective(rest, structure), fresh, Prior.first(rest), _FOLD_STEPS, wide=True
        )
        LM().refine(descent)
        trace = Objective(data.on(table.take(fold)), structure).trace(descent.weights)
        scores.append(trace.values[structure.first_output :, : fold.stop - start].T)
    return np.vstack(scores)
