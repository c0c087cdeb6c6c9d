"""The generation loop."""

import math
from collections.abc import Callable

from deap import tools

from evonet.evolve.hybrid import Hybrid
from evonet.evolve.individual import Individual, loss_of, ranked
from evonet.evolve.stopping import Record, Stopping


class Evolution:
    """Runs generations of any algorithm under any hybrid, and keeps the best individual ever."""

    def __init__(self, hybrid: Hybrid, history: tools.Logbook) -> None:
        self.hybrid, self.evaluator, self.history = hybrid, hybrid.evaluator, history
        self._best: Individual | None = None
        self._recorded = 0, 0  # evaluations and steps

    @property
    def best(self) -> Individual:
        if self._best is None:  # interrupted before any network was judged: nothing to keep
            raise KeyboardInterrupt
        return self._best

    def resume(self, population: list[Individual]) -> None:
        """Start from an earlier fit's individuals, judged on today's rows."""
        if population:
            self.evaluator.evaluate(population)
            self.hybrid.toolbox.update(population)
            self.evaluator.space.generation = 0
            self._best = ranked(population)[0].clone()

    def run(self, stopping: Stopping, show: Callable[[Record], None]) -> str:
        """Returns the reason for stopping."""
        while True:
            record = self._record(self.hybrid.generation())
            self.history.header = list(record)
            self.history.record(**record)
            show(record)
            if reason := stopping.reason(record, self.hybrid.watched, self.evaluator.space.spent):
                return reason

    def _record(self, population: list[Individual]) -> Record:
        fitness = [-individual.fitness.wvalues[0] for individual in population]
        leader = population[fitness.index(min(fitness))]
        if self._best is None or leader.fitness > self._best.fitness:
            self._best = leader.clone()
        finite = [value for value in fitness if value < math.inf] or [math.inf]
        before, self._recorded = (
            self._recorded,
            (self.evaluator.n_evaluations, self.evaluator.n_steps),
        )
        structure = self.evaluator.space.structure(self._best)
        return {
            "gen": len(self.history),
            "nevals": self._recorded[0] - before[0],
            "steps": self._recorded[1] - before[1],
            "best": self._best.fitness.values[0],
            "mean": max(sum(finite) / len(finite), min(finite)),  # the sum's rounding aside
            "loss": loss_of(self._best),
            "hidden_size": structure.n_hidden,
            "n_weights": structure.n_weights,
            **self.hybrid.notes,
        }
