"""The last refinement of the winner, on all the rows."""

import numpy as np

from evonet.network.objective import Objective
from evonet.refinement import Descent
from evonet.search.individual import Individual
from evonet.search.pooling import best_units, fresh_units
from evonet.training.trainer import Trainer, surprise

_GROWTH = 4  # of the rows, from one stage to the next
_LEAST_STEPS = 4


def finish(
    trainer: Trainer, winner: Individual, objective: Objective, stages: list[Descent]
) -> None:
    """Refine on ever more rows, each time for fewer steps, since each start is nearer the end.

    Each stage joins ``stages`` as it begins, so that an interrupt loses nothing.
    """
    space = trainer.space
    start = trainer.descent(space.problem.objective, space.decode(winner), winner.prior, 0)
    start.loss, steps = winner.loss or 0.0, trainer.refiner.max_iter
    while not stages or start.objective is not objective:
        n_rows = start.objective.n_rows * _GROWTH
        last = 1.5 * n_rows >= objective.n_rows or trainer.stopping.out_of_time()
        rows = objective if last else objective.sample(n_rows)
        rivals = [trainer.descent(rows, start.weights, start.prior, steps)]
        size, largest = rows.architecture.size(start.weights), space.problem.sizes[1]
        if trainer.bayesian and size < largest and rows.n_rows > start.objective.n_rows:
            # More rows can support more units than the sample did.
            fresh = fresh_units(rows, start.prior, space.rng)
            units = np.vstack([rows.architecture.units(start.weights), fresh])
            larger = best_units(
                rows, start.weights, start.prior, units, min(largest, size + max(3, size // 2))
            )
            rivals.append(trainer.descent(rows, larger, start.prior, steps))
        rivals[0].loss = start.loss
        stages.append(rivals[0])
        start = stages[-1] = min(trainer.descend(rivals), key=surprise)
        steps = max(steps // 3, min(steps, _LEAST_STEPS))
