"""A regressor's predictive standard deviation."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy.special import ndtri

from evonet.network.network import Network
from evonet.network.rows import Rows
from evonet.network.structure import BIAS, Structure, Unit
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
    leverage_roots: list[np.ndarray]  # for each target, a square over the columns of `_basis`
    input_range: np.ndarray  # (2, scaled inputs)
    drift: np.ndarray

    @classmethod
    def calibrated(cls, network: Network, rows: Rows, held: HeldOut, luck: float) -> "Spread":
        """Scaled so that the 90% interval holds 90% of the held-out rows, which come first.

        The structure was chosen on these same rows, and has had ``luck`` nats for each of them.
        """
        actual, total_weight = rows.targets[: len(held.scores)], rows.weights.sum()
        misses = np.abs(actual - network.outputs(held.scores))
        sample = rows.head(max(_LEVERAGE_ROWS, len(actual)))
        values, roots = network.values(sample.inputs), []
        shares = sample.weights * (total_weight / sample.weights.sum())
        for basis in _bases(network, values):
            strengths, axes = np.linalg.eigh((basis * shares) @ basis.T)
            roots.append(axes / np.sqrt(np.maximum(strengths, 0) + 1e-3 + 1e-12 * strengths[-1]))
        values = values[:, : len(actual)]
        scores, leverage = network.scores(values), _leverage(network, values, roots)

        slope = _noise_slope(scores, misses)
        score_range = np.stack([scores.min(axis=0), scores.max(axis=0)])
        relative = misses / np.exp(slope * scores) / np.sqrt(1 + leverage)
        # Few rows, and choices made on those same rows, both make the held-out misses look small.
        share, weights = min(1.0, COVERAGE * (1 + 4 / total_weight)), held.rows.weights
        noise = np.quantile(relative, share, axis=0, weights=weights, method="inverted_cdf")
        noise = np.maximum(noise * np.exp(min(luck, 1)) / Z_SCORE, 1e-9 * network.targets.scale)
        # Every transform rises with its input, so the extremes stay the extremes.
        extremes = np.stack([rows.inputs.min(axis=0), rows.inputs.max(axis=0)])
        drift = _DRIFT * np.ptp(actual, axis=0) / 4
        return cls(noise, slope, score_range, roots, network.inputs.apply(extremes), drift)

    def std(self, network: Network, X: np.ndarray) -> np.ndarray:
        """One column for each target."""
        structure = network.compact.structure
        relevance = structure.strengths(network.weights)[1 : structure.first_unit]
        relevance = relevance / (relevance.sum() or 1)
        low, high = self.input_range[:, network.structure.used_inputs, None]

        def of_chunk(values: np.ndarray) -> np.ndarray:
            inputs = values[1 : structure.first_unit]
            distance = np.sqrt(relevance @ np.square(inputs - np.clip(inputs, low, high)))[:, None]
            noise = self.noise * np.exp(
                self.noise_slope * np.clip(network.scores(values), *self.score_range)
            )
            noise *= np.sqrt(1 + _leverage(network, values, self.leverage_roots))
            return np.hypot(noise, self.drift * distance * (distance / (1 + distance)))

        return network.in_chunks(of_chunk, X)


def basis_size(structure: Structure, output: Unit) -> int:
    """The lines of one of ``_bases``."""
    n_hidden = sum(source >= structure.first_unit for source in output.sources)
    return n_hidden + any(BIAS < source < structure.first_unit for source in output.sources) + 1


def _bases(network: Network, values: np.ndarray) -> Iterator[np.ndarray]:
    """For each output: the hidden units that feed it, its direct links as one sum, and ones."""
    structure = network.compact.structure
    for _, unit, weights in list(structure.walk(network.weights))[structure.n_hidden :]:
        sources = np.array(unit.sources)
        direct = (sources > BIAS) & (sources < structure.first_unit)
        line = [weights[direct] @ values[sources[direct]]] if direct.any() else []
        yield np.vstack([values[sources[sources >= structure.first_unit]], *line, values[BIAS]])


def _leverage(network: Network, values: np.ndarray, roots: list[np.ndarray]) -> np.ndarray:
    pairs = zip(_bases(network, values), roots, strict=True)
    return np.column_stack([np.square(root.T @ basis).sum(axis=0) for basis, root in pairs])


def _noise_slope(scores: np.ndarray, misses: np.ndarray) -> np.ndarray:
    """Of log |miss| on the score, shrunk towards zero where there are few rows."""
    logs = np.log(misses + 0.2 * misses.mean(axis=0) + np.finfo(float).tiny)
    centred = scores - scores.mean(axis=0)
    squares = np.square(centred).sum(axis=0)
    shrunk = squares * (1 + 20 / len(scores)) + 1e-6 * len(scores)
    return (centred * (logs - logs.mean(axis=0))).sum(axis=0) / shrunk
