"""One network's whole fit: preparation, training, and calibration."""

from dataclasses import dataclass, replace

import numpy as np

from evonet.network.network import Network
from evonet.network.rows import Rows
from evonet.preparation.preparing import prepare, weighted_for_the_mean
from evonet.search import Problem
from evonet.training.plan import Outcome, Plan
from evonet.training.training import train
from evonet.uncertainty.held_out import held_out
from evonet.uncertainty.spread import Spread
from evonet.uncertainty.temperature import best_temperature


@dataclass(frozen=True, eq=False)
class Fit:
    network: Network
    outcome: Outcome
    outliers: np.ndarray  # row numbers
    spread: Spread | None = None
    temperature: float = 1.0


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
        problem, seed = (
            problem.revised(input_scaling=inputs, target_scaling=targets),
            earlier.outcome.seed,
        )
        rng = np.random.default_rng([int(rng.integers(2**32)), len(earlier.outcome.history)])
        preparation = prepare(problem, False, robust, seed)._replace(target_scaling=targets)
    else:
        preparation = prepare(problem, warp, robust, seed)
    outliers = np.sort(problem.row_numbers[preparation.outliers])
    problem = preparation.applied_to(problem)
    searched = weighted_for_the_mean(problem, seed)
    outcome = train(searched, plan, rng, earlier.outcome if earlier else None)
    outcome.seed = seed

    objective = searched.objective
    network = _deaf_to_constants(problem.network(outcome.weights), objective.rows.inputs)
    if problem.classes is not None and objective.squared:
        return Fit(network, outcome, outliers)
    held = held_out(objective, network.genome, outcome.prior)
    if problem.classes is None:
        network = _aimed_at_the_mean(network, problem.rows)
        held = held._replace(
            rows=held.rows._replace(weights=problem.rows.weights[: len(held.scores)])
        )
        return Fit(network, outcome, outliers, Spread.calibrated(network, objective, held))
    temperature = best_temperature(held, network.architecture.output_activation == "softmax")
    if averaged:  # the mean of an ensemble does the other half of the softening
        temperature **= 0.5
    network = network.with_layers(
        output_weights=network.layers.output_weights / temperature,
        output_biases=network.layers.output_biases / temperature,
    )
    return Fit(network, outcome, outliers, temperature=temperature)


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
