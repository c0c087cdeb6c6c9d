"""Refine every new individual."""

import numpy as np

from evonet.refinement.wide import is_wide
from evonet.search.individual import Individual
from evonet.search.problem import Problem
from evonet.training.hybrids.base import Budget, Hybrid
from evonet.training.trainer import unevaluated


class Memetic(Hybrid):
    """Each new individual gets a short refinement, and keeps the improved weights."""

    budget = Budget(7, 6, 3)
    refines_all = True

    @classmethod
    def budget_for(cls, problem: Problem) -> Budget:
        """More rows repay a longer search, and more units need one."""
        population, generations, patience = cls.budget
        if patience is None:
            return cls.budget
        n_rows, largest_size = problem.n_rows, problem.sizes[1]
        if is_wide(problem.architecture, 1):  # its steps are dear, and it has fewer local optima
            population, generations, patience = 5, 4, 2
        for_rows = float(np.clip(np.sqrt(n_rows / 300), 0.8, 2))
        for_size = float(np.clip(largest_size / 10, 1, 2.4))
        generations = round(generations * min(for_rows * for_size, 3))
        return Budget(population, generations, round(patience * for_size))

    @property
    def steps(self) -> int:
        return min(self.trainer.refiner.short_iter, self.trainer.refiner.max_iter)

    def develop(self, population: list[Individual]) -> None:
        self.trainer.refine(unevaluated(population), self.steps, self.trainer.bayesian)

    def reassess(self, individuals: list[Individual]) -> None:
        self.trainer.refine(individuals, 0, self.trainer.bayesian)
