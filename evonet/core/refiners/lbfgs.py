"""The limited-memory BFGS method, from SciPy."""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import OptimizeResult, minimize

from evonet.core.refiners.base import Descent, Refiner


@dataclass(eq=False, repr=False)
class LBFGS(Refiner):
    """L-BFGS. Under ``alpha="auto"`` it uses a weak fixed penalty, 0.01.

    Parameters
    ----------
    max_iter : int
        The most iterations of a full refinement.
    short_iter : int
        The iterations that a hybrid gives an individual in one generation.
    tol : float
        Stop when no component of the mean gradient is larger.
    """

    auto_alpha = 0.01

    max_iter: int = 500
    short_iter: int = 20
    tol: float = 1e-6

    def refine(self, descent: Descent) -> None:
        objective, start = descent.objective, descent.weights
        alphas, rows = descent.alphas / descent.hyper.beta, objective.data.total_weight
        error = objective.error_and_gradient(start)[0]

        def cost(weights: np.ndarray) -> tuple[float, np.ndarray]:
            nonlocal error
            error, gradient = objective.error_and_gradient(weights)
            pull = alphas * weights
            return (error + pull @ weights / 2) / rows, (gradient + pull) / rows

        def after_iteration(intermediate_result: OptimizeResult) -> None:
            # A line search ends on the point that it evaluated last.
            descent.step_to(intermediate_result.x.copy(), error)
            if not descent.steps_left:
                raise StopIteration

        descent.move_to(start, error)
        if descent.steps_left and error < np.inf:
            options = {"maxiter": descent.max_steps, "maxfun": np.inf, "gtol": self.tol, "ftol": 0}
            minimize(
                cost, start, jac=True, method="L-BFGS-B", callback=after_iteration, options=options
            )
