"""What a trained network would have scored on rows that it had not seen."""

from typing import NamedTuple

import numpy as np

from evonet.bayes.leave_one_out import leave_one_out
from evonet.bayes.posterior import ExactPosterior
from evonet.bayes.prior import Prior
from evonet.network.objective import Objective
from evonet.network.rows import Rows
from evonet.refinement import LM, Descent

_MOST_ROWS = 4096  # to assess
_MOST_REACH = 2**24  # outputs × units × rows
_MOST_WEIGHTS = 1000
_MOST_TRAINING_ROWS = 32_768
_FOLDS = 4
_FOLD_STEPS = 36


class HeldOut(NamedTuple):
    rows: Rows  # the first of the table
    scores: np.ndarray  # the outputs' sums for each row, of a network fitted without it


def held_out(objective: Objective, weights: np.ndarray, prior: Prior | None) -> HeldOut:
    """By one Newton step where the whole curvature is affordable, and else by cross-validation."""
    if len(weights) > _MOST_WEIGHTS and objective.data.n_rows >= _FOLDS:
        return _cross_validated(objective)
    structure = objective.structure
    sample = objective.sample(
        min(_MOST_ROWS, _MOST_REACH // (structure.n_outputs * len(structure.units)))
    )
    derivatives = sample.derivatives(weights)
    if prior is None:  # take the one under which these weights would have been the best
        prior = Prior.first(sample.data)
        for _ in range(3):
            prior = ExactPosterior(sample, weights, prior, derivatives).best_prior
    # The sample stands for the whole table, whose curvature is so many times larger.
    factor = objective.data.total_weight / sample.data.total_weight
    derivatives = derivatives._replace(curvature=factor * derivatives.curvature)
    scores = leave_one_out(ExactPosterior(sample, weights, prior, derivatives))
    return HeldOut(sample.data.rows, scores)


def _cross_validated(objective: Objective) -> HeldOut:
    """Networks of the same structure, trained afresh: the fitted weights would remember."""
    data, structure, rng = objective.data, objective.structure, np.random.default_rng(0)
    n_assessed = min(data.n_rows, _MOST_ROWS // 2)
    fold_size = min(-(-data.n_rows // _FOLDS), n_assessed)
    table, scores = data.rows.head(_MOST_TRAINING_ROWS), []
    for start in range(0, n_assessed, fold_size):
        fold = slice(start, min(start + fold_size, n_assessed))
        rest = data.on(table.take(np.delete(np.arange(len(table.weights)), fold)))
        fresh = structure.spreads * rng.standard_normal(structure.n_weights)
        descent = Descent(
            Objective(rest, structure), fresh, Prior.first(rest), _FOLD_STEPS, wide=True
        )
        LM().refine(descent)
        trace = Objective(data.on(table.take(fold)), structure).trace(descent.weights)
        scores.append(trace.values[structure.first_output :, : fold.stop - start].T)
    return HeldOut(table.head(n_assessed), np.vstack(scores))
