"""What a trained network would have scored on rows that it had not seen."""

from typing import NamedTuple

import numpy as np

from evonet.network.objective import Objective
from evonet.network.prior import Prior
from evonet.network.rows import Rows
from evonet.network.sensitivity import jacobian, score_derivatives
from evonet.refinement import LM, Descent
from evonet.refinement.curvature import ExactCurvature
from evonet.refinement.evidence import Evidence, first_prior

_MOST_TARGETS = 2048  # rows × outputs to assess
_MOST_JACOBIAN = 2**22
_MOST_CURVATURE_ROWS = 8192
_MOST_LEVERAGE = 0.999
_MOST_WEIGHTS = 800
_FOLDS = 4
_FOLD_STEPS = 36


class HeldOut(NamedTuple):
    rows: Rows
    scores: np.ndarray  # for each row, of a network fitted without it


def held_out(objective: Objective, genome: np.ndarray, prior: Prior | None) -> HeldOut:
    """By one Newton step where the whole curvature is affordable, and else by cross-validation."""
    if len(genome) > _MOST_WEIGHTS and objective.n_rows >= _FOLDS:
        return _cross_validated(objective, genome, prior)
    return _leave_one_out(objective, genome, prior)


def _leave_one_out(objective: Objective, genome: np.ndarray, prior: Prior | None) -> HeldOut:
    """z + (I − K·G)⁻¹·K·g, with K = β·J·A⁻¹·Jᵀ and g, G the row's derivatives in its scores z."""
    architecture, sample = objective.architecture, objective.sample(_MOST_CURVATURE_ROWS)
    descent = Descent(sample, genome, prior or first_prior(objective), 0)
    curvature = ExactCurvature(sample, genome)
    if prior is None:  # the penalty under which these weights would have been the best
        error = sample.error_and_gradient(genome)[0]
        for _ in range(3):
            posterior = curvature.posterior(descent.prior.beta, descent.alphas)
            descent.prior = Evidence(descent, error, posterior).best_prior()
    beta = descent.prior.beta
    root = curvature.inverse_root(
        beta * objective.total_weight / sample.total_weight, descent.alphas
    )

    m = architecture.n_outputs
    rows = objective.rows.head(
        max(_MOST_TARGETS // m, min(256, _MOST_JACOBIAN // (m * len(genome))))
    )
    scores = architecture.scores(genome, architecture.hidden(genome, rows.inputs))
    gradients, curvatures = score_derivatives(objective, scores, rows.targets)
    whitened = jacobian(architecture, genome, rows.inputs).reshape(-1, len(genome)) @ root.T
    whitened = whitened.reshape(len(scores), m, -1)
    one_copy = beta * np.minimum(rows.weights, 1)[:, None, None]
    influence = one_copy * (whitened @ whitened.transpose(0, 2, 1))
    leverage = influence @ curvatures
    # It is below 1 in theory; rounding, or a row outside the curvature's sample, can break that.
    largest = (
        leverage[:, 0] if m == 1 else np.linalg.norm(leverage, axis=(1, 2))[:, None] / np.sqrt(m)
    )
    leverage *= _MOST_LEVERAGE / np.maximum(largest, 1)[:, :, None]
    shifts = np.linalg.solve(np.eye(m) - leverage, influence @ gradients[:, :, None])
    return HeldOut(rows, scores + shifts[:, :, 0])


def _cross_validated(objective: Objective, genome: np.ndarray, prior: Prior | None) -> HeldOut:
    """Networks of the same size, trained afresh: one that began at ``genome`` would remember."""
    architecture, rng = objective.architecture, np.random.default_rng(0)
    n_assessed = min(objective.n_rows, _MOST_TARGETS)
    fold_size = min(-(-objective.n_rows // _FOLDS), n_assessed)
    table, scores = objective.rows.head(4 * _MOST_CURVATURE_ROWS), []
    for start in range(0, n_assessed, fold_size):
        fold = slice(start, min(start + fold_size, n_assessed))
        rest = table.take(np.delete(np.arange(len(table.weights)), fold))
        training = Objective(architecture, objective.loss, rest)
        fresh = architecture.random_genome(architecture.size(genome), rng)
        # The learnt relevance of each input has seen the fold, so it is learnt again.
        descent = Descent(training, fresh, first_prior(training), _FOLD_STEPS, wide=True)
        LM().refine(descent)
        hidden = architecture.hidden(descent.weights, table.inputs[fold])
        scores.append(architecture.scores(descent.weights, hidden))
    return HeldOut(table.head(n_assessed), np.vstack(scores))
