"""The one search: generations of any algorithm under any hybrid, and then a last refinement."""

import copy
import math
import time
from contextlib import suppress

import numpy as np

from evonet.core.refiners import Descent
from evonet.evolve.batching import Evaluate
from evonet.evolve.config import Config, Log, Outcome, Solution, State
from evonet.evolve.evaluator import Evaluator
from evonet.evolve.hybrid import Hybrid
from evonet.evolve.individual import Individual, loss_of
from evonet.evolve.problem import Problem
from evonet.evolve.progress import progress_bar
from evonet.evolve.seeding import seeded_globals
from evonet.evolve.space import Space
from evonet.evolve.stopping import Record, Stopping
from evonet.limits import check_limit

_SEARCH_SHARE = 0.8  # of max_time, when a last refinement must follow
_GROWTH = 4  # of the rows, from one stage of that refinement to the next


def evolve(
    problem: Problem,
    config: Config,
    rng: np.random.Generator,
    earlier: tuple[State, Log] | None = None,
) -> Outcome:
    """Search, perhaps on from an ``earlier`` search. Ctrl-C ends it with the best so far."""
    state, log = copy.deepcopy(earlier) or (State([]), Log())
    n_recorded, log.stop_reason = len(log.history), "interrupt"
    stages: list[Descent] = []
    with seeded_globals(config.algorithm, rng):
        evaluator = _evaluator(problem, config, rng)
        space = evaluator.space
        setting = repr((type(config.algorithm), config.hybrid, space.coding, problem.bounds))
        space.memory = state.memory if state.setting == setting else {}
        with suppress(KeyboardInterrupt):
            reason = _run(config.hybrid(evaluator), _survivors(state, space), log, config.verbose)
            if config.finishes:
                evaluator.stopping.deadline = config.deadline
                _finish(evaluator, problem, _winner(evaluator), stages)
            log.stop_reason = reason

    winner = _winner(evaluator)
    best, log.loss = _solution(winner, space), loss_of(winner)
    population = [_solution(one, space) for one in [winner, *space.population]]
    log.loss_curve += log.history.select("loss")[n_recorded:]
    for descent in stages:
        hyper = descent.hyper if descent.hyper.learnt else None
        best, log.loss = Solution(best.structure, descent.weights, hyper), descent.loss
        log.loss_curve += descent.curve
    log.end_at(log.loss)
    if not log.loss < np.inf:
        raise ValueError("Every network overflowed; lower the learning rate or the mutation size.")
    log.attributes = config.algorithm.fitted_attributes(space)
    log.n_evaluations += evaluator.n_evaluations
    log.n_steps += evaluator.n_steps
    losses = evaluator.archive.least_losses()
    for size, least in [*losses.items(), (best.structure.n_hidden, log.loss)]:
        log.least_losses[size] = min(least, log.least_losses.get(size, np.inf))
    graphs = evaluator.archive.entries if _has_choice(evaluator) else []
    return Outcome(
        best,
        best.hyper or space.first_hyper,
        space.description_length(best.structure),
        [(space.posterior(one), space.description_length(space.structure(one))) for one in graphs],
        State([best, *population], space.memory, setting),
        log,
    )


def _evaluator(problem: Problem, config: Config, rng: np.random.Generator) -> Evaluator:
    budget, now = config.budget(problem), time.monotonic()
    if problem.topology == "layers":
        n_genes = problem.bounds.layers.length(problem.bounds.sizes[1])
        n_genes *= config.algorithm.coding(problem).width
        check_limit("genes in a population", budget.population_size * n_genes)
    if 1.3 * budget.n_rows < problem.n_rows:
        problem = problem.sample(int(budget.n_rows))
    size = config.hybrid.evolving(budget.population_size)
    toolbox = config.algorithm.toolbox(
        problem, population_size=size, n_generations=budget.n_generations, random_state=rng
    )
    deadline = now + (config.deadline - now) * (_SEARCH_SHARE if config.finishes else 1)
    logarithmic = problem.alpha is None and problem.loss == "squared_error"
    stopping = Stopping(budget, config.target_loss, deadline, config.callback, logarithmic)
    return Evaluator(toolbox, config.refiner, config.alpha, stopping)


