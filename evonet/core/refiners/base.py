"""What every refiner is given, and what it must do."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np
from sklearn.base import BaseEstimator

from evonet.checks import check_number
from evonet.core.objective import Objective
from evonet.core.posterior import Posterior
from evonet.core.prior import Hyperparameters


@dataclass(eq=False)
class Descent:
    """One network's refinement. A refiner keeps it current, so an interrupt loses nothing."""

    objective: Objective
    weights: np.ndarray
    hyper: Hyperparameters
    max_steps: int
    target_loss: float = 0.0
    out_of_time: Callable[[], bool] = lambda: False
    wide: bool = False  # whether the whole Gauss-Newton matrix is too dear
    goal: float = -math.inf  # the log evidence below which the result would be thrown away
    loss: float = math.inf  # of `weights`
    curve: list[float] = field(default_factory=list)  # the loss after each step
    posterior: Posterior | None = None  # at `weights`, from a refiner that has it anyway

    def __post_init__(self) -> None:
        self.adopt(self.hyper)

    @property
    def alphas(self) -> np.ndarray:
        """Each weight's α."""
        return self.hyper.penalty(self.objective, self.weights).alphas

    def adopt(self, hyper: Hyperparameters) -> None:
        objective = self.objective
        self.hyper = hyper
        self.objective = Objective(objective.data, objective.structure, hyper.likelihood)

    @property
    def steps_left(self) -> int:
        if self.loss <= self.target_loss or self.out_of_time():
            return 0
        return self.max_steps - len(self.curve)

    def move_to(self, weights: np.ndarray, error: float) -> None:
        self.weights, self.loss = weights, error * self.objective.data.loss_per_error

    def step_to(self, weights: np.ndarray, error: float) -> None:
        self.move_to(weights, error)
        self.curve.append(self.loss)


class Refiner(BaseEstimator, ABC):
    """A gradient method. Subclass it and write ``refine``."""

    max_iter: int
    short_iter: int
    tol: float
    auto_alpha: float | None = 0.0  # what alpha="auto" means; None is Bayesian

    def check(self) -> None:
        """Raise ``ValueError`` for a parameter that is not allowed."""
        check_number("max_iter", self.max_iter, 1, whole=True)
        check_number("short_iter", self.short_iter, 1, whole=True)
        check_number("tol", self.tol, 0)

    @abstractmethod
    def refine(self, descent: Descent) -> None:
        """Move ``descent`` to its start, then step until it converges or has no steps left."""
