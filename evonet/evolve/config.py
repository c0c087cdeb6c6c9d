"""What goes into a search, and what comes out."""

import math
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
from deap import tools

from evonet.core.posterior import Posterior
from evonet.core.prior import Hyperparameters
from evonet.core.refiners import Refiner
from evonet.core.structure import Structure
from evonet.evolve.algorithm import Algorithm
from evonet.evolve.budget import Budget
from evonet.evolve.hybrid import Hybrid
from evonet.evolve.problem import Problem
from evonet.evolve.stopping import Record


class Config(NamedTuple):
    """An estimator's method, checked, and with every "auto" decided that needs no table."""

    algorithm: Algorithm
    refiner: Refiner | None
    hybrid: type[Hybrid]
    topology: str
    alpha: float | None  # of the refiner; None is Bayesian
    stated_budget: dict[str, Any]  # the fields of a Budget that the user has set
    target_loss: float | None
    max_time: float | None
    callback: Callable[[Record], Any] | None
    verbose: int
    calibration: int | str | None
    n_members: int
    blend: str | None  # None where the members are only averaged
    n_jobs: int | None
    deadline: float = math.inf  # on the clock of time.monotonic
    effort: float = 1.0  # the share of the automatic budget

    @property
    def finishes(self) -> bool:
        """Whether the search's winner is then refined to the end."""
        return self.refiner is not None and self.hybrid.finishes

    @property
    def seconds_left(self) -> float:
        return self.deadline - time.monotonic()

    def within(self, seconds: float) -> Config:
        return self._replace(deadline=time.monotonic() + seconds)

    def with_share_of_time(self, share: float) -> Config:
        return self.within(self.seconds_left * share)

    def budget(self, problem: Problem) -> Budget:
        budget = self.hybrid.budget_for(problem).scaled(self.effort)
        if not self.hybrid.refines_all and (size := self.algorithm.population_size(problem)):
            budget = budget._replace(population_size=size)
        return budget._replace(**self.stated_budget)


class Solution(NamedTuple):
    """A network on a problem's scaled inputs and targets."""

    structure: Structure
    weights: np.ndarray
    hyper: Hyperparameters | None = None


@dataclass
class Log:
    """The record of a search. A warm start adds to it, and a model file holds it."""

    loss: float = math.inf
    stop_reason: str = ""
    history: tools.Logbook = field(default_factory=tools.Logbook)
    loss_curve: list[float] = field(default_factory=list)
    n_evaluations: int = 0
    n_steps: int = 0
    least_losses: dict[int, float] = field(default_factory=dict)  # by the number of hidden units
    attributes: dict[str, np.ndarray] = field(default_factory=dict)  # the algorithm's own results

    @property
    def ended_by_user(self) -> bool:
        """Such a search has the last word, and no projection follows it."""
        return self.stop_reason in ("interrupt", "callback", "target_loss")

    def end_at(self, loss: float) -> None:
        """With the loss of the result, which need not be the last that was refined."""
        self.loss = loss
        self.loss_curve += [loss] * (self.loss_curve[-1:] != [loss])


class State(NamedTuple):
    """What a warm start goes on from."""

    population: list[Solution]  # the winner first
    memory: dict[str, Any] = {}  # the algorithm's and the hybrid's
    setting: str = ""  # under which that memory was made


class Outcome(NamedTuple):
    best: Solution
    hyper: Hyperparameters  # the best's, also where they were fixed
    description_length: float  # of the best, in nats: how much choice the search has had
    archive: list[tuple[Posterior, float]]  # each graph in it, with its description length
    state: State
    log: Log
    # For a best that was not fitted to the rows themselves: their left-out sums, and the optimism.
    left_out: tuple[np.ndarray, float] | None = None
