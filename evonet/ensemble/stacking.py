"""The share of the members' mean and that of the radial layer, from held-out rows."""

from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize
from scipy.special import softmax

from evonet.core.rows import Rows

LEAST_GAIN = 3.0  # in nats; the layer was tuned on the same rows, and wins some by chance
_FIRST_GAINS = 0.5, 2.0
_MOST_GAINS = 3.0, 30.0  # where no held-out row is wrong, nothing else limits the sharpening


class Stack(NamedTuple):
    """Both gains are given for each target or class."""

    mean_gains: np.ndarray
    radial_gains: np.ndarray
    outputs: np.ndarray  # for the held-out rows


def beats(rows: Rows, outputs: np.ndarray, others: np.ndarray, optimism: float = 0) -> np.ndarray:
    """For each target, whether these outputs, less their optimism, are clearly the likelier."""
    errors = np.stack([outputs, others]) - rows.targets
    ours, theirs = rows.sample_weight @ np.square(
        errors / (np.abs(errors).max(axis=(0, 1)) + 1e-300)
    )
    return ours < theirs * np.exp(-2 * (LEAST_GAIN / rows.sample_weight.sum() + optimism))


def stack_targets(
    rows: Rows, mean: np.ndarray, radial: np.ndarray | None, optimism: float
) -> Stack:
    """By least squares, with gains that add up to 1. The mean is charged its ``optimism``."""
    if radial is None:
        return Stack(np.ones(mean.shape[1]), np.zeros(mean.shape[1]), mean)
    _, actual, sample_weight, _ = rows
    unit = np.abs(actual - mean).max(axis=0) + np.abs(radial - mean).max(axis=0) + 1e-300
    residuals, lead = (actual - mean) / unit, (radial - mean) / unit  # so that no square overflows
    squares, spread = sample_weight @ np.square(residuals), sample_weight @ np.square(lead) + 1e-30
    excess = squares * np.expm1(2 * optimism)
    pull = sample_weight @ (residuals * lead)
    gains = np.clip((pull + excess / 2) / spread, 0, 1)
    gains *= beats(rows, mean + np.clip(pull / spread, 0, 1) * lead * unit, mean)
    return Stack(1 - gains, gains, mean + gains * lead * unit)


def stack_classes(rows: Rows, mean: np.ndarray, radial: np.ndarray | None, floor: float) -> Stack:
    """By log-loss. The targets have a column for each class, and ``floor`` is least probability."""
    _, actual, sample_weight, _ = rows
    scores = np.stack([np.log(mean), 0 * mean if radial is None else radial])
    total = sample_weight.sum()

    def loss(gains: np.ndarray) -> tuple[float, np.ndarray]:
        chances = softmax(np.tensordot(gains, scores, 1), axis=1)
        right = (chances * actual).sum(axis=1)
        slopes = (chances - actual) * (sample_weight * right / (right + floor))[:, None]
        return -sample_weight @ np.log(right + floor) / total, np.tensordot(scores, slopes) / total

    alone, both = (
        minimize(loss, _FIRST_GAINS, method="SLSQP", jac=True, bounds=bounds, tol=1e-7)
        for bounds in ([(0, _MOST_GAINS[0]), (0, most)] for most in (0, _MOST_GAINS[1]))
    )
    gains = both.x if total * (alone.fun - both.fun) > LEAST_GAIN else alone.x * [1, 0]
    mean_gains, radial_gains = np.outer(gains, np.ones(actual.shape[1]))
    return Stack(mean_gains, radial_gains, softmax(np.tensordot(gains, scores, 1), axis=1))
