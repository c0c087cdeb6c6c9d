"""Gradient descent with no evolution, which is what ``algorithm=None`` gives."""

from evonet.training.hybrids.base import Budget, Hybrid
from evonet.training.hybrids.memetic import Memetic


class Plain(Hybrid):
    """One random network, and the last refinement."""

    budget = Budget(1, 1, None)


class Restarts(Memetic):
    """Each random network is refined to the end."""

    budget = Budget(6, 1, None)
    finishes = False

    @property
    def steps(self) -> int:
        return self.trainer.refiner.max_iter
