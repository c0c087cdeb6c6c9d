"""The shape of the residuals: how many deviations each side of an interval must reach."""

import numpy as np
from scipy.special import ndtr, ndtri, stdtrit

LEVEL = 0.9  # at which the deviation itself is calibrated
Z_SCORE = float(ndtri((1 + LEVEL) / 2))
Z_SCORES = np.array([0.0, 0.67, 1.28, Z_SCORE, 1.96, 2.58, 3.29])  # at which tails are tabulated
NORMAL_TAILS = np.stack([Z_SCORES, Z_SCORES])
# Where the rows are too few to show a tail, it is taken to be a little heavier than normal.
_USUAL = stdtrit(7, ndtr(Z_SCORES)) * (Z_SCORE / stdtrit(7, ndtr(Z_SCORE)))
_ROWS_IN_TAIL = 5  # with so many beyond a point, they count as much as the usual shape
_LEAST_REACH = 0.3  # of the usual one, so that an interval always holds its prediction


def calibrate(
    residuals: np.ndarray, sample_weight: np.ndarray, n_independent: int
) -> tuple[float, np.ndarray]:
    """The deviation, and the tails below and above in that unit. Both give 90% intervals."""
    count = min(sample_weight.sum(), n_independent)
    share = min(1.0, LEVEL * (1 + 1 / count))

    def quantile(values: np.ndarray, shares: np.ndarray | float) -> np.ndarray:
        return np.quantile(values, shares, weights=sample_weight, method="inverted_cdf")

    deviation = float(quantile(np.abs(residuals), share)) / Z_SCORE
    if not deviation:
        return 0.0, NORMAL_TAILS
    residuals, beyond = residuals / deviation, count * ndtr(-Z_SCORES)
    seen = np.stack([quantile(side * residuals, ndtr(Z_SCORES)) for side in (-1, 1)])
    tails = _USUAL + (seen - _USUAL) * beyond / (beyond + _ROWS_IN_TAIL)
    tails = np.maximum.accumulate(np.maximum(tails, _LEAST_REACH * _USUAL) * (Z_SCORES > 0), axis=1)
    below, above = reach(tails, Z_SCORE)
    return deviation, tails * quantile(np.maximum(-residuals / below, residuals / above), share)


def reach(tails: np.ndarray, z: float) -> np.ndarray:
    """Below and above, for the level at which a normal interval would reach ``z`` deviations."""
    return np.array([np.interp(z, Z_SCORES, side) for side in tails]) * max(z / Z_SCORES[-1], 1)
