"""One network's whole fit: training, testing on held-out rows, and calibration."""

from dataclasses import replace

import numpy as np

from evonet.bayes.leave_one_out import least_probability
from evonet.estimators import log_scale
from evonet.estimators.fit import Fit
from evonet.estimators.joining import joined, shares_of, single_target
from evonet.estimators.refitting import Refits
from evonet.network.scaling import LogTarget
from evonet.search import Problem
from evonet.training.finishing import network_of
from evonet.training.plan import Plan
from evonet.training.training import train
from evonet.uncertainty.held_out import HeldOut, approximately_held_out, skill
from evonet.uncertainty.spread import calibrated_spreads
from evonet.uncertainty.suspects import suspect_rows
from evonet.uncertainty.temperature import best_temperature


def fit_network(
    problem: Problem, plan: Plan, rng: np.random.Generator, earlier: Fit | None, averaged: bool
) -> Fit:
    """``earlier`` is for a warm start, and ``averaged`` says that this is one of an ensemble."""
    if problem.topology == "graph" and problem.classes is None and problem.n_outputs > 1:
        return _fit_each_target(problem, plan, rng, earlier)
    if earlier and _can_resume(earlier, problem):
        # Its weights mean something only under its own scalings.
        inputs, targets = earlier.network.inputs, earlier.network.targets
        problem = problem.revised(input_scaling=inputs, target_scaling=targets)
        rng = np.random.default_rng([int(rng.integers(2**32)), len(earlier.outcome.history)])
        return _train_and_calibrate(problem, plan, rng, earlier, averaged)
    logged = log_scale.on_log_scale(problem)
    share = 0.5 if logged else 1
    fit = _train_and_calibrate(problem, plan.with_share_of_time(share), rng, None, averaged)
    if logged and log_scale.leaves_room(fit):
        second = _train_and_calibrate(logged, plan, rng, None, averaged)
        return log_scale.likelier(fit, second, problem)
    return fit


def _can_resume(earlier: Fit, problem: Problem) -> bool:
    positive, transforms = problem.rows.targets.min() > 0, earlier.network.targets.transforms
    scaled_alike = all(isinstance(own, LogTarget) and positive for own in transforms.values())
    return earlier.topology == problem.topology and scaled_alike


def _train_and_calibrate(
    problem: Problem, plan: Plan, rng: np.random.Generator, earlier: Fit | None, averaged: bool
) -> Fit:
    refits = Refits(problem, plan)
    outcome = train(problem, refits.plan_for_all_rows(), rng, earlier.outcome if earlier else None)

    structure, weights, prior = outcome.best
    objective = problem.objective(structure)
    network = log_scale.unbiased(network_of(problem, outcome.best), problem)
    approximate = approximately_held_out(objective, weights, prior, outcome.structure_cost)
    held = refits.held_out(outcome, rng) or approximate
    fit = Fit(
        network, problem.topology, outcome, skills=skill(objective.data, held), luck=held.luck
    )
    if problem.classes is None:
        suspects = np.sort(problem.row_numbers[suspect_rows(network, problem.rows, approximate)])
        spreads = calibrated_spreads(network, problem.rows, held)
        return replace(fit, spreads=spreads, suspects=suspects)
    fit = replace(fit, least_probability=least_probability(objective.data))
    return fit if objective.data.squared else _tempered(fit, problem, held, averaged)


def _fit_each_target(
    problem: Problem, plan: Plan, rng: np.random.Generator, earlier: Fit | None
) -> Fit:
    """Each target has its own noise and needs its own terms, so each gets its own search."""
    fits: list[Fit] = []
    for target in range(problem.n_outputs):
        own_problem, own_plan = shares_of(problem, plan, fits)
        fits.append(fit_network(own_problem, own_plan, rng, single_target(earlier, target), False))
    return joined(fits)


def _tempered(fit: Fit, problem: Problem, held: HeldOut, averaged: bool) -> Fit:
    """With the outputs' weights divided by the temperature that suits the held-out rows."""
    structure, weights = fit.network.structure, fit.network.weights.copy()
    data = problem.objective(structure).data
    temperature = best_temperature(data, held)
    skills = skill(data, held._replace(scores=held.scores / temperature))
    if averaged:  # the mean of an ensemble does the other half of the softening
        temperature **= 0.5
    weights[structure.starts[structure.n_hidden] :] /= temperature
    network = replace(fit.network, weights=weights)
    return replace(fit, network=network, temperature=temperature, skills=skills)
