"""Gradient descent with no evolution, which is what ``algorithm=None`` gives."""

from evonet.evolve.budget import Budget
from evonet.evolve.hybrid import Hybrid
from evonet.evolve.memetic import Memetic
from evonet.evolve.problem import Problem


class Plain(Hybrid):
    """One random network, and the last refinement."""

    budget = Budget(1, 1, None)


class Restarts(Memetic):
    """Each random network is refined to the end."""

    finishes = False

    @classmethod
    def budget_for(cls, problem: Problem) -> Budget:
        return Budget(6, 1, None)

    @property
    def steps(self) -> int:
        return self.evaluator.refiner.max_iter
