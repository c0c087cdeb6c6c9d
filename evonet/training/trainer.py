"""Evaluating and refining individuals, and counting the work."""

import math

import numpy as np
from deap import base

from evonet.network.objective import Objective
from evonet.network.prior import Prior
from evonet.network.threads import spread
from evonet.refinement import Descent, Refiner
from evonet.refinement.evidence import first_prior
from evonet.refinement.wide import is_wide
from evonet.search.individual import Individual, loss_of
from evonet.search.space import Space
from evonet.training.stopping import Stopping


class Trainer:
    """The toolbox and the refiner, as the hybrids use them."""

    def __init__(
        self, toolbox: base.Toolbox, refiner: Refiner | None, bayesian: bool, stopping: Stopping
    ) -> None:
        self.toolbox, self._refiner = toolbox, refiner
        self.bayesian, self.stopping = bayesian, stopping
        self.space: Space = toolbox.space
        self.n_evaluations = self.n_steps = 0
        self.least_losses: dict[int, float] = {}  # by the number of genes

    @property
    def refiner(self) -> Refiner:
        assert self._refiner is not None, "only a plan with a refiner has a hybrid that uses one"
        return self._refiner

    def evaluate(self, individuals: list[Individual]) -> None:
        """Give a fitness to those that have none."""
        new = unevaluated(individuals)
        scores = self.toolbox.map(self.toolbox.evaluate, new)
        for individual, score in zip(new, scores, strict=True):
            individual.fitness.values = score
        self._count(new)

    def refine(self, individuals: list[Individual], steps: int, by_evidence: bool = False) -> None:
        """Improve each individual in place, and evaluate it."""
        objective, coding = self.space.problem.objective, self.space.coding
        starts = [(self.space.decode(individual), individual.prior) for individual in individuals]
        descents = self.descend([self.descent(objective, *start, steps) for start in starts])
        for individual, descent in zip(individuals, descents, strict=True):
            individual.genes = coding.encode(descent.weights)
            individual.prior = descent.learnt_prior
            del individual.fitness.values
        if not by_evidence:
            self.evaluate(individuals)
        elif steps and coding.width > 1:  # coding has rounded the weights, so judge them anew
            self.toolbox.map(self.toolbox.evaluate, individuals)
            for individual, descent in zip(individuals, descents, strict=True):
                if objective.squared and individual.loss:  # the rounding is further noise
                    beta = descent.prior.beta * min(descent.loss / individual.loss, 1)
                    individual.prior = descent.prior._replace(beta=max(beta, 1e-6))
            self.refine(individuals, 0, by_evidence)
        else:
            for individual, descent in zip(individuals, descents, strict=True):
                individual.loss, individual.fitness.values = descent.loss, (surprise(descent),)
            self._count(individuals)

    def descent(
        self, objective: Objective, weights: np.ndarray, prior: Prior | None, steps: int
    ) -> Descent:
        if not self.bayesian:
            prior = Prior.fixed(objective.architecture, self.space.problem.alpha)
        wide = is_wide(objective.architecture, self.space.problem.sizes[1])
        start = prior or first_prior(objective)
        return Descent(
            objective,
            weights,
            start,
            steps,
            self.stopping.target_loss or 0.0,
            self.stopping.out_of_time,
            wide,
        )

    def descend(self, descents: list[Descent]) -> list[Descent]:
        try:
            spread(self.refiner.refine, descents)
        finally:
            self.n_steps += sum(len(descent.curve) for descent in descents)
        return descents

    def _count(self, individuals: list[Individual]) -> None:
        self.n_evaluations += len(individuals)
        least = self.least_losses
        for individual in individuals:
            length, loss = len(individual.genes), loss_of(individual)
            if length not in least or loss < least[length]:
                least[length] = loss


def unevaluated(individuals: list[Individual]) -> list[Individual]:
    return [individual for individual in individuals if not individual.fitness.wvalues]


def surprise(descent: Descent) -> float:
    """The negative log evidence per row."""
    if descent.log_evidence is None:
        return math.inf
    return -descent.log_evidence / descent.objective.total_weight
