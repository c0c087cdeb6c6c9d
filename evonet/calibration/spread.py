"""How far a regressor's prediction may be off."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from evonet.calibration.conformal import calibrate
from evonet.calibration.held_out import HeldOut
from evonet.calibration.noise import Term, noise_terms, relative_noise
from evonet.core.network import Network
from evonet.core.rows import Rows
from evonet.core.scaling import LogTarget
from evonet.core.structure import BIAS, Structure, Unit

_DRIFT = 0.5  # target deviations per input deviation, far outside the training range
_LEVERAGE_ROWS = 4096
_MOST_FEATURES = 64  # that the noise may depend on; past this, only the network's own


class Spread(NamedTuple):
    """Of one target: its variance is noise² · (1 + leverage) + drift².

    The leverage is that of the output layer. The drift grows with the distance outside the
    training range, where no fit can vouch for a prediction.
    """

    noise: float  # where the terms add up to zero; see `_units`
    noise_terms: list[Term]
    tails: np.ndarray
    leverage_root: np.ndarray  # a square over the lines of `_bases`
    input_range: np.ndarray  # (2, scaled inputs)
    drift: float
    least_target: float


def calibrated_spreads(network: Network, rows: Rows, held: HeldOut) -> list[Spread]:
    """One for each target, scaled so that the 90% interval holds 90% of the held-out rows."""
    sample = rows.head(_LEVERAGE_ROWS)
    shares, roots = (
        sample.sample_weight * (rows.sample_weight.sum() / sample.sample_weight.sum()),
        [],
    )
    for basis in _bases(network, network.values(sample.inputs)):
        relevances, axes = np.linalg.eigh((basis * shares) @ basis.T)
        roots.append(axes / np.sqrt(np.maximum(relevances, 0) + 1e-3 + 1e-12 * relevances[-1]))
    X, actual, sample_weight = rows.take(held.rows)
    residuals, values = actual - network.outputs(held.scores), network.values(X)
    residuals /= _units(network, held.scores) * np.sqrt(1 + _leverage(network, values, roots))
    # Every transform rises with its input, so the extremes stay the extremes.
    extremes = network.inputs.apply(np.stack([rows.inputs.min(axis=0), rows.inputs.max(axis=0)]))
    features = np.arange(X.shape[1])
    if len(features) > _MOST_FEATURES:
        features = np.argsort(-network.relevances(X.shape[1]))[: _MOST_FEATURES // 4]
    spreads = []
    for k, (own, scores) in enumerate(zip(residuals.T, network.scores(values).T, strict=True)):
        terms = noise_terms(X, features, scores, np.abs(own), len(own) / held.n_independent)
        noise, tails = calibrate(
            own / relative_noise(terms, X, scores), sample_weight, held.n_independent
        )
        noise = max(noise * float(np.exp(held.optimism)), 1e-9 * float(network.targets.scale[k]))
        drift, least = _DRIFT * float(np.ptp(actual[:, k])) / 4, float(rows.targets[:, k].min())
        spreads.append(Spread(noise, terms, tails, roots[k], extremes, drift, least))
    return spreads


def noise_and_drift(
    network: Network, spreads: list[Spread], X: np.ndarray, measured: bool = True
) -> np.ndarray:
    """The two parts of the deviation, each with one column for each target.

    If it is not of a ``measured`` value but of the formula's, only the leverage's share is noise.
    """
    structure = network.compact.structure
    relevance = structure.relevances(network.weights)[1 : structure.first_unit]
    relevance = relevance / (relevance.sum() or 1)
    low, high = spreads[0].input_range[:, network.structure.used_inputs, None]
    noise, drift = parts = np.empty((2, len(X), len(spreads)))
    for rows in network.chunks(len(X)):
        values = network.values(X[rows])
        inputs, scores = values[1 : structure.first_unit], network.scores(values)
        distance = np.sqrt(relevance @ np.square(inputs - np.clip(inputs, low, high)))
        noise[rows] = np.sqrt(
            measured + _leverage(network, values, [s.leverage_root for s in spreads])
        )
        noise[rows] *= _units(network, scores)
        for k, spread in enumerate(spreads):
            noise[rows, k] *= spread.noise * relative_noise(
                spread.noise_terms, X[rows], scores[:, k]
            )
            drift[rows, k] = spread.drift * distance * (distance / (1 + distance))
    return parts


def basis_size(structure: Structure, output: Unit) -> int:
    """The lines of one of ``_bases``."""
    n_hidden = sum(source >= structure.first_unit for source in output.sources)
    return n_hidden + any(BIAS < source < structure.first_unit for source in output.sources) + 1


def _units(network: Network, scores: np.ndarray) -> np.ndarray:
    """On a log scale, the noise is a share of the prediction."""
    transforms = network.targets.transforms
    logged = [isinstance(transforms.get(k), LogTarget) for k in range(scores.shape[1])]
    return np.where(logged, np.maximum(network.outputs(scores), np.finfo(float).tiny), 1.0)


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
