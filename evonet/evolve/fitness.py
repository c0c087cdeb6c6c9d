"""The fitness that a toolbox's ``evaluate`` gives. Both criteria return (loss, fitness) pairs."""

import math
from collections.abc import Callable, Sequence

import numpy as np

from evonet.core.leave_one_out import leave_one_out, log_likelihood
from evonet.core.objective import TrainingSet
from evonet.core.posterior import Posterior
from evonet.core.structure import Structure

_LEFT_OUT_SHARE = 0.4
_ROWS_THAT_OUTVOTE = 40  # among fewer, a row that the others cannot predict may well be real
_CLASS_CREDIT = 0.5  # for each determined weight: Laplace's method overcharges a classifier for it
_UNIT_COST, _CLASS_UNIT_COST = 1.0, 0.1  # in a dense layer, in nats


def negative_log_evidence(
    posterior: Posterior, description_length: Callable[[Structure], float]
) -> tuple[float, float]:
    """Per row, and with the structure's own improbability. It is for networks that are refined.

    The evidence cannot see that a unit serves one odd row, and it is harsh on large networks. So
    it is averaged with the log-probability of each row when that row is left out, and may not
    exceed that.
    """
    data, structure = posterior.objective.data, posterior.objective.structure
    log_probability = posterior.log_evidence
    if _LEFT_OUT_SHARE and log_probability > -math.inf:
        left_out = log_likelihood(data, leave_one_out(posterior))
        log_probability += _LEFT_OUT_SHARE * (left_out - log_probability)
        if data.n_rows >= _ROWS_THAT_OUTVOTE:
            log_probability = min(log_probability, left_out)
    if not data.squared:
        log_probability += _CLASS_CREDIT * posterior.n_determined
    fitness = (description_length(structure) - log_probability) / data.total_weight
    return posterior.error * data.loss_per_error, fitness


def akaike(
    data: TrainingSet,
    structures: Sequence[Structure],
    weights: np.ndarray,
    fewest: int,
    alpha: float,
) -> list[tuple[float, float]]:
    """The loss, the weight penalty, and how much worse each weight past the ``fewest`` would make
    the loss on new rows. The networks' weights lie end to end."""
    lengths = np.array([structure.n_weights for structure in structures])
    losses = data.losses(structures, weights)
    optimism = (lengths - fewest) * data.loss_per_error
    fitness = losses * (1 + optimism) if data.squared else losses + optimism
    if alpha:
        starts = lengths.cumsum() - lengths
        biases = np.array([s.starts[s.n_hidden : -1] for s in structures])  # the outputs' go free
        with np.errstate(over="ignore"):
            squares = np.square(weights)
        squares[starts[:, None] + biases] = 0
        penalties = alpha / 2 * np.add.reduceat(squares, starts)
        fitness += np.nan_to_num(penalties, nan=math.inf) * data.loss_per_error
    return list(zip(losses.tolist(), fitness.tolist(), strict=True))


def cost_of_layers(structure: Structure, squared: bool) -> float:
    return structure.n_hidden * (_UNIT_COST if squared else _CLASS_UNIT_COST)
