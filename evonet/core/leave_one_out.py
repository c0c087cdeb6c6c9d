"""What a network would have said of each row, had it been fitted without that row."""

import math

import numpy as np

from evonet.core.functions import OUTPUT_ACTIVATIONS
from evonet.core.objective import TrainingSet
from evonet.core.posterior import LEAST_NOISE, Posterior

_MOST_LEVERAGE = 1 - 1e-6
_MOST_LEFT_OUT = 2.0  # of a row's weight; a larger one counts many observations


def leave_one_out(posterior: Posterior) -> np.ndarray:
    """The outputs' sums z, one column each, after one Newton step away from each row.

    With g and c the slope and the curvature of the row's error in z, and v the variance of z, the
    step is v·g/(1 − v·c). With several outputs, these are taken along the slope's direction.
    """
    data = posterior.objective.data
    trace = posterior.objective.trace(posterior.weights, every_input=False)
    _, targets, sample_weight = data.lines
    sums, activation = trace.values[-data.n_outputs :], data.output_activation
    outputs = OUTPUT_ACTIVATIONS[activation](sums.T).T
    slopes, curvatures = outputs - targets, np.ones_like(outputs)
    if activation == "logistic":
        curvatures = outputs * (1 - outputs)
        if data.squared:
            slopes, curvatures = slopes * curvatures, curvatures**2
    directions = slopes
    if len(sums) > 1:
        directions = slopes / np.sqrt(np.square(slopes).sum(axis=0) + 1e-300)
        if activation == "softmax":
            curvatures = outputs * np.square(directions - (outputs * directions).sum(axis=0))
        else:
            curvatures *= np.square(directions)
    curvatures = curvatures.sum(axis=0)
    variances = posterior.sum_variances(trace, directions, sample_weight * curvatures)
    variances = variances * (posterior.prior.beta * np.minimum(sample_weight, _MOST_LEFT_OUT))
    steps = variances / np.maximum(1 - variances * curvatures, 1 - _MOST_LEVERAGE)
    return (sums + steps * slopes).T[: data.n_rows]


def log_likelihood(data: TrainingSet, sums: np.ndarray) -> float:
    """Of the targets, given these sums for the outputs."""
    outputs = OUTPUT_ACTIVATIONS[data.output_activation](sums)
    (_, targets, sample_weight), count = data.rows, data.n_observations
    if data.squared:
        variance = max((sample_weight @ np.square(outputs - targets)).sum() / count, LEAST_NOISE)
        return -count * (1 + math.log(2 * math.pi * variance)) / 2
    chances = targets * outputs
    if data.output_activation == "softmax":
        chances = chances.sum(axis=1, keepdims=True)
    else:
        chances += (1 - targets) * (1 - outputs)
    return float((sample_weight @ np.log(chances + least_probability(data))).sum())


def least_probability(data: TrainingSet) -> float:
    """N rows cannot show that a mistake is much rarer than one in N."""
    return 1 / (max(data.total_weight, 100) * max(data.n_outputs, 2))
