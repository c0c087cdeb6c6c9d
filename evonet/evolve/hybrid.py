"""How search and refinement take turns in a generation."""

import math

from evonet.evolve.budget import Budget, graph_budget, layer_budget
from evonet.evolve.evaluator import Evaluator, unevaluated
from evonet.evolve.individual import Individual
from evonet.evolve.problem import Problem

_NEAR_SHARE = 0.45  # of short_iter


class Hybrid:
    """A generation of search alone, which every hybrid extends."""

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


class Plain(Hybrid):
    """With no algorithm: one random network, and the last refinement."""

    budget = Budget(1, 1, None)


class Restarts(Memetic):
    """With no algorithm: each random network is refined to the end."""

    finishes = False

    @classmethod
    def budget_for(cls, problem: Problem) -> Budget:
        return Budget(6, 1, None)

    @property
    def steps(self) -> int:
        return self.evaluator.refiner.max_iter
