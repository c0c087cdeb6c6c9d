"""Levenberg-Marquardt, with Bayesian regularisation under ``alpha="auto"``."""

from dataclasses import dataclass

import numpy as np

from evonet.core.kernels.algebra import damped_step
from evonet.core.objective import Derivatives
from evonet.core.posterior import ExactPosterior
from evonet.core.refiners.base import Descent, Refiner
from evonet.core.refiners.wide import refine_wide

_MOST_TRIALS = 12
_STEPS_PER_ROUND = 3
_FEW_WEIGHTS = 48  # their curvature costs less than a second pass, so each trial includes it
_MARGIN = 1.0  # a descent is given up if one more round like the last would miss its goal by this
_FIRST_DAMPING = 0.02  # of the error, so that a good start takes bold steps at once


@dataclass(eq=False, repr=False)
class LM(Refiner):
    """Levenberg-Marquardt: Δw = −(β·H + diag(α) + μ·I)⁻¹·g, with the damping μ adapted.

    Where H would cost more than it gains, as with many inputs, L-BFGS preconditioned by a
    factored H takes its place.

    Parameters
    ----------
    max_iter : int
        The most steps of a full refinement.
    short_iter : int
        The steps that a hybrid gives an individual in one generation. A child of a refined graph
        gets about half of them.
    tol : float
        Stop when a step would lower the penalised error by less than this share of it.
    """

    auto_alpha = None

    max_iter: int = 60
    short_iter: int = 20
    tol: float = 2e-4

    def refine(self, descent: Descent) -> None:
        """Rounds of a few steps. Between them, learnt hyperparameters are estimated anew."""
        if descent.wide:
            refine_wide(descent, self.tol)
            return
        objective = descent.objective
        derivatives = objective.derivatives(descent.weights)
        descent.move_to(descent.weights, derivatives.error)
        if derivatives.error == np.inf:
            return
        damping = _FIRST_DAMPING * derivatives.error + 1e-12
        for _ in range(descent.max_steps + 1):
            before = derivatives.error
            derivatives, damping, converged = self._round(descent, derivatives, damping)
            if descent.hyper.learnt:
                posterior = ExactPosterior(objective, descent.weights, descent.hyper, derivatives)
                descent.posterior = posterior
                converged = converged and posterior.is_settled
                hope = posterior.best_hyper.beta * max(before - derivatives.error, 0) + _MARGIN
                converged = converged or posterior.log_evidence + hope < descent.goal
            if converged or not descent.steps_left:
                return
            if descent.hyper.learnt:
                descent.adopt(posterior.best_hyper)
                if not descent.hyper.likelihood.separable:
                    derivatives = descent.objective.derivatives(descent.weights)

    def _round(
        self, descent: Descent, derivatives: Derivatives, damping: float
    ) -> tuple[Derivatives, float, bool]:
        """Returns the derivatives and the damping at its end, and whether it has converged."""
        objective, decay = descent.objective, descent.alphas / descent.hyper.beta
        least_gain = self.tol * (derivatives.error + decay @ descent.weights**2 / 2)
        for _ in range(min(_STEPS_PER_ROUND, descent.steps_left)):
            (error, gradient, curvature), weights = derivatives, descent.weights
            for trial in range(_MOST_TRIALS):
                moved = np.empty(len(weights))
                expected, rise = damped_step(curvature, gradient, weights, decay, damping, moved)
                if not expected > least_gain:
                    return derivatives, damping, True
                there = objective.derivatives(moved, curvature=len(weights) <= _FEW_WEIGHTS)
                if (gain := error - there.error - rise) > 0:
                    break
                damping *= 2 ** (trial + 2)
            else:
                return derivatives, damping, True
            # Nielsen's rule: trust the quadratic model as far as it foresaw the gain.
            damping *= max(0.2, 1 - (2 * min(gain / expected, 1) - 1) ** 3)
            derivatives = there if there.curvature.size else objective.derivatives(moved)
            descent.step_to(moved, derivatives.error)
            if not descent.steps_left:
                break
        return derivatives, damping, False
