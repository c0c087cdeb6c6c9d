"""From the winner of a search to the network that predicts."""

from dataclasses import replace

import numpy as np

from evonet.core.network import Network
from evonet.core.refiners import Descent
from evonet.evolve.config import Solution
from evonet.evolve.evaluator import Evaluator
from evonet.evolve.individual import Individual, loss_of
from evonet.evolve.problem import Problem

_GROWTH = 4  # of the rows, from one stage to the next
_LEAST_STEPS = 4
# A unit may grow to this many times its largest training value, for each time that the signal
# exceeds the noise: a law that fits closely has earned more trust outside the rows.
_HEADROOM = 0.3
_LEAST_HEADROOM, _MOST_HEADROOM = 1.2, 100.0


def finish(
    evaluator: Evaluator, problem: Problem, winner: Individual, stages: list[Descent]
) -> None:
    """Refine on ever more rows, each time for fewer steps, since each start is nearer the end.

    Each descent joins ``stages`` as it starts, so that an interrupt loses nothing.
    """
    space, steps = evaluator.space, evaluator.refiner.max_iter
    structure, weights = space.structure(winner), space.weights(winner)
    prior, loss, n_rows = winner.prior, loss_of(winner), space.problem.n_rows
    whole = problem.objective(structure)
    while not stages or n_rows < problem.n_rows:
        n_rows *= _GROWTH
        if 2.5 * n_rows >= problem.n_rows or evaluator.stopping.out_of_time():
            n_rows = problem.n_rows
        stages.append(
            descent := evaluator.descent(whole.sample(n_rows), weights, prior, steps, rough=False)
        )
        descent.loss = loss
        evaluator.descend([descent])
        weights, prior, loss = descent.weights, descent.learnt_prior, descent.loss
        steps = max(steps // 3, min(steps, _LEAST_STEPS))


def network_of(problem: Problem, best: Solution) -> Network:
    """In the user's units, and kept from running wild outside the problem's rows."""
    X, network = problem.rows.inputs, problem.network(best.weights, best.structure)
    signal_to_noise = best.prior.beta**0.5 if best.prior else 1.0
    headroom = float(np.clip(_HEADROOM * signal_to_noise, _LEAST_HEADROOM, _MOST_HEADROOM))
    return _without_constant_inputs(network, X).limited(X, headroom)


def _without_constant_inputs(network: Network, X: np.ndarray) -> Network:
    """Nothing has trained the links from a constant input, so they must not act on new values."""
    extremes = network.inputs.apply(np.stack([X.min(axis=0), X.max(axis=0)]))
    idle = np.flatnonzero(np.abs(extremes).max(axis=0) < 1e-14) + 1
    trained = ~np.isin(network.structure.link_sources, idle)
    return replace(network, weights=network.weights * trained)
