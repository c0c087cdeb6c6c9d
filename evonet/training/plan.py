"""What goes into a training, and what comes out."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
from deap import tools

from evonet.network.prior import Prior
from evonet.refinement import Refiner
from evonet.search import Algorithm
from evonet.training.hybrids import Hybrid
from evonet.training.stopping import Record


class Plan(NamedTuple):
    """An estimator's parameters, checked, and with every "auto" decided."""

    algorithm: Algorithm
    refiner: Refiner | None
    hybrid: type[Hybrid]
    alpha: float | None  # None is Bayesian
    may_grow: bool  # whether the last refinement may add units
    population_size: int
    n_generations: int
    n_iter_no_change: int | None
    target_loss: float | None
    deadline: float
    callback: Callable[[Record], Any] | None
    verbose: int


@dataclass
class Outcome:
    """What a training found, and all that a warm start resumes from."""

    weights: np.ndarray
    prior: Prior | None = None
    loss: float = math.inf
    stop_reason: str = ""
    history: tools.Logbook = field(default_factory=tools.Logbook)
    loss_curve: list[float] = field(default_factory=list)
    n_evaluations: int = 0
    n_steps: int = 0
    least_losses: dict[int, float] = field(default_factory=dict)  # by hidden size
    population: list[tuple[np.ndarray, Prior | None]] = field(default_factory=list)
    memory: dict[str, Any] = field(default_factory=dict)  # the algorithm's and the hybrid's
    seed: int = 0  # of the pilot fits, so that a warm start prepares the table alike
    setting: str = ""  # under which that memory was made
