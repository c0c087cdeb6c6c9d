"""Calibrated probabilities: the scores are divided by one temperature."""

import numpy as np
from scipy.optimize import minimize_scalar

from evonet.calibration.held_out import HeldOut
from evonet.core.leave_one_out import log_likelihood
from evonet.core.objective import TrainingSet

_COLDEST = 0.7  # where no held-out row is wrong, nothing else would limit the sharpening


def best_temperature(table: TrainingSet, held: HeldOut) -> float:
    """The temperature with the least log-loss on the held-out rows.

    New rows will not have their optimism, and the loss of it grows with the scores.
    """
    data, scores, optimism = table.on(table.rows.take(held.rows)), held.scores, held.optimism

    def log_loss(log_temperature: float) -> float:
        sharpness = np.exp(-log_temperature)
        return optimism * sharpness - log_likelihood(data, scores * sharpness) / data.total_weight

    best = minimize_scalar(log_loss, bounds=(np.log(_COLDEST), 3), options={"xatol": 0.01})
    return float(np.exp(best.x))
