"""One network's whole fit: preparation, training, and calibration."""

from dataclasses import replace

import numpy as np

from evonet.estimators.fit import Fit
from evonet.estimators.line import may_be_a_line, or_a_line
from evonet.network.network import Network
from evonet.network.objective import Objective
from evonet.network.rows import Rows
from evonet.preparation.preparing import prepare, weighted_for_the_mean
from evonet.search import Problem
from evonet.training.plan import Plan
from evonet.training.training import train
from evonet.uncertainty.held_out import HeldOut, held_out
from evonet.uncertainty.spread import Spread
from evonet.uncertainty.temperature import best_temperature


def fit_network(
    problem: Problem,
    plan: Plan,
    rng: np.random.Generator,
    *,
    warp: bool,
    robust: bool,
    averaged: bool,
    earlier: Fit | None,
) -> Fit:
    seed = int(rng.integers(2**32))
    if earlier:  # its weights mean something only under its own scalings
        inputs, targets = earlier.network.inputs, earlier.network.targets.without_gains()
        problem = problem.revised(input_scaling=inputs, target_scaling=targets)
        seed = earlier.outcome.seed
        rng = np.random.default_rng([int(rng.integers(2**32)), len(earlier.outcome.history)])
        preparation = prepare(problem, False, robust, seed)._replace(target_scaling=targets)
    else:
        preparation = prepare(problem, warp, robust, seed)
    kept = preparation.applied_to(problem)
    searched = weighted_for_the_mean(kept, seed)
    outcome = train(searched, plan, rng, earlier.outcome if earlier else None)
    outcome.seed = seed

    objective = searched.objective
    network = _deaf_to_constants(kept.network(outcome.weights), objective.rows.inputs)
    fit = Fit(network, outcome, np.sort(problem.row_numbers[preparation.outliers]))
    if problem.classes is not None:
        return fit if objective.squared else _with_temperature(fit, objective, averaged)
    held = held_out(objective, network.genome, outcome.prior)
    held = HeldOut(held.rows._replace(weights=kept.rows.weights[: len(held.scores)]), held.scores)
    network = _aimed_at_the_mean(network, kept.rows)
    fit = replace(fit, network=network, spread=Spread.calibrated(network, objective, held))
    return or_a_line(fit, held, kept) if may_be_a_line(problem, plan, outcome) else fit


def _with_temperature(fit: Fit, objective: Objective, averaged: bool) -> Fit:
    network, layers = fit.network, fit.network.layers
    held = held_out(objective, network.genome, fit.outcome.prior)
    temperature = best_temperature(held, network.architecture.output_activation == "softmax")
    if averaged:  # the mean of an ensemble does the other half of the softening
        temperature **= 0.5
    cooled = network.with_layers(
        output_weights=layers.output_weights / temperature,
        output_biases=layers.output_biases / temperature,
    )
    return replace(fit, network=cooled, temperature=temperature)


def _deaf_to_constants(network: Network, inputs: np.ndarray) -> Network:
    """Nothing has trained the weights of a constant input, so they must not act on new values."""
    constant = np.ptp(inputs, axis=0) < 1e-14
    weights, biases = network.layers[:2]
    return network.with_layers(
        input_weights=weights * ~constant[:, None],
        hidden_biases=biases + (inputs[0] * constant) @ weights,
    )


def _aimed_at_the_mean(network: Network, rows: Rows) -> Network:
    """Set each target warp's gain so that the predictions have the targets' mean."""
    if not network.targets.warps:
        return network
    means = rows.weights @ rows.targets / rows.weights.sum()
    predicted = rows.weights @ network.predict(rows.inputs) / rows.weights.sum()
    warps = {
        j: warp._replace(
            gain=float(np.clip((means[j] - warp.origin) / (predicted[j] - warp.origin), 0.5, 10))
        )
        for j, warp in network.targets.warps.items()
    }
    return replace(network, targets=replace(network.targets, warps=warps))
