"""Rows whose targets look like gross errors."""

import numpy as np

from evonet.calibration.held_out import HeldOut
from evonet.core.network import Network
from evonet.core.rows import Rows
from evonet.core.scaling import median_and_spread

_NOISE_DEVIATIONS = 6  # a gross error is this many times the usual miss,
_TARGET_DEVIATIONS = 1.5  # and this many times the spread of the target itself
_LEAST_ROWS = 20


def suspect_rows(network: Network, rows: Rows, held: HeldOut) -> np.ndarray:
    """A mask of the rows that the other rows cannot explain.

    A rare extreme that is real is not among them, because its neighbours predict it.
    """
    if len(rows.sample_weight) < _LEAST_ROWS:
        return np.zeros(len(rows.sample_weight), bool)
    predicted = network.predict(rows.inputs)
    predicted[held.rows] = network.outputs(held.scores)
    residuals = rows.targets - predicted
    middle, noise = median_and_spread(residuals)
    centre, spread = median_and_spread(rows.targets)
    # A row that is expected to be extreme is allowed a larger miss.
    usual = np.hypot(spread, predicted + middle - centre)
    limit = np.maximum(_NOISE_DEVIATIONS * noise, _TARGET_DEVIATIONS * usual)
    return (np.abs(residuals - middle) > np.where(spread > 0, limit, np.inf)).any(axis=1)
