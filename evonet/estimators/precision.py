"""How far each number in a formula may be rounded before the noise would no longer hide it."""

import math
from typing import NamedTuple

import numpy as np

from evonet.core.likelihoods.normal import Normal
from evonet.core.network import Network
from evonet.core.objective import Objective, TrainingSet
from evonet.core.rows import Rows
from evonet.core.scaling import WarpLink
from evonet.estimators.results import Fit

_SHARE_OF_NOISE = 0.1  # for all the rounding together, which then adds half a percent to the error
_LOGIT_NOISE = 0.2  # what stands for the noise in a classifier's scores
_LEAST_NOISE = 1e-5  # of a target's deviation
_N_PROBES = 512


class Precision(NamedTuple):
    """The steps to round to, in the network's scaled units."""

    values: np.ndarray  # of each node, at each probe
    effects: np.ndarray  # of each unit's argument on the outputs, at each probe, in allowances

    @classmethod
    def of(cls, network: Network, noise: np.ndarray, ranges: np.ndarray) -> Precision:
        """The effects are measured at random points within the inputs' ranges."""
        structure, probes = network.structure, _probes(ranges)
        targets = np.zeros((len(probes), structure.n_outputs))
        rows = Rows(network.inputs.apply(probes), targets, np.ones(len(probes)))
        objective = Objective(TrainingSet(rows, Normal(network.targets)), structure)
        values, jacobian = objective.trace(network.weights)
        # Rounding to a step leaves an error of step/√12, and the errors add up in squares.
        count = structure.n_weights + structure.n_hidden
        allowances = _SHARE_OF_NOISE * noise * math.sqrt(12 / count)
        return cls(values, np.abs(jacobian / allowances[:, None, None]).max(axis=0))

    def step(self, unit: int, factor: np.ndarray | float = 1.0) -> float:
        """For a number that is multiplied by this factor in the unit's argument."""
        return 1 / (math.sqrt(np.mean(np.square(self.effects[unit] * factor))) + 1e-300)


def rounded(value: float, step: float, least_digits: int = 2) -> float:
    """To the power of ten below the step, but to no fewer significant digits than the least."""
    if not value:
        return 0.0
    digits = math.floor(math.log10(abs(value))) + 1 - math.floor(math.log10(max(step, 1e-300)))
    if max(digits, least_digits) < 1:
        return 0.0
    return float(f"{value:.{min(max(digits, least_digits), 16)}g}")


def noise_of(fit: Fit) -> np.ndarray:
    """In each output's sum, where it is least."""
    network = fit.network
    if fit.classifies:
        return np.full(network.structure.n_outputs, _LOGIT_NOISE)
    if any(isinstance(link, WarpLink) for link in network.targets.transforms.values()):
        # The noise is in the user's units, and the sum is not.
        return np.full(network.structure.n_outputs, 0.01)
    least = [
        model.noise * np.exp(sum(term.values.min() for term in model.noise_terms))
        for model in fit.error_models
    ]
    return np.clip(least / network.targets.scale, _LEAST_NOISE, 1)


def _probes(ranges: np.ndarray) -> np.ndarray:
    """A positive input may span decades, and then its small values matter as much as its large."""
    rng, (low, high), positive = np.random.default_rng(0), ranges, ranges[0] > 0
    shares, choices = rng.random((2, _N_PROBES, len(low)))
    least, most = np.log(np.where(positive, ranges, 1))
    by_decades = np.exp(least + shares * (most - least))
    return np.where(positive & (choices < 0.5), by_decades, low + shares * (high - low))
