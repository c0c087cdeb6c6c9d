"""Evaluating and refining individuals, and counting the work."""

import numpy as np
from deap import base

from evonet.core.objective import Objective
from evonet.core.prior import Prior
from evonet.core.refiners import Descent, Refiner
from evonet.core.threads import thread_map
from evonet.evolve.batching import Score
from evonet.evolve.budget import work_of
from evonet.evolve.individual import Individual, loss_of
from evonet.evolve.space import Space
from evonet.evolve.stopping import Stopping


class Evaluator:
    """The toolbox and the refiner, as the hybrids use them. An ``alpha`` of None is Bayesian."""

    def __init__(
        self,
        toolbox: base.Toolbox,
        refiner: Refiner | None,
        alpha: float | None,
        stopping: Stopping,
    ) -> None:
        self.toolbox, self._refiner, self.alpha, self.stopping = toolbox, refiner, alpha, stopping
        self.space: Space = toolbox.space
        self.n_evaluations = self.n_steps = 0
        self.least_losses: dict[int, float] = {}  # by the number of hidden units

    @property
    def refiner(self) -> Refiner:
        assert self._refiner is not None, "only a config with a refiner has a hybrid that uses one"
        return self._refiner

    def evaluate(self, individuals: list[Individual]) -> None:
        """Give a fitness to those that have none."""
        new = unevaluated(individuals)
        scores = self.toolbox.map(self.toolbox.evaluate, new)
        for individual, score in zip(new, scores, strict=True):
            individual.fitness.values = score
            if type(score) is Score:
                individual.loss = score.loss
        self._count(new)

    def refine(self, individuals: list[Individual], steps: int) -> None:
        """Improve each individual in place, and evaluate it."""
        space, descents, rough = self.space, [], steps < self.refiner.max_iter
        for individual in individuals:
            objective = Objective(space.problem.data, space.structure(individual))
            descents.append(
                self.descent(objective, space.weights(individual), individual.prior, steps, rough)
            )
            descents[-1].goal = space.goal(individual)
        for individual, descent in zip(individuals, self.descend(descents), strict=True):
            space.take_over(individual, descent)
            space.spent += work_of(descent) / self.stopping.max_work
            del individual.fitness.values
        self.evaluate(individuals)

    def descent(
        self,
        objective: Objective,
        weights: np.ndarray,
        prior: Prior | None,
        steps: int,
        rough: bool,
    ) -> Descent:
        prior = (prior or self.space.first_prior) if self.alpha is None else Prior.fixed(self.alpha)
        target, out_of_time = self.stopping.target_loss or 0.0, self.stopping.out_of_time
        wide = self.space.is_wide(objective.structure, rough)
        return Descent(objective, weights, prior, steps, target, out_of_time, wide)

    def descend(self, descents: list[Descent]) -> list[Descent]:
        try:
            thread_map(self.refiner.refine, descents)
        finally:
            self.n_steps += sum(len(descent.curve) for descent in descents)
        return descents

    def _count(self, individuals: list[Individual]) -> None:
        self.n_evaluations += len(individuals)
        least = self.least_losses
        for individual in individuals:
            structure, loss = self.space.structure(individual), loss_of(individual)
            if structure.n_hidden not in least or loss < least[structure.n_hidden]:
                least[structure.n_hidden] = loss


def unevaluated(individuals: list[Individual]) -> list[Individual]:
    return [individual for individual in individuals if not individual.fitness.wvalues]
