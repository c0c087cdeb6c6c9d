"""A generation of search alone, which every hybrid extends."""

from evonet.evolve.budget import Budget
from evonet.evolve.evaluator import Evaluator
from evonet.evolve.individual import Individual
from evonet.evolve.problem import Problem


class Hybrid:
    budget = Budget(50, 1000, 200)  # what "auto" means
    watched = "best"  # the fitness whose stagnation ends the search
    refines_all = False  # whether each individual is refined before it is judged
    finishes = True  # whether the refiner then trains the winner to the end

    def __init__(self, evaluator: Evaluator) -> None:
        self.evaluator, self.toolbox = evaluator, evaluator.toolbox
        self.notes: dict[str, int] = {}  # further columns for the generation's record

    @classmethod
    def budget_for(cls, problem: Problem) -> Budget:
        return cls.budget

    @classmethod
    def evolving(cls, population_size: int) -> int:
        """How many of the population the algorithm gets."""
        return population_size

    def generation(self) -> list[Individual]:
        """Make and judge one generation, and return all who compete in it."""
        population = self.toolbox.generate()
        self.develop(population)
        self.toolbox.update(population)
        return population

    def develop(self, population: list[Individual]) -> None:
        """Give each new individual a fitness, after any change that the hybrid makes to it."""
        self.evaluator.evaluate(population)
