"""A regressor's predictive standard deviation."""

from dataclasses import dataclass

import numpy as np
from scipy.special import ndtri

from evonet.network.network import Network
from evonet.network.objective import Objective
from evonet.network.sensitivity import with_ones
from evonet.uncertainty.held_out import HeldOut

COVERAGE = 0.9
Z_SCORE = float(ndtri((1 + COVERAGE) / 2))
_DRIFT = 0.5  # target deviations per input deviation, far outside the training range
_LEVERAGE_ROWS = 4096


@dataclass(frozen=True, eq=False)
class Spread:
    """Variance = noise² · (1 + leverage) + drift², for each target.

    The noise is log-linear in the network's score, the leverage is that of the output layer, and
    the drift grows with the distance outside the training range, where no fit can vouch for a
    prediction.
    """

    noise: np.ndarray  # at a score of zero, in the user's units
    noise_slope: np.ndarray
    score_range: np.ndarray  # (2, targets)
    leverage_root: np.ndarray  # (units + 1, units + 1)
    input_range: np.ndarray  # (2, inputs), scaled
    drift: np.ndarray

    @classmethod
    def calibrated(cls, network: Network, objective: Objective, held: HeldOut) -> "Spread":
        """Scaled so that the 90% interval holds 90% of the held-out rows."""
        architecture, (inputs, targets, weights) = network.architecture, held.rows
        actual = network.targets.without_gains().undo(targets)
        misses = np.abs(actual - network.targets.undo(architecture.outputs(held.scores)))

        sample = objective.rows.head(_LEVERAGE_ROWS)
        hidden = architecture.hidden(network.genome, sample.inputs)  # the held-out rows come first
        scores = architecture.scores(network.genome, hidden[: len(inputs)])
        design = with_ones(hidden)
        shares = sample.weights * (objective.total_weight / sample.weights.sum())
        values, vectors = np.linalg.eigh((design.T * shares) @ design)
        root = vectors / np.sqrt(np.maximum(values, 0) + 1e-3 + 1e-12 * values[-1])
        leverage = np.square(design[: len(inputs)] @ root).sum(axis=1, keepdims=True)

        slope = _noise_slope(scores, misses)
        score_range = np.stack([scores.min(axis=0), scores.max(axis=0)])
        relative = misses / np.exp(slope * scores) / np.sqrt(1 + leverage)
        # Few rows, and choices made on those same rows, both make the held-out misses look small.
        share = min(1.0, COVERAGE * (1 + 4 / objective.total_weight))
        noise = np.quantile(relative, share, axis=0, weights=weights, method="inverted_cdf")
        noise = np.maximum(noise / Z_SCORE, 1e-9 * network.targets.scale)
        every_row = objective.rows.inputs
        input_range = np.stack([every_row.min(axis=0), every_row.max(axis=0)])
        return cls(
            noise, slope, score_range, root, input_range, _DRIFT * np.ptp(actual, axis=0) / 4
        )

    def std(self, network: Network, X: np.ndarray) -> np.ndarray:
        """One column for each target."""
        architecture, layers = network.architecture, network.layers
        relevance = layers.input_weights**2 @ np.square(layers.output_weights).sum(axis=1)
        relevance = relevance / (relevance.sum() or 1)

        def of_chunk(chunk: np.ndarray) -> np.ndarray:
            inputs = network.inputs.apply(chunk)
            hidden = architecture.hidden(network.genome, inputs)
            scores = np.clip(architecture.scores(network.genome, hidden), *self.score_range)
            leverage = np.square(with_ones(hidden) @ self.leverage_root).sum(axis=1, keepdims=True)
            outside = inputs - np.clip(inputs, *self.input_range)
            distance = np.sqrt(outside**2 @ relevance)[:, None]
            noise = self.noise * np.exp(self.noise_slope * scores) * np.sqrt(1 + leverage)
            return np.hypot(noise, self.drift * distance * (distance / (1 + distance)))

        return network.in_chunks(of_chunk, X)


def _noise_slope(scores: np.ndarray, misses: np.ndarray) -> np.ndarray:
    """Of log |miss| on the score, shrunk towards zero where there are few rows."""
    logs = np.log(misses + 0.2 * misses.mean(axis=0) + np.finfo(float).tiny)
    centred = scores - scores.mean(axis=0)
    squares = np.square(centred).sum(axis=0)
    shrunk = squares * (1 + 20 / len(scores)) + 1e-6 * len(scores)
    return (centred * (logs - logs.mean(axis=0))).sum(axis=0) / shrunk
