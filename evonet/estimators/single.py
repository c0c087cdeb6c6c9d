"""One network's fit: training, testing on held-out rows, and calibration."""

from dataclasses import replace

import numpy as np

from evonet.calibration.held_out import approximately_held_out, skill
from evonet.calibration.spread import calibrated_spreads
from evonet.calibration.suspects import suspect_rows
from evonet.calibration.temperature import best_temperature
from evonet.core.leave_one_out import least_probability
from evonet.core.scaling import LogTarget
from evonet.estimators import log_scale
from evonet.estimators.joining import joined, shares_of, single_target
from evonet.estimators.refitting import Refits
from evonet.estimators.results import Fit, Tested, each_class
from evonet.evolve.config import Config
from evonet.evolve.finishing import network_of
from evonet.evolve.problem import Problem
from evonet.evolve.train import train


def fit_network(
    problem: Problem, config: Config, rng: np.random.Generator, earlier: Fit | None
) -> Tested:
    """``earlier`` is the fit that a warm start goes on from."""
    if problem.topology == "graph" and problem.classes is None and problem.n_outputs > 1:
        return _fit_each_target(problem, config, rng, earlier)
    if earlier and _can_resume(earlier, problem):
        # Its weights mean something only under its own scalings.
        inputs, targets = earlier.network.inputs, earlier.network.targets
        problem = problem.revised(input_scaling=inputs, target_scaling=targets)
        rng = np.random.default_rng([int(rng.integers(2**32)), len(earlier.outcome.history)])
        return _train_and_calibrate(problem, config, rng, earlier)
    logged = log_scale.on_log_scale(problem)
    plain = _train_and_calibrate(problem, config.with_share_of_time(0.5 if logged else 1), rng)
    if logged and log_scale.leaves_room(plain.fit):
        return log_scale.likelier(plain, _train_and_calibrate(logged, config, rng), problem)
    return plain


def _train_and_calibrate(
    problem: Problem, config: Config, rng: np.random.Generator, earlier: Fit | None = None
) -> Tested:
    refits = Refits(problem, config)
    outcome = train(problem, refits.plan_for_all_rows(), rng, earlier.outcome if earlier else None)
    structure, weights, prior = outcome.best
    objective, rows = problem.objective(structure), problem.rows
    network = log_scale.unbiased(network_of(problem, outcome.best), problem)
    approximate = approximately_held_out(objective, weights, prior, outcome.description_length)
    held = refits.held_out(outcome, rng) or approximate

    fit = Fit(network, problem.topology, outcome)
    if problem.classes is None:
        suspects = np.sort(problem.row_numbers[suspect_rows(network, rows, approximate)])
        fit = replace(fit, spreads=calibrated_spreads(network, rows, held), suspects=suspects)
        tested = Tested(fit, held)
    else:
        tested = Tested(replace(fit, least_probability=least_probability(objective.data)), held)
        if not objective.data.squared:
            temperature = best_temperature(objective.data, held)
            # The plain mean of several networks does half of the softening.
            averaged = config.n_members > 1 and not config.blends
            tested = _tempered(tested, temperature**0.5 if averaged else temperature)
    return _with_skills(tested, problem)


def _tempered(tested: Tested, temperature: float) -> Tested:
    """With the outputs' weights, and so the held-out scores, divided by the temperature."""
    fit, held = tested
    structure, weights = fit.network.structure, fit.network.weights.copy()
    weights[structure.starts[structure.n_hidden] :] /= temperature
    fit = replace(fit, network=replace(fit.network, weights=weights), temperature=temperature)
    return Tested(fit, held._replace(scores=held.scores / temperature))


def _with_skills(tested: Tested, problem: Problem) -> Tested:
    """A target is judged on the scale on which it was fitted."""
    (fit, held), classifies = tested, problem.classes is not None
    scaled = each_class if classifies else fit.network.targets.apply
    rows = problem.rows._replace(targets=scaled(problem.rows.targets))
    skills = skill(rows, rows.take(held.rows), scaled(tested.outputs), classifies)
    return Tested(replace(fit, skills=skills), held)


def _can_resume(earlier: Fit, problem: Problem) -> bool:
    positive, transforms = problem.rows.targets.min() > 0, earlier.network.targets.transforms
    scaled_alike = all(isinstance(own, LogTarget) and positive for own in transforms.values())
    return earlier.topology == problem.topology and scaled_alike


def _fit_each_target(
    problem: Problem, config: Config, rng: np.random.Generator, earlier: Fit | None
) -> Tested:
    """Each target has its own noise and needs its own terms, so each gets its own search."""
    parts: list[Tested] = []
    for target in range(problem.n_outputs):
        own_problem, own_config = shares_of(problem, config, [fit for fit, _ in parts])
        parts.append(fit_network(own_problem, own_config, rng, single_target(earlier, target)))
    return joined(parts)
