"""Refine every new individual."""

import math

from evonet.evolve.budget import Budget, graph_budget, layer_budget
from evonet.evolve.evaluator import unevaluated
from evonet.evolve.hybrid import Hybrid
from evonet.evolve.individual import Individual
from evonet.evolve.problem import Problem

_NEAR_SHARE = 0.45  # of short_iter


class Memetic(Hybrid):
    """Each new individual gets a short refinement, and keeps the improved weights."""

    refines_all = True

    @classmethod
    def budget_for(cls, problem: Problem) -> Budget:
        return graph_budget(problem) if problem.topology == "graph" else layer_budget(problem)

    @property
    def steps(self) -> int:
        """A child that is near its refined parent needs fewer than a network that is new."""
        refiner, space = self.evaluator.refiner, self.evaluator.space
        near = space.problem.topology == "graph" and space.population
        return min(math.ceil(refiner.short_iter * (_NEAR_SHARE if near else 1)), refiner.max_iter)

    def develop(self, population: list[Individual]) -> None:
        self.evaluator.refine(unevaluated(population), self.steps)
