"""Conformal prediction: how many deviations each side of an interval must reach."""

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
_FEW_CLUSTERS = 40  # whose quantiles say too little of the next one


def calibrate(
    residuals: np.ndarray, sample_weight: np.ndarray, clusters: np.ndarray | None = None
) -> tuple[float, np.ndarray]:
    """The deviation, and the tails below and above in that unit. Both give 90% intervals."""
    count = sample_weight.sum() if clusters is None else len(np.unique(clusters))
    share = min(1.0, LEVEL * (1 + 1 / min(count, len(residuals))))

    def quantile(values: np.ndarray, shares: np.ndarray | float) -> np.ndarray:
        return np.quantile(values, shares, weights=sample_weight, method="inverted_cdf")

    deviation = float(quantile(np.abs(residuals), share)) / Z_SCORE
    if not deviation:
        return 0.0, NORMAL_TAILS
    residuals, beyond = residuals / deviation, count * ndtr(-Z_SCORES)
    if clusters is not None and 1 < count < _FEW_CLUSTERS:
        tails = _tails_of_a_new_cluster(residuals, np.unique(clusters, return_inverse=True)[1])
        factor = float(np.interp(Z_SCORE, Z_SCORES, tails)) / Z_SCORE
        return deviation * factor, np.stack([tails, tails]) / factor
    seen = np.stack([quantile(side * residuals, ndtr(Z_SCORES)) for side in (-1, 1)])
    tails = _USUAL + (seen - _USUAL) * beyond / (beyond + _ROWS_IN_TAIL)
    tails = np.maximum.accumulate(np.maximum(tails, _LEAST_REACH * _USUAL) * (Z_SCORES > 0), axis=1)
    below, above = half_widths(tails, Z_SCORE)
    return deviation, tails * quantile(np.maximum(-residuals / below, residuals / above), share)


def half_widths(tails: np.ndarray, z: float) -> np.ndarray:
    """Below and above, for the level at which a normal interval would reach ``z`` deviations."""
    return np.array([np.interp(z, Z_SCORES, side) for side in tails]) * max(z / Z_SCORES[-1], 1)


def _tails_of_a_new_cluster(residuals: np.ndarray, clusters: np.ndarray) -> np.ndarray:
    """The clusters' means are few, and so get Student's t. The spread within them is well known."""
    means = np.bincount(clusters, residuals) / np.bincount(clusters)
    between = np.sqrt(np.mean(np.square(means))) * stdtrit(len(means) - 1, ndtr(Z_SCORES))
    return np.hypot(between, np.std(residuals - means[clusters]) * _USUAL)
