"""The hybrids that keep search and refinement apart: one after the other, or side by side."""

from evonet.evolve.budget import Budget
from evonet.evolve.evaluator import Evaluator
from evonet.evolve.hybrid import Hybrid
from evonet.evolve.individual import Individual

_EVOLVING_PER_DESCENDING = 9


class Sequential(Hybrid):
    """Search until the mean fitness stops improving; the refiner then takes the best."""

    budget = Budget(50, 200, 30)
    watched = "mean"


class Split(Hybrid):
    """A tenth of the starting points is only ever refined. The two sides never mix."""

    budget = Budget(30, 30, 10)

    def __init__(self, evaluator: Evaluator) -> None:
        super().__init__(evaluator)
        count = max(1, round(evaluator.space.population_size / _EVOLVING_PER_DESCENDING))
        memory = evaluator.space.memory
        if "descending" not in memory:
            memory["descending"] = self.toolbox.population(n=count)
        self.descending: list[Individual] = memory["descending"]

    @classmethod
    def evolving(cls, population_size: int) -> int:
        descending = max(1, round(population_size / (_EVOLVING_PER_DESCENDING + 1)))
        return max(1, population_size - descending)

    def generation(self) -> list[Individual]:
        self.evaluator.refine(self.descending, self.evaluator.refiner.short_iter)
        self.notes = {"refined": len(self.descending)}
        return super().generation() + self.descending
