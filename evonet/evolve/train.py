"""One whole training: the search, then the last refinement."""

import copy
import time
from contextlib import suppress

import numpy as np
from deap import tools

from evonet.core.refiners import Descent
from evonet.evolve.config import Config, Outcome, Solution
from evonet.evolve.evaluator import Evaluator
from evonet.evolve.finishing import finish
from evonet.evolve.individual import Individual, loss_of
from evonet.evolve.loop import Evolution
from evonet.evolve.problem import Problem
from evonet.evolve.progress import progress_bar
from evonet.evolve.seeding import seeded_globals
from evonet.evolve.space import Space
from evonet.evolve.stopping import Stopping
from evonet.limits import check_limit

_LEAST_SETTINGS = 20  # a smaller design needs its replicates, to measure the noise
_SEARCH_SHARE = 0.8  # of max_time, when a last refinement must follow


def train(
    problem: Problem, config: Config, rng: np.random.Generator, earlier: Outcome | None = None
) -> Outcome:
    """Ctrl-C ends it with the best network so far."""
    with seeded_globals(config.algorithm, rng):
        return _train(problem, config, rng, earlier)


def _train(
    problem: Problem, config: Config, rng: np.random.Generator, earlier: Outcome | None
) -> Outcome:
    earlier, evaluator = copy.deepcopy(earlier), _evaluator(problem, config, rng)
    space, setting = evaluator.space, _setting(config, evaluator.space)
    if earlier and earlier.setting == setting:
        space.memory = earlier.memory
    evolution = Evolution(config.hybrid(evaluator), earlier.history if earlier else tools.Logbook())
    n_recorded, stop_reason = len(evolution.history), "interrupt"
    stages: list[Descent] = []
    with suppress(KeyboardInterrupt):
        if earlier:
            evolution.resume(_survivors(earlier, space))
        with progress_bar(config.verbose, lambda: space.progress) as show:
            reason = evolution.run(evaluator.stopping, show)
        if config.finishes:
            evaluator.stopping.deadline = config.deadline
            finish(evaluator, problem, evolution.best, stages)
        stop_reason = reason

    best, loss = _solution(evolution.best, space), loss_of(evolution.best)
    population = [best, *(_solution(individual, space) for individual in space.population)]
    curve = evolution.history.select("loss")[n_recorded:]
    for descent in stages:
        best, loss = Solution(best.structure, descent.weights, descent.learnt_prior), descent.loss
        curve += descent.curve
    if not loss < np.inf:
        raise ValueError("Every network overflowed; lower the learning rate or the mutation size.")
    outcome = earlier or Outcome(best)
    outcome.best, outcome.loss, outcome.stop_reason = best, loss, stop_reason
    outcome.history, outcome.population = evolution.history, population
    outcome.memory, outcome.setting = space.memory, setting
    outcome.attributes = config.algorithm.fitted_attributes(space)
    outcome.description_length = space.description_length(best.structure)
    outcome.loss_curve += curve
    outcome.n_evaluations += evaluator.n_evaluations
    outcome.n_steps += evaluator.n_steps
    for size, least in [*evaluator.least_losses.items(), (best.structure.n_hidden, loss)]:
        outcome.least_losses[size] = min(least, outcome.least_losses.get(size, np.inf))
    return outcome


def _evaluator(problem: Problem, config: Config, rng: np.random.Generator) -> Evaluator:
    regression_graph = problem.topology == "graph" and problem.classes is None
    if regression_graph and problem.rows.count_repeated_settings() >= _LEAST_SETTINGS:
        # Replicates agree with each other, which is no evidence for a shape between them.
        problem = problem.revised(rows=problem.rows.by_setting())
    budget, now = config.budget(problem), time.monotonic()
    if problem.topology == "layers":
        n_genes = problem.bounds.layers.length(problem.bounds.sizes[1])
        n_genes *= config.algorithm.coding(problem).width
        check_limit("genes in a population", budget.population_size * n_genes)
    if 1.3 * budget.n_rows < problem.n_rows:
        problem = problem.sample(int(budget.n_rows))
    toolbox = config.algorithm.toolbox(
        problem,
        population_size=config.hybrid.evolving(budget.population_size),
        n_generations=budget.n_generations,
        random_state=rng,
    )
    share = _SEARCH_SHARE if config.finishes else 1
    stopping = Stopping(
        budget.n_generations,
        budget.n_iter_no_change,
        config.target_loss,
        now + (config.deadline - now) * share,
        config.callback,
        budget.max_work,
        budget.more_patience,
        budget.least_gain,
        logarithmic=problem.alpha is None and problem.loss == "squared_error",
    )
    return Evaluator(toolbox, config.refiner, config.alpha, stopping)


def _setting(config: Config, space: Space) -> str:
    """What must be unchanged for an algorithm's memory to be of use to a warm start."""
    return repr((type(config.algorithm), config.hybrid, space.coding, space.problem.bounds))


def _solution(individual: Individual, space: Space) -> Solution:
    return Solution(space.structure(individual), space.weights(individual), individual.prior)


def _survivors(earlier: Outcome, space: Space) -> list[Individual]:
    survivors = []
    for index, (structure, weights, prior) in enumerate([earlier.best, *earlier.population]):
        if space.admits(structure):
            survivors.append(Individual(np.empty(0), prior, None, index % space.population_size))
            space.store(survivors[-1], structure, weights)
    return survivors
