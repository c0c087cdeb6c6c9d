"""Crossover that keeps the most useful hidden units of both parents and of some new ones."""

import numpy as np

from evonet.network.architecture import Layers
from evonet.network.objective import Objective
from evonet.network.prior import Prior
from evonet.network.rows import Rows
from evonet.search.individual import Individual
from evonet.search.space import Space

_MOST_ROWS = 1024
_N_FRESH = 16
_MOST_FORGOTTEN = 2
_SIZE_SPREAD = 1.8
_MOST_INPUTS_FOR_A_LINE = 200


def pool(firsts: list[Individual], seconds: list[Individual], *, space: Space) -> None:
    """Each child is its parents' and some random units, pruned to about its own parent's size."""
    objective, rng = space.problem.objective, space.rng
    architecture, (low, high) = objective.architecture, space.problem.sizes
    for pair in zip(firsts, seconds, strict=True):
        genomes = [space.decode(parent) for parent in pair]
        for child, own, other in zip(pair, genomes, genomes[::-1], strict=True):
            size = architecture.size(own) + round(rng.normal(0, _SIZE_SPREAD))
            # Units trained together outbid any newcomer, so a child first forgets some of its own.
            kept = rng.permutation(architecture.units(own))[rng.integers(_MOST_FORGOTTEN) + 1 :]
            theirs = architecture.units(other)[: 0 if np.array_equal(own, other) else None]
            units = np.vstack([kept, theirs, fresh_units(objective, child.prior, rng)])
            genome = best_units(objective, own, child.prior, units, min(max(size, low), high))
            child.genes = space.coding.encode(genome)


def fresh_units(objective: Objective, prior: Prior | None, rng: np.random.Generator) -> np.ndarray:
    """Random units that use the inputs which have proved relevant, and bend near some row."""
    architecture, inputs = objective.architecture, objective.rows.inputs
    units, n = architecture.random_units(_N_FRESH, rng), architecture.n_inputs
    relevance = prior.alphas[:n] ** -0.5 if prior else np.ones(n)
    sharpness = np.exp(rng.random((_N_FRESH, 1)))
    units[:, :n] *= sharpness * (relevance / np.sqrt(np.mean(relevance**2)))
    anchors = inputs[(rng.random(_N_FRESH) * len(inputs)).astype(int)]
    units[:, n] = -np.einsum("ij,ij->i", units[:, :n], anchors)
    if n <= _MOST_INPUTS_FOR_A_LINE:
        # One is the best straight line, in a unit's straight middle: descent is slow to get there.
        inputs, targets, weights = objective.rows.head(_MOST_ROWS)
        target, weighted = targets[:, rng.integers(targets.shape[1])], inputs.T * weights
        gram = weighted @ inputs
        ridge = prior.alphas[:n] * prior.alphas[-2] / prior.beta if prior else 1.0
        gram[np.diag_indices(n)] += ridge + 1e-10 * gram.diagonal()
        line = np.linalg.solve(gram, weighted @ (target - target.mean()))
        units[0, :n], units[0, n] = (
            line * 10 ** rng.uniform(-2, 0) / ((inputs @ line).std() or 1),
            0,
        )
    return units


def best_units(
    objective: Objective, parent: np.ndarray, prior: Prior | None, units: np.ndarray, size: int
) -> np.ndarray:
    """Solve the output layer by ridge regression, and drop the unit missed least until ``size``."""
    architecture, n = objective.architecture, objective.architecture.n_inputs
    inputs, targets, weights = _as_least_squares(objective, parent)
    pooled = np.concatenate([np.zeros(architecture.n_outputs), units.ravel()])
    design = np.column_stack([np.ones(len(inputs)), architecture.hidden(pooled, inputs)])
    weighted = design.T * weights
    gram = weighted @ design
    ridge = prior.alphas[-2] / prior.beta if prior else 1e-3 * weights.mean()
    gram[np.diag_indices_from(gram)] += ridge + 1e-10 * gram.diagonal()
    inverse = np.linalg.inv(gram)
    solution = inverse @ (weighted @ targets)

    kept = list(range(1, len(gram)))
    while len(kept) > size:
        missed = np.square(solution).sum(axis=1)[kept] / inverse.diagonal()[kept]
        unit = kept.pop(missed.argmin())
        column = inverse[:, unit, None] / inverse[unit, unit]
        solution -= column * solution[unit]
        inverse -= column * inverse[unit]
    chosen = units[np.array(kept) - 1]
    return architecture.join(Layers(chosen[:, :n].T, chosen[:, n], solution[kept], solution[0]))


def _as_least_squares(objective: Objective, parent: np.ndarray) -> Rows:
    """A sample of rows whose targets are scores: one Newton step on from the parent's."""
    architecture, (inputs, targets, weights) = (
        objective.architecture,
        objective.rows.head(_MOST_ROWS),
    )
    weights = weights * (objective.total_weight / weights.sum())
    if architecture.output_activation == "identity":
        return Rows(inputs, targets, weights)
    scores = architecture.scores(parent, architecture.hidden(parent, inputs))
    outputs = architecture.outputs(scores)
    slopes = (outputs * (1 - outputs)).max(axis=1) + 0.003  # so that sure rows keep some say
    stepped = scores + (targets - outputs) / slopes[:, None]
    return Rows(inputs, stepped, weights * (slopes**2 if objective.squared else slopes))
