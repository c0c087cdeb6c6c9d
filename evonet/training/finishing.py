"""The last refinement of the winner, on all the rows."""

import numpy as np

from evonet.refinement import Descent
from evonet.search import Problem
from evonet.search.individual import Individual, loss_of
from evonet.search.pooling import best_units, fresh_units
from evonet.training.trainer import Trainer, surprise

_GROWTH = 4  # of the rows, from one stage to the next
_LEAST_STEPS = 4
_LEAST_NEW_UNITS = 3
_ROWS_THAT_SETTLE_SIZE = 30_000  # if these support no more units, more rows are not asked


class Finishing:
    """Refines on ever more rows, each time for fewer steps, since each start is nearer the end.

    A search that saw a sample of the rows, or that judged unrefined networks, settles on too few
    units. So if ``may_grow``, larger networks are tried for as long as they rank better.

    ``stages`` holds each descent from its start, so that an interrupt loses nothing.
    """

    def __init__(self, trainer: Trainer, problem: Problem, may_grow: bool) -> None:
        self.trainer, self.problem, self.may_grow = trainer, problem, may_grow
        self.stages: list[Descent] = []

    def run(self, winner: Individual) -> None:
        trainer, stage = self.trainer, self.trainer.space.problem
        last = trainer.descent(stage.objective, trainer.space.decode(winner), winner.prior, 0)
        last.loss, steps = loss_of(winner), trainer.refiner.max_iter
        doubt_size = self.may_grow and (stage is not self.problem or not stage.memetic)
        while not self.stages or stage is not self.problem:
            n_rows = last.objective.n_rows * _GROWTH
            final = 2.5 * n_rows >= self.problem.n_rows or trainer.stopping.out_of_time()
            stage = self.problem if final else self.problem.sample(n_rows)
            descent = trainer.descent(stage.objective, last.weights, last.prior, steps)
            descent.loss = last.loss
            self.stages.append(descent)
            trainer.descend([descent])
            if doubt_size:
                doubt_size = self._grow(stage, steps) or n_rows < _ROWS_THAT_SETTLE_SIZE
            last, steps = self.stages[-1], max(steps // 3, min(steps, _LEAST_STEPS))

    def _grow(self, stage: Problem, steps: int) -> bool:
        """Returns whether any larger network won."""
        trainer, objective, count = self.trainer, stage.objective, len(self.stages)
        while True:
            best = self.stages[-1]
            units, learnt = objective.architecture.units(best.weights), best.learnt_prior
            size = min(stage.sizes[1], len(units) + max(_LEAST_NEW_UNITS, len(units) // 2))
            if size == len(units) or best.loss <= best.target_loss or best.out_of_time():
                break
            pooled = np.vstack([units, fresh_units(objective, learnt, trainer.space.rng)])
            larger = best_units(objective, best.weights, learnt, pooled, size)
            (rival,) = trainer.descend([trainer.descent(objective, larger, learnt, steps)])
            if not _fitness(stage, rival) < _fitness(stage, best):
                break
            self.stages.append(rival)
        return len(self.stages) > count


def _fitness(problem: Problem, descent: Descent) -> float:
    if descent.prior.learnt:
        return surprise(descent)
    return problem.score(descent.weights, np.array([0, len(descent.weights)]))[1][0]
