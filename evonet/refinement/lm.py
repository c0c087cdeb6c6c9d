"""Levenberg-Marquardt, with Bayesian regularisation under ``alpha="auto"``."""

import numpy as np

from evonet.refinement.base import Descent, Refiner
from evonet.refinement.curvature import ExactCurvature
from evonet.refinement.evidence import Evidence
from evonet.refinement.wide import refine_wide

_MOST_TRIALS = 12
_PATIENCE = 3
_STEPS_PER_PRIOR = 4
_FIRST_DAMPING = 0.0005  # of the error, so that a good start takes bold steps at once


class LM(Refiner):
    """Levenberg-Marquardt: Δw = −(β·H + diag(α) + μ·I)⁻¹·g, with the damping μ adapted.

    Where H would cost more than it gains, as with many inputs, L-BFGS preconditioned by a
    factored H takes its place.

    Parameters
    ----------
    max_iter : int
        The most steps of a full refinement.
    short_iter : int
        The steps that a hybrid gives an individual in one generation.
    tol : float
        Stop when three steps running each lower the penalised error by less than this share of it.
    """

    auto_alpha = None

    def __init__(self, max_iter: int = 60, short_iter: int = 20, tol: float = 5e-4) -> None:
        self.max_iter = max_iter
        self.short_iter = short_iter
        self.tol = tol

    def refine(self, descent: Descent) -> None:
        if descent.wide:
            refine_wide(descent, self.tol)
            return
        objective = descent.objective
        error, gradient = objective.error_and_gradient(descent.weights)
        descent.move_to(descent.weights, error)
        if error == np.inf:
            return
        damping, slow_steps = _FIRST_DAMPING * error + 1e-12, 0
        curvature = ExactCurvature(objective, descent.weights)

        def evidence() -> Evidence:
            return Evidence(descent, error, curvature.posterior(descent.prior.beta, descent.alphas))

        while descent.steps_left and slow_steps < _PATIENCE:
            weights, steps = descent.weights, len(descent.curve)
            # Not at once: a young network has determined little, and would be shrunk to nothing.
            if descent.prior.learnt and steps and steps % _STEPS_PER_PRIOR == 0:
                descent.prior = evidence().best_prior()
            alphas = descent.alphas / descent.prior.beta
            cost, slope = error + alphas @ weights**2 / 2, gradient + alphas * weights
            for trial in range(_MOST_TRIALS):
                step = curvature.solve(alphas + damping, -slope)
                moved = weights + step
                new_error, new_gradient = objective.error_and_gradient(moved)
                gain = cost - new_error - alphas @ moved**2 / 2
                if gain > 0:
                    break
                damping *= 2 ** (trial + 1)
            else:
                break
            # Nielsen's rule: trust the quadratic model as far as it foresaw the gain.
            agreement = min(2 * gain / (step @ (damping * step - slope)), 1)
            damping *= max(0.2, 1 - (2 * agreement - 1) ** 3)
            slow_steps = slow_steps + 1 if gain < self.tol * cost else 0
            error, gradient = new_error, new_gradient
            descent.step_to(moved, error)
            curvature = ExactCurvature(objective, moved)

        if descent.prior.learnt:
            if descent.curve:
                descent.prior = evidence().best_prior()
            descent.log_evidence = evidence().log_value()
