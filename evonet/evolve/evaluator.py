"""Evaluating and refining individuals, and counting the work."""

import numpy as np
from deap import base

from evonet.core.objective import Objective
from evonet.core.prior import Hyperparameters
from evonet.core.refiners import Descent, Refiner
from evonet.core.threads import thread_map
from evonet.evolve.archive import Archive
from evonet.evolve.batching import Score
from evonet.evolve.budget import work_of
from evonet.evolve.individual import Individual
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
        self.archive = Archive(self.space)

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
        self.n_evaluations += len(new)
        self.archive.update(new)

    def refine(self, individuals: list[Individual], steps: int) -> None:
        """Improve each individual in place, and evaluate it."""
        space, descents, rough = self.space, [], steps < self.refiner.max_iter
        for individual in individuals:
            objective = space.objective(individual)
            descents.append(
                self.descent(objective, space.weights(individual), individual.hyper, steps, rough)
            )
            descents[-1].goal = space.goal(individual)
        for individual, descent in zip(individuals, self.descend(descents), strict=True):
            space.take_over(individual, descent)
            space.spent += work_of(descent) / self.stopping.budget.max_work
            del individual.fitness.values
        self.evaluate(individuals)

    def descent(
        self,
        objective: Objective,
        weights: np.ndarray,
        hyper: Hyperparameters | None,
        steps: int,
        rough: bool,
    ) -> Descent:
        if self.alpha is not None:
            hyper = Hyperparameters.fixed(objective.likelihood, self.alpha)
        hyper = hyper or self.space.first_hyper
        target, out_of_time = self.stopping.target_loss or 0.0, self.stopping.out_of_time
        wide = self.space.is_wide(objective.structure, rough)
        return Descent(objective, weights, hyper, steps, target, out_of_time, wide)

    def descend(self, descents: list[Descent]) -> list[Descent]:
        try:
            thread_map(self.refiner.refine, descents)
        finally:
            self.n_steps += sum(len(descent.curve) for descent in descents)
        return descents


def unevaluated(individuals: list[Individual]) -> list[Individual]:
    return [individual for individual in individuals if not individual.fitness.wvalues]
