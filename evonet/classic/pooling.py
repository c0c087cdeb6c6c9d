"""Crossover that keeps the most useful hidden units of both parents and of some new ones.

It is for one dense layer. A *unit* here is a row of its input weights and then its bias.
"""

import numpy as np

from evonet.core.kernels.activations import activated
from evonet.core.kernels.priors import HIDDEN_TO_OUTPUT
from evonet.core.objective import TrainingSet
from evonet.core.prior import Hyperparameters
from evonet.evolve.individual import Individual
from evonet.evolve.space import LayerSpace

_MOST_ROWS = 1024
_N_FRESH = 16
_MOST_FORGOTTEN = 2
_SIZE_SPREAD = 1.8


def pool(firsts: list[Individual], seconds: list[Individual], *, space: LayerSpace) -> None:
    """Each child is its parents' and some random units, pruned to about its own parent's size."""
    rng, (low, high) = space.rng, space.sizes
    for pair in zip(firsts, seconds, strict=True):
        parents = [_units(space, space.decode(parent)) for parent in pair]
        for child, mine, other in zip(pair, parents, parents[::-1], strict=True):
            size = min(max(len(mine) + round(rng.normal(0, _SIZE_SPREAD)), low), high)
            # Units trained together outbid any newcomer, so a child first forgets some of its own.
            kept = rng.permutation(mine)[rng.integers(_MOST_FORGOTTEN) + 1 :]
            theirs = other[: 0 if np.array_equal(mine, other) else None]
            units = np.vstack([kept, theirs, _fresh_units(space, mine)])
            child.genes = space.coding.encode(_best_units(space, child, units, size))


def _units(space: LayerSpace, genome: np.ndarray) -> np.ndarray:
    layers = space.layers
    return genome[layers.n_outputs :].reshape(-1, layers.unit_length)[:, : layers.n_inputs + 1]


def _fresh_units(space: LayerSpace, parent: np.ndarray) -> np.ndarray:
    """Random units that use the inputs which the parent does, and bend near some row."""
    rng, inputs = space.rng, space.problem.data.rows.inputs
    units = _units(space, space.layers.random_genome(_N_FRESH, rng))
    relevance = np.square(parent[:, :-1]).sum(axis=0)
    relevance = np.sqrt(0.8 * relevance / (relevance.mean() or 1) + 0.2)
    units[:, :-1] *= np.exp(rng.random((_N_FRESH, 1))) * relevance
    anchors = inputs[(rng.random(_N_FRESH) * len(inputs)).astype(int)]
    units[:, -1] = -np.einsum("ij,ij->i", units[:, :-1], anchors)
    return units


def _best_units(space: LayerSpace, parent: Individual, units: np.ndarray, size: int) -> np.ndarray:
    """Solve the output layer by ridge regression, and drop the least useful unit until ``size``."""
    data, hyper = space.problem.data.sample(_MOST_ROWS), parent.hyper
    targets, weights = _as_least_squares(space, parent, data)
    hidden = activated(space.layers.activation, np.roll(units, 1, axis=1) @ data.inputs)
    design = np.vstack([data.inputs[:1], hidden])
    weighted = design * weights
    gram = weighted @ design.T
    gram[np.diag_indices_from(gram)] += _ridge(hyper, weights) + 1e-10 * gram.diagonal()
    inverse = np.linalg.inv(gram)
    solution = inverse @ (weighted @ targets.T)

    kept = list(range(1, len(gram)))
    while len(kept) > size:
        saliencies = np.square(solution).sum(axis=1)[kept] / inverse.diagonal()[kept]
        unit = kept.pop(saliencies.argmin())
        column = inverse[:, unit, None] / inverse[unit, unit]
        solution -= column * solution[unit]
        inverse -= column * inverse[unit]
    return np.append(solution[0], np.hstack([units[np.array(kept) - 1], solution[kept]]))


def _ridge(hyper: Hyperparameters | None, weights: np.ndarray) -> float:
    return hyper.precisions[HIDDEN_TO_OUTPUT] / hyper.beta if hyper else 1e-3 * weights.mean()


def _as_least_squares(
    space: LayerSpace, parent: Individual, data: TrainingSet
) -> tuple[np.ndarray, np.ndarray]:
    """Targets for the outputs' sums, one Newton step on from the parent's; and row weights."""
    _, targets, weights, _ = data.lines
    weights = weights * (space.problem.data.total_weight / data.total_weight)
    if data.likelihood.activation == "identity" and data.likelihood.scale_free:
        return targets, weights
    objective = space.objective(parent).sample(data.n_rows)
    sums = objective.trace(space.weights(parent)).values[-data.n_outputs :]
    _, slopes, curvatures = objective.likelihood.terms(sums, targets)
    if objective.likelihood.activation == "softmax":
        curvatures = curvatures * (1 - curvatures)
    curvatures = curvatures.max(axis=0) + 0.003  # so that sure rows keep some say
    return sums - slopes / curvatures, weights * curvatures
