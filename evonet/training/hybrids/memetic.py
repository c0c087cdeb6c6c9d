"""Refine every new individual."""

from evonet.search.individual import Individual
from evonet.training.hybrids.base import Budget, Hybrid
from evonet.training.trainer import unevaluated


class Memetic(Hybrid):
    """Each new individual gets a short refinement, and keeps the improved weights."""

    budget = Budget(7, 6, 3)
    refines_all = True

    @classmethod
    def budget_for(cls, largest_size: int) -> Budget:
        """Past ten units, there are more generations: sizes change by a unit or two in each."""
        population, generations, patience = cls.budget
        more = min(max(largest_size / 10, 1), 2.5) if patience else 1
        return Budget(population, round(generations * more), patience and round(patience * more))

    @property
    def steps(self) -> int:
        return min(self.trainer.refiner.short_iter, self.trainer.refiner.max_iter)

    def develop(self, population: list[Individual]) -> None:
        self.trainer.refine(unevaluated(population), self.steps, self.trainer.bayesian)

    def reassess(self, individuals: list[Individual]) -> None:
        self.trainer.refine(individuals, 0, self.trainer.bayesian)
