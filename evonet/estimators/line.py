"""The best straight line, as a network.

A line is the limit of ever smaller input weights and ever larger output weights. Every penalty
resists that limit, so the search comes near a line but never reaches one.
"""

from dataclasses import replace

import numpy as np
from sklearn import config_context
from sklearn.linear_model import Ridge, RidgeCV

from evonet.estimators.fit import Fit
from evonet.network.architecture import Layers
from evonet.network.functions import ACTIVATIONS
from evonet.network.network import Network
from evonet.network.scaling import Scaling
from evonet.search import Problem
from evonet.training.plan import Outcome, Plan
from evonet.uncertainty.held_out import HeldOut
from evonet.uncertainty.spread import Spread

_PENALTIES = np.logspace(-6, 4, 11)
_MOST_ROWS = 4096
_CHOICES = 8  # the search chose its network on these same rows; it is charged this many of them
_SHRINK = 1e-3  # keeps a unit within its straight middle


def may_be_a_line(problem: Problem, plan: Plan, outcome: Outcome) -> bool:
    """Only the Bayesian memetic search, run to its end, gives way: other methods stay faithful."""
    architecture, (low, high) = problem.architecture, problem.sizes
    bayesian_search = plan.alpha is None and plan.hybrid.refines_all and plan.hybrid.finishes
    fits = architecture.output_activation == "identity" and low <= architecture.n_outputs <= high
    ran_out = outcome.stop_reason != "interrupt" and plan.target_loss is None
    return bayesian_search and fits and ran_out and problem.n_rows > 2


def or_a_line(fit: Fit, held: HeldOut, problem: Problem) -> Fit:
    """The line instead, if it predicts the held-out rows as well as the network does."""
    if fit.network.inputs.warps or fit.network.targets.warps:
        inputs, targets = (
            Scaling.standard(part, problem.rows.weights) for part in problem.rows[:2]
        )
        problem = problem.revised(input_scaling=inputs, target_scaling=targets)
    rows = problem.rows.head(len(held.scores))

    def error(scaling: Scaling, scores: np.ndarray) -> float:
        misses = (scaling.undo(scores) - rows.targets) / problem.target_scaling.scale
        return rows.weights @ np.square(misses).sum(axis=1)

    straight, penalty = _leave_one_out(problem, len(held.scores))
    handicap = 1 + _CHOICES / rows.weights.sum()
    network_error = handicap * error(fit.network.targets, held.scores)
    if not error(problem.target_scaling, straight.scores) <= network_error:
        return fit
    line, objective, outcome = _as_network(problem, penalty), problem.objective, fit.outcome
    loss = objective.error_and_gradient(line.genome)[0] * objective.loss_per_error
    outcome.weights, outcome.prior, outcome.loss = line.genome, None, loss
    outcome.loss_curve.append(loss)
    outcome.least_losses[line.size] = min(loss, outcome.least_losses.get(line.size, loss))
    if line.inputs is not fit.network.inputs:  # a warm start could not read these genomes
        outcome.population, outcome.memory = [], {}
    return replace(fit, network=line, spread=Spread.calibrated(line, objective, straight))


def _leave_one_out(problem: Problem, n_rows: int) -> tuple[HeldOut, float]:
    """Ridge regression's misses on the first rows, each left out in turn; and its penalty."""
    rows = problem.sample(_MOST_ROWS).objective.rows
    with config_context(assume_finite=True, skip_parameter_validation=True):
        ridge = RidgeCV(_PENALTIES, store_cv_results=True).fit(*rows)
    squares = ridge.cv_results_[:n_rows, ..., np.abs(_PENALTIES - ridge.alpha_).argmin()]
    rows = rows.head(n_rows)
    # RidgeCV has multiplied each row's square by its weight.
    misses = np.sqrt(squares.reshape(rows.targets.shape) / rows.weights[:, None])
    return HeldOut(rows, rows.targets - misses), float(ridge.alpha_)


def _as_network(problem: Problem, penalty: float) -> Network:
    """One hidden unit for each target."""
    architecture, m = problem.architecture, problem.architecture.n_outputs
    ridge = Ridge(penalty).fit(*problem.objective.rows)
    value, slope, _ = ACTIVATIONS[architecture.activation]
    middle = np.full(m, 0.0 if slope(value(np.zeros(1))) else 1.0)  # relu bends at zero
    gains = 1 / (_SHRINK * slope(value(middle)))
    weights = _SHRINK * ridge.coef_.reshape(m, -1).T
    biases = ridge.intercept_ - gains * value(middle)
    return problem.network(architecture.join(Layers(weights, middle, np.diag(gains), biases)))
