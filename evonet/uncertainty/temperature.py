"""Calibrated probabilities: the scores are divided by one temperature."""

import numpy as np
from scipy.optimize import minimize_scalar
from scipy.special import log_expit, log_softmax

from evonet.uncertainty.held_out import HeldOut

_COLDEST = 0.6  # where no held-out row is wrong, nothing else would limit the sharpening


def best_temperature(held: HeldOut, softmax: bool) -> float:
    """The temperature with the least held-out log-loss."""
    (_, targets, weights), scores = held

    def log_loss(log_temperature: float) -> float:
        cooled = scores / np.exp(log_temperature)
        if softmax:
            return -weights @ (targets * log_softmax(cooled, axis=1)).sum(axis=1)
        return -weights @ (log_expit(cooled) - (1 - targets) * cooled).sum(axis=1)

    best = minimize_scalar(log_loss, bounds=(np.log(_COLDEST), 3), options={"xatol": 0.01})
    return float(np.exp(best.x))
