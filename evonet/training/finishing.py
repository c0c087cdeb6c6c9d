"""The last refinement of the winner, on all the rows."""

from evonet.refinement import Descent
from evonet.search import Problem
from evonet.search.individual import Individual, loss_of
from evonet.training.trainer import Trainer

_GROWTH = 4  # of the rows, from one stage to the next
_LEAST_STEPS = 4


def finish(trainer: Trainer, problem: Problem, winner: Individual, stages: list[Descent]) -> None:
    """Refine on ever more rows, each time for fewer steps, since each start is nearer the end.

    Each descent joins ``stages`` as it starts, so that an interrupt loses nothing.
    """
    space, steps = trainer.space, trainer.refiner.max_iter
    structure, weights = space.structure(winner), space.weights(winner)
    prior, loss, n_rows = winner.prior, loss_of(winner), space.problem.n_rows
    whole = problem.objective(structure)
    while not stages or n_rows < problem.n_rows:
        n_rows *= _GROWTH
        if 2.5 * n_rows >= problem.n_rows or trainer.stopping.out_of_time():
            n_rows = problem.n_rows
        stages.append(descent := trainer.descent(whole.sample(n_rows), weights, prior, steps))
        descent.loss = loss
        trainer.descend([descent])
        weights, prior, loss = descent.weights, descent.learnt_prior, descent.loss
        steps = max(steps // 3, min(steps, _LEAST_STEPS))
