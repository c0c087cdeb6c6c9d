"""One network's fit: the search, the test on held-out rows, and the calibration."""

from dataclasses import replace

import numpy as np

from evonet.calibration.held_out import HeldOut, held_out, optimism, posterior_of, skill
from evonet.calibration.intervals import error_models
from evonet.calibration.suspects import suspect_rows
from evonet.calibration.temperature import best_temperature
from evonet.core.likelihoods.base import Likelihood
from evonet.core.likelihoods.categorical import least_probability
from evonet.core.network import Network
from evonet.core.rows import each_class
from evonet.core.scaling import WarpLink
from evonet.core.structure import Structure
from evonet.estimators.joining import joined, shares_of, single_target
from evonet.estimators.projection.targets import projected, projects
from evonet.estimators.results import Fit, Formula, Spread, Tested
from evonet.evolve.config import Config, Log, Outcome, State
from evonet.evolve.problem import Problem
from evonet.evolve.search import evolve

_MOST_CONSTANTS = 64  # that get standard errors


def fit_network(
    problem: Problem, config: Config, rng: np.random.Generator, earlier: Fit | None
) -> Tested:
    """``earlier`` is the fit that a warm start goes on from."""
    if problem.topology == "graph" and problem.classes is None and problem.n_outputs > 1:
        parts: list[Tested] = []  # each target has its own noise, and needs its own terms
        for target in range(problem.n_outputs):
            shares = shares_of(problem, config, [fit for fit, _ in parts])
            parts.append(fit_network(*shares, rng, earlier and single_target(earlier, target)))
        return joined(parts)
    past = None
    if earlier and (resumed := _resumed(problem, earlier)):
        problem, past = resumed[0], (resumed[1], earlier.log)
        rng = np.random.default_rng([int(rng.integers(2**32)), len(earlier.log.history)])
    share = 0.5 if isinstance(config.calibration, int) else 1  # of max_time
    outcome = _search(problem, config.with_share_of_time(share), rng, past)
    try:
        held = held_out(problem, config, outcome, rng, _search)
    except KeyboardInterrupt:
        outcome.log.stop_reason = "interrupt"
        held = held_out(problem, config._replace(calibration=None), outcome, rng, _search)
    tested = _calibrated(problem, config, outcome, held)
    fit = _with_archive(problem, outcome, tested)
    return Tested(replace(fit, skills=_skills(problem, outcome, tested)), tested.held)


def _search(
    problem: Problem,
    config: Config,
    rng: np.random.Generator,
    past: tuple[State, Log] | None = None,
) -> Outcome:
    if not projects(problem, config):
        return evolve(problem, config, rng, past)
    outcome = evolve(problem, config.with_share_of_time(0.5), rng, past)
    # A fitness of the user's own leaves no archive.
    if len(outcome.archive) > 1 and not outcome.log.ended_by_user:
        try:
            return projected(problem, config, outcome, rng)
        except KeyboardInterrupt:
            outcome.log.stop_reason = "interrupt"
    return outcome


def _calibrated(problem: Problem, config: Config, outcome: Outcome, held: HeldOut) -> Tested:
    (structure, weights, _), likelihood, rows = outcome.best, outcome.hyper.likelihood, problem.rows
    network = _finished(problem, structure, weights, likelihood)
    fit = Fit(network, problem.topology, outcome.log, outcome.state)
    if problem.classes is None:
        suspects = np.sort(problem.row_numbers[suspect_rows(network, rows, held)])
        outliers = suspects[: None if problem.robust else 0]
        models = error_models(network, likelihood, rows, held)
        return Tested(replace(fit, error_models=models, suspects=suspects, outliers=outliers), held)
    temperature, data = 1.0, problem.objective(structure, likelihood).data
    if not likelihood.squared:
        averaged = config.n_members > 1 and not config.blend  # which does half of the softening
        temperature = best_temperature(data, held) ** (0.5 if averaged else 1)
    floor = least_probability(data.total_weight, data.n_outputs)
    network = network.rescored(1 / temperature)
    fit = replace(fit, network=network, temperature=temperature, least_probability=floor)
    return Tested(fit, held._replace(scores=held.scores / temperature))


