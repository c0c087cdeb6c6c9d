"""One network's whole fit: training, and then calibration."""

from dataclasses import replace

import numpy as np

from evonet.bayes.leave_one_out import least_probability
from evonet.estimators.fit import Fit
from evonet.estimators.joining import joined, shares_of, single_target
from evonet.network.network import Network
from evonet.search import Problem
from evonet.training.plan import Plan, Solution
from evonet.training.training import train
from evonet.uncertainty.held_out import held_out
from evonet.uncertainty.spread import Spread
from evonet.uncertainty.suspects import suspect_rows
from evonet.uncertainty.temperature import best_temperature

# A unit may grow to this many times its largest training value, for each time that the signal
# exceeds the noise: a law that fits closely has earned more trust outside the rows.
_HEADROOM = 0.3
_LEAST_HEADROOM, _MOST_HEADROOM = 1.2, 100.0


def fit_network(
    problem: Problem, plan: Plan, rng: np.random.Generator, earlier: Fit | None, averaged: bool
) -> Fit:
    """``earlier`` is for a warm start, and ``averaged`` says that this is one of an ensemble."""
    if problem.topology == "graph" and problem.classes is None and problem.n_outputs > 1:
        return _fit_each_target(problem, plan, rng, earlier)
    if earlier and earlier.topology == problem.topology and not earlier.network.targets.transforms:
        # Its weights mean something only under its own scalings.
        inputs, targets = earlier.network.inputs, earlier.network.targets
        problem = problem.revised(input_scaling=inputs, target_scaling=targets)
        rng = np.random.default_rng([int(rng.integers(2**32)), len(earlier.outcome.history)])
    else:
        earlier = None
    outcome = train(problem, plan, rng, earlier.outcome if earlier else None)

    structure, weights, prior = outcome.best
    objective = problem.objective(structure)
    fit = Fit(_network(problem, outcome.best), problem.topology, outcome)
    if problem.classes is not None:
        fit = replace(fit, least_probability=least_probability(objective.data))
        if objective.data.squared:
            return fit
    held, luck = held_out(objective, weights, prior), outcome.luck / objective.data.total_weight
    if problem.classes is None:
        suspects = np.sort(problem.row_numbers[suspect_rows(fit.network, problem.rows, held)])
        return replace(
            fit, spread=Spread.calibrated(fit.network, problem.rows, held, luck), suspects=suspects
        )
    temperature = best_temperature(objective.data.on(held.rows), held.scores, luck)
    if averaged:  # the mean of an ensemble does the other half of the softening
        temperature **= 0.5
    cooled = fit.network.weights.copy()
    cooled[structure.starts[structure.n_hidden] :] /= temperature
    return replace(fit, network=replace(fit.network, weights=cooled), temperature=temperature)


def _fit_each_target(
    problem: Problem, plan: Plan, rng: np.random.Generator, earlier: Fit | None
) -> Fit:
    """Each target has its own noise and needs its own terms, so each gets its own search."""
    fits: list[Fit] = []
    for target in range(problem.n_outputs):
        own_problem, own_plan = shares_of(problem, plan, fits)
        fits.append(fit_network(own_problem, own_plan, rng, single_target(earlier, target), False))
    return joined(fits)


def _network(problem: Problem, best: Solution) -> Network:
    network = _deaf_to_constants(problem.network(best.weights, best.structure), problem.rows.inputs)
    signal_to_noise = best.prior.beta**0.5 if best.prior else 1.0
    headroom = float(np.clip(_HEADROOM * signal_to_noise, _LEAST_HEADROOM, _MOST_HEADROOM))
    return network.limited(problem.rows.inputs, headroom)


def _deaf_to_constants(network: Network, X: np.ndarray) -> Network:
    """Nothing has trained the links from a constant input, so they must not act on new values."""
    extremes = network.inputs.apply(np.stack([X.min(axis=0), X.max(axis=0)]))
    idle = np.flatnonzero(np.abs(extremes).max(axis=0) < 1e-14) + 1
    return replace(
        network, weights=network.weights * ~np.isin(network.structure.link_sources, idle)
    )
