"""Calibrated probabilities: the scores are divided by one temperature."""

import numpy as np
from scipy.optimize import minimize_scalar

from evonet.calibration.held_out import HeldOut
from evonet.core.objective import TrainingSet

_COLDEST = 0.7  # where no held-out row is wrong, nothing else would limit the sharpening


def best_temperature(table: TrainingSet, held: HeldOut) -> float:
    """The temperature with the least log-loss on the held-out rows.

    New rows will do worse by the optimism, whose cost grows with the scores.
    """
    data = table.take(held.rows)
    lines = data.rows._replace(targets=data.rows.targets.T)

    def log_loss(log_temperature: float) -> float:
        sharpness = np.exp(-log_temperature)
        densities = data.likelihood.log_densities(held.scores.T * sharpness, lines)
        return held.optimism * sharpness - densities @ lines.sample_weight / data.total_weight

    best = minimize_scalar(log_loss, bounds=(np.log(_COLDEST), 3), options={"xatol": 0.01})
    return float(np.exp(best.x))
