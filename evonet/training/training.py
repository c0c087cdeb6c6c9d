"""One whole training: the search, then the last refinement."""

import copy
import time
from contextlib import suppress

import numpy as np

from evonet.limits import check_limit
from evonet.search import Problem
from evonet.search.individual import Individual, loss_of
from evonet.training.finishing import Finishing
from evonet.training.loop import Evolution
from evonet.training.plan import Outcome, Plan
from evonet.training.progress import progress_bar
from evonet.training.stopping import Stopping
from evonet.training.trainer import Trainer

_SEARCH_SHARE = 0.8  # of max_time, when a last refinement must follow
_SEARCH_ROWS = 2048, 6144  # the least and the most
_SEARCH_ROWS_PER_WEIGHT = 8


def train(
    problem: Problem, plan: Plan, rng: np.random.Generator, earlier: Outcome | None = None
) -> Outcome:
    """Ctrl-C ends it with the best network so far."""
    outcome = copy.deepcopy(earlier) or Outcome(np.empty(0))
    finishes = plan.refiner is not None and plan.hybrid.finishes
    now = time.monotonic()
    stopping = Stopping(
        plan.n_generations,
        plan.n_iter_no_change,
        plan.target_loss,
        now + (plan.deadline - now) * (_SEARCH_SHARE if finishes else 1),
        plan.callback,
    )
    trainer = _trainer(problem, plan, rng, stopping)
    if outcome.setting == (setting := _setting(plan, trainer)):
        trainer.space.memory = outcome.memory
    evolution = Evolution(plan.hybrid(trainer), outcome.history)
    finishing, n_recorded = Finishing(trainer, problem, plan.may_grow), len(outcome.history)
    outcome.stop_reason = "interrupt"
    with suppress(KeyboardInterrupt):
        if earlier:
            evolution.resume(_survivors(outcome, trainer))
        with progress_bar(plan.verbose, plan.n_generations) as show:
            reason = evolution.run(stopping, show)
        if finishes:
            stopping.deadline = plan.deadline
            finishing.run(evolution.best)
        outcome.stop_reason = reason

    space, best = trainer.space, evolution.best
    outcome.weights, outcome.prior, outcome.loss = space.decode(best), best.prior, loss_of(best)
    outcome.population = [(space.decode(one), one.prior) for one in [best, *space.population]]
    outcome.loss_curve += outcome.history.select("loss")[n_recorded:]
    for descent in finishing.stages:
        outcome.weights, outcome.loss = descent.weights, descent.loss
        outcome.prior = descent.learnt_prior
        outcome.loss_curve += descent.curve
    if not outcome.loss < np.inf:
        raise ValueError("Every network overflowed; lower the learning rate or the mutation size.")
    outcome.memory, outcome.setting = space.memory, setting
    outcome.n_evaluations += trainer.n_evaluations
    outcome.n_steps += trainer.n_steps
    met = [(length // space.unit_length, loss) for length, loss in trainer.least_losses.items()]
    for size, loss in [*met, (problem.architecture.size(outcome.weights), outcome.loss)]:
        outcome.least_losses[size] = min(loss, outcome.least_losses.get(size, np.inf))
    return outcome


def _trainer(problem: Problem, plan: Plan, rng: np.random.Generator, stopping: Stopping) -> Trainer:
    n_weights = problem.architecture.length(problem.sizes[1])
    check_limit(
        "genes in a population",
        plan.population_size * n_weights * plan.algorithm.coding(problem).width,
    )
    if plan.hybrid.refines_all and plan.hybrid.finishes:
        # Refining everyone on all the rows would buy little; the winner sees them all.
        n_rows = int(np.clip(_SEARCH_ROWS_PER_WEIGHT * n_weights, *_SEARCH_ROWS))
        problem = problem.sample(n_rows) if 1.3 * n_rows < problem.n_rows else problem
    problem.memetic = plan.hybrid.refines_all
    toolbox = plan.algorithm.toolbox(
        problem,
        population_size=plan.hybrid.evolving(plan.population_size),
        n_generations=plan.n_generations,
        random_state=rng,
    )
    return Trainer(toolbox, plan.refiner, plan.alpha is None, stopping)


def _setting(plan: Plan, trainer: Trainer) -> str:
    """What must be unchanged for an algorithm's memory to be of use to a warm start."""
    space = trainer.space
    return repr((type(plan.algorithm), plan.hybrid, space.coding, space.problem.sizes))


def _survivors(earlier: Outcome, trainer: Trainer) -> list[Individual]:
    space = trainer.space
    (low, high), size = space.problem.sizes, space.problem.architecture.size
    return [
        Individual(space.coding.encode(weights.copy()), prior)
        for weights, prior in [(earlier.weights, earlier.prior), *earlier.population]
        if low <= size(weights) <= high
    ]
