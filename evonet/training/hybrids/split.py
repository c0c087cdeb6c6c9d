"""Some starting points descend while the rest evolve."""

from evonet.search.individual import Individual
from evonet.training.budget import Budget
from evonet.training.hybrids.base import Hybrid
from evonet.training.trainer import Trainer

_EVOLVING_PER_DESCENDING = 9


class Split(Hybrid):
    """A tenth of the starting points is only ever refined. The two sides never mix."""

    budget = Budget(30, 30, 10)

    def __init__(self, trainer: Trainer) -> None:
        super().__init__(trainer)
        count = max(1, round(trainer.space.population_size / _EVOLVING_PER_DESCENDING))
        memory = trainer.space.memory
        if "descending" not in memory:
            memory["descending"] = self.toolbox.population(n=count)
        self.descending: list[Individual] = memory["descending"]

    @classmethod
    def evolving(cls, population_size: int) -> int:
        return max(
            1, population_size - max(1, round(population_size / (_EVOLVING_PER_DESCENDING + 1)))
        )

    def generation(self) -> list[Individual]:
        self.trainer.refine(self.descending, self.trainer.refiner.short_iter)
        self.notes = {"refined": len(self.descending)}
        return super().generation() + self.descending
