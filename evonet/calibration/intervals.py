"""How far a regressor's prediction may be off."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from msgspec import Struct

from evonet.calibration.conformal import calibrate
from evonet.calibration.held_out import MOST_ROWS, HeldOut
from evonet.calibration.noise import Term, noise_terms, relative_noise
from evonet.core.likelihoods import LIKELIHOODS
from evonet.core.likelihoods.base import Likelihood
from evonet.core.network import Network
from evonet.core.rows import Rows
from evonet.core.structure import BIAS, Structure, Unit

_MOST_LEVERAGE = 0.98
_DRIFT = 0.5  # target deviations per input deviation, far outside the training range
_MOST_FEATURES = 64  # that the noise may depend on; past this, only the network's own


class ErrorModel(Struct, omit_defaults=True):
    """Of one target: its predictive variance is noise² · (1 + leverage) + drift².

    The leverage is that of the output layer. The drift grows with the distance outside the
    training range, where no fit can vouch for a prediction.
    """

    likelihood: str  # its name
    noise: float  # where the terms add up to zero, in the likelihood's units of noise
    noise_terms: list[Term]
    tails: np.ndarray
    leverage_root: np.ndarray  # a square over the lines of `_bases`
    input_range: np.ndarray  # (2, scaled inputs)
    drift: float
    least_target: float
    repeatability: float = 1.0  # the noise within a group or a setting, as a share of the whole


class Deviations(NamedTuple):
    """Each has a column for each target."""

    noise: np.ndarray
    drift: np.ndarray
    shift: np.ndarray  # from the prediction to what the noise is added to


def error_models(
    network: Network, likelihood: Likelihood, rows: Rows, held: HeldOut
) -> list[ErrorModel]:
    """One for each target, scaled so that the 90% interval holds 90% of the held-out rows."""
    sample, roots = rows.head(MOST_ROWS), []
    shares = sample.sample_weight * (rows.sample_weight.sum() / sample.sample_weight.sum())
    for basis in _bases(network, network.values(sample.inputs)):
        eigenvalues, axes = np.linalg.eigh((basis * shares) @ basis.T)
        roots.append(axes / np.sqrt(np.maximum(eigenvalues, 0) + 1e-3 + 1e-12 * eigenvalues[-1]))
    X, actual, sample_weight, _ = rows.take(held.rows)
    values, features = network.values(X), np.arange(X.shape[1])
    leverages = _leverage(network, values, roots)
    if held.by_leverage:  # a row's leverage is larger in the fit that has not seen it
        leverages = leverages / (1 - np.minimum(leverages, _MOST_LEVERAGE))
    inflations = np.sqrt(1 + leverages)
    # Every transform rises with its input, so the extremes stay the extremes.
    extremes = network.inputs.apply(np.stack([rows.inputs.min(axis=0), rows.inputs.max(axis=0)]))
    if len(features) > _MOST_FEATURES:
        features = np.argsort(-network.relevances(X.shape[1]))[: _MOST_FEATURES // 4]
    per_cluster = 1 if held.clusters is None else len(X) / len(np.unique(held.clusters))
    models = []
    for k, scores in enumerate(network.scores(values).T):
        centres = likelihood.centres(network, held.scores, k)
        residuals = likelihood.residuals(actual[:, k], centres) / inflations[:, k]
        terms = noise_terms(X, features, scores, np.abs(residuals), per_cluster)
        residuals /= relative_noise(terms, X, scores)
        noise, tails = calibrate(residuals, sample_weight, held.clusters)
        noise = max(noise * float(np.exp(held.optimism)), 1e-9 * float(network.targets.scale[k]))
        drift, least = _DRIFT * float(np.ptp(actual[:, k])) / 4, float(rows.targets[:, k].min())
        models.append(
            ErrorModel(likelihood.name, noise, terms, tails, roots[k], extremes, drift, least)
        )
        if held.clusters is not None:
            within = likelihood.precision**-0.5 * float(network.targets.scale[k])
            models[-1].repeatability = min(within / noise, 1.0)
    return models


def deviations(
    network: Network, models: list[ErrorModel], X: np.ndarray, measured: bool = True
) -> Deviations:
    """Of a ``measured`` value; or of the formula's, where only the leverage's share is noise."""
    structure, roots = network.compact.structure, [model.leverage_root for model in models]
    relevance = structure.relevances(network.weights)[1 : structure.first_unit]
    relevance = relevance / (relevance.sum() or 1)
    low, high = models[0].input_range[:, network.structure.used_inputs, None]
    noise, drift, shift = parts = Deviations(*np.empty((3, len(X), len(models))))
    for rows in network.chunks(len(X)):
        values = network.values(X[rows])
        inputs, scores = values[1 : structure.first_unit], network.scores(values)
        distance = np.sqrt(relevance @ np.square(inputs - np.clip(inputs, low, high)))
        noise[rows] = np.sqrt(measured + _leverage(network, values, roots))
        shift[rows] = -network.outputs(scores)
        for k, model in enumerate(models):
            likelihood = LIKELIHOODS[model.likelihood]
            centres = likelihood.centres(network, scores, k)
            sizes = model.noise * relative_noise(model.noise_terms, X[rows], scores[:, k])
            sizes *= 1 if measured else model.repeatability
            noise[rows, k] *= sizes * likelihood.noise_units(centres)
            drift[rows, k] = model.drift * distance * (distance / (1 + distance))
            shift[rows, k] += centres
    return parts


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