def _run(hybrid: Hybrid, survivors: list[Individual], log: Log, verbose: int) -> str:
    """The generations. Returns the reason for stopping."""
    evaluator, space = hybrid.evaluator, hybrid.evaluator.space
    if survivors:  # of an earlier fit, to be judged on today's rows
        evaluator.evaluate(survivors)
        hybrid.toolbox.update(survivors)
        space.generation = 0
    counted = 0, 0
    with progress_bar(verbose, lambda: space.progress) as show:
        while True:
            record = {"gen": len(log.history)} | _record(hybrid, hybrid.generation(), *counted)
            counted = evaluator.n_evaluations, evaluator.n_steps
            log.history.header = list(record)
            log.history.record(**record)
            show(record)
            if reason := evaluator.stopping.reason(record, hybrid.watched, space.spent):
                return reason


def _record(hybrid: Hybrid, population: list[Individual], evaluations: int, steps: int) -> Record:
    evaluator, best = hybrid.evaluator, hybrid.evaluator.archive.best
    fitness = (-individual.fitness.wvalues[0] for individual in population)
    finite = [value for value in fitness if value < math.inf] or [math.inf]
    structure = evaluator.space.structure(best)
    return {
        "nevals": evaluator.n_evaluations - evaluations,
        "steps": evaluator.n_steps - steps,
        "best": best.fitness.values[0],
        "mean": max(sum(finite) / len(finite), min(finite)),  # the sum's rounding aside
        "loss": loss_of(best),
        "hidden_size": structure.n_hidden,
        "n_weights": structure.n_weights,
        **hybrid.notes,
    }


def _has_choice(evaluator: Evaluator) -> bool:
    """A user's own fitness has no standard error, and a ``target_loss`` must be kept."""
    ours = isinstance(getattr(evaluator.toolbox.evaluate, "func", None), Evaluate)
    return (
        ours and evaluator.space.problem.topology == "graph" and not evaluator.stopping.target_loss
    )


def _winner(evaluator: Evaluator) -> Individual:
    return (
        evaluator.archive.shortest_as_good() if _has_choice(evaluator) else evaluator.archive.best
    )


def _finish(
    evaluator: Evaluator, problem: Problem, winner: Individual, stages: list[Descent]
) -> None:
    """Refine on ever more rows, each time for fewer steps, since each start is nearer the end.

    Each descent joins ``stages`` as it starts, so that an interrupt loses nothing.
    """
    space, steps = evaluator.space, evaluator.refiner.max_iter
    (structure, weights, hyper), loss = _solution(winner, space), loss_of(winner)
    whole = problem.objective(structure, space.hyper(winner).likelihood)
    n_rows = space.problem.n_rows
    while not stages or n_rows < problem.n_rows:
        n_rows *= _GROWTH
        if 2.5 * n_rows >= problem.n_rows or evaluator.stopping.out_of_time():
            n_rows = problem.n_rows
        descent = evaluator.descent(whole.sample(n_rows), weights, hyper, steps, rough=False)
        descent.loss = loss
        stages.append(descent)
        evaluator.descend([descent])
        weights, hyper, loss = descent.weights, descent.hyper, descent.loss
        steps = max(steps // 3, min(steps, 4))


def _solution(individual: Individual, space: Space) -> Solution:
    return Solution(space.structure(individual), space.weights(individual), individual.hyper)


def _survivors(state: State, space: Space) -> list[Individual]:
    survivors = []
    for index, (structure, weights, hyper) in enumerate(state.population):
        if space.admits(structure):
            survivors.append(Individual(np.empty(0), hyper, None, index % space.population_size))
            space.store(survivors[-1], structure, weights)
    return survivors
