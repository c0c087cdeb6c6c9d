"""What Levenberg-Marquardt becomes on wide networks: L-BFGS, preconditioned by K-FAC."""

import numpy as np
from scipy.optimize import minimize

from evonet.core.kronecker import FactoredPosterior
from evonet.core.refiners.base import Descent

_ITERATIONS_PER_ROUND = 12
_STEPS_PER_ROUND = 6  # a round gains about as much as this many Levenberg-Marquardt steps


def refine_wide(descent: Descent, tol: float) -> None:
    """Rounds of L-BFGS. Between them the curvature, and a learnt prior, are estimated anew."""
    objective = descent.objective
    error = objective.error_and_gradient(descent.weights)[0]
    descent.move_to(descent.weights, error)
    if error == np.inf:
        return
    posterior = FactoredPosterior(objective, descent.weights, descent.hyper, error)
    gain = np.inf
    while (steps := min(descent.steps_left, _STEPS_PER_ROUND)) and gain > tol * _STEPS_PER_ROUND:
        if descent.hyper.learnt and descent.curve:
            descent.adopt(posterior.best_hyper)
        weights, gain = _round(descent, posterior)
        error = descent.objective.error_and_gradient(weights)[0]
        for _ in range(steps):
            descent.step_to(weights, error)
        posterior = FactoredPosterior(objective, weights, descent.hyper, error)
    if descent.hyper.learnt:
        descent.posterior = posterior


def _round(descent: Descent, posterior: FactoredPosterior) -> tuple[np.ndarray, float]:
    """The new weights, and the share by which the penalised error fell."""
    start, beta, alphas, costs = descent.weights, descent.hyper.beta, descent.alphas, []

    def cost(whitened: np.ndarray) -> tuple[float, np.ndarray]:
        weights = start + posterior.to_weights(whitened)
        error, gradient = descent.objective.error_and_gradient(weights)
        pull = alphas * weights
        costs.append(beta * error + pull @ weights / 2)
        return costs[-1], posterior.to_whitened(beta * gradient + pull)

    options = {"maxiter": _ITERATIONS_PER_ROUND}
    result = minimize(cost, np.zeros(len(start)), jac=True, method="L-BFGS-B", options=options)
    return start + posterior.to_weights(result.x), 1 - result.fun / costs[0] if costs[0] else 0.0
