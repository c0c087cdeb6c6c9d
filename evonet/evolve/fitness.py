"""The fitness that a toolbox's ``evaluate`` gives: less is better."""

import math
from collections.abc import Sequence

import numpy as np

from evonet.core.objective import TrainingSet
from evonet.core.posterior import Posterior
from evonet.core.structure import Structure

LEFT_OUT_SHARE = 0.4
_ROWS_THAT_OUTVOTE = 40  # among fewer, a row that the others cannot predict may well be real
_CLASS_CREDIT = 0.5  # for each determined weight: Laplace's method overcharges a classifier for it


def log_score(posterior: Posterior) -> float:
    """How probable a refined network makes the scaled targets, in nats.

    The evidence cannot see that a unit serves one odd row, and it is harsh on large networks. So
    it is averaged with the log-probability of each row when that row is left out, and may not
    exceed that. A row that depends on others cannot be left out alone.
    """
    data, score = posterior.objective.data, posterior.log_evidence
    if score > -math.inf and not posterior.hyper.likelihood.dependence:
        left_out = float(posterior.left_out_densities @ data.lines.sample_weight)
        score += LEFT_OUT_SHARE * (left_out - score)
        if data.n_rows >= _ROWS_THAT_OUTVOTE:
            score = min(score, left_out)
    return score if data.squared else score + _CLASS_CREDIT * posterior.n_determined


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