def _finished(
    problem: Problem, structure: Structure, weights: np.ndarray, likelihood: Likelihood
) -> Network:
    network, X = problem.network(weights, structure, likelihood), problem.rows.inputs
    # Nothing has trained the links from a constant input, so they must not act on new values.
    extremes = network.inputs.apply(np.stack([X.min(axis=0), X.max(axis=0)]))
    idle = np.flatnonzero(np.abs(extremes).max(axis=0) < 1e-14) + 1
    network = replace(network, weights=network.weights * ~np.isin(structure.link_sources, idle))
    return likelihood.finished(network, problem.rows)


def _skills(problem: Problem, outcome: Outcome, tested: Tested) -> np.ndarray:
    """A target is judged on the scale on which it was fitted."""
    (fit, held), rows = tested, problem.rows
    scaled = each_class if fit.classifies else outcome.hyper.likelihood.scaling.apply
    trusted = ~np.isin(problem.row_numbers, fit.outliers)
    rows = rows._replace(targets=scaled(rows.targets), sample_weight=rows.sample_weight * trusted)
    skills = skill(rows, rows.take(held.rows), scaled(tested.outputs), fit.classifies)
    # A constant may beat the mean by chance. It has a skill only where the target is constant too.
    return (
        skills
        if fit.network.structure.used_inputs.size
        else np.where(skills < 1, skills.clip(max=0), 1)
    )


def _with_archive(problem: Problem, outcome: Outcome, tested: Tested) -> Fit:
    """Each length is judged on the rows that the search saw, so that their errors compare."""
    fit, others, least = tested.fit, [], np.inf
    chosen = Formula(fit.network, float(tested.error(problem.rows).mean()))
    if chosen.n_weights <= _MOST_CONSTANTS and problem.topology == "graph":
        chosen = chosen._replace(spread=_spread(problem, outcome))
    for posterior, description_length in outcome.archive:
        structure, likelihood = posterior.objective.structure, posterior.hyper.likelihood
        sample = problem.sample(n_rows := posterior.objective.data.n_rows)
        scores, chance = posterior.left_out.T[:n_rows], optimism(sample, description_length)
        with np.errstate(all="ignore"):
            network = _finished(sample, structure, posterior.weights, likelihood)
            held = HeldOut(np.arange(n_rows), scores, chance)
            error = float(Tested(replace(fit, network=network), held).error(sample.rows)[0])
        if structure.n_weights == chosen.n_weights and not outcome.left_out:
            chosen = chosen._replace(error=error)
        elif error < least:
            others.append(Formula(network, least := error))
    return fit.with_formulas(chosen, others)


def _spread(problem: Problem, outcome: Outcome) -> Spread | None:
    posterior = posterior_of(problem, outcome)
    now, best = posterior.hyper.beta, posterior.best_hyper.beta
    root = posterior.root * np.sqrt(now / best)
    spare = problem.rows.sample_weight.sum() - posterior.n_determined
    return Spread(root, max(float(spare), 1.0)) if np.isfinite(root).all() else None


def _resumed(problem: Problem, earlier: Fit) -> tuple[Problem, State] | None:
    """The earlier weights mean something only under the earlier scalings and likelihood."""
    network, models = earlier.network, earlier.error_models
    name = models[0].likelihood if models else problem.likelihoods[0].name
    offered = next((one for one in problem.likelihoods if one.name == name), None)
    warped = any(isinstance(link, WarpLink) for link in network.targets.transforms.values())
    if offered is None or warped or earlier.topology != problem.topology:
        return None
    scaling = replace(network.targets, transforms=offered.scaling.transforms)
    likelihood, population = replace(offered, scaling=scaling), []
    for solution in earlier.state.population:
        if (hyper := solution.hyper) is None:
            population.append(solution)
        elif hyper.likelihood.name == name:
            known = replace(likelihood, precision=hyper.beta)
            population.append(solution._replace(hyper=hyper._replace(likelihood=known)))
    problem = problem.revised(input_scaling=network.inputs, likelihoods=[likelihood])
    return problem, earlier.state._replace(population=population)
