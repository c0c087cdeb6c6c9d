"""What fitted networks say of new rows, and how far to trust it."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy.special import ndtri

from evonet.calibration.conformal import LEVEL, half_widths
from evonet.calibration.domain import Domain
from evonet.calibration.intervals import deviations
from evonet.checks import check_level
from evonet.ensemble.blend import Blend
from evonet.ensemble.radial import RadialLayer
from evonet.estimators.results import Fit

_HALF_DOUBT = 1.5  # the novelty at which a row gets half of all the doubt that it can get
_SOFTNESS = 0.05  # of the domain's edge, for an interval: doubt begins a little inside it
_LEAST_LEAD = 0.01  # of the likeliest class, that a gap may leave
_LEAST_SHARE = 0.5  # of the least training target, or of the prediction, for a lower bound


class Prediction(NamedTuple):
    """The outputs for some rows, and what is unsure about them beyond the noise."""

    outputs: np.ndarray
    novelty: np.ndarray  # above 1, a row is unlike the training rows
    means: np.ndarray  # of the outputs, over the values that its unknown features could have
    variance: np.ndarray  # that these add to each output


class Predictor(NamedTuple):
    """Some networks together. Its methods take checked rows, and give a column for each output.

    ``unknown`` marks the features whose values only stand in for missing ones. A model from the
    first file format has no ``domain``, and so no doubt. Without a ``blend``, the networks are
    averaged.
    """

    fits: list[Fit]
    domain: Domain | None
    blend: Blend | None = None

    @property
    def radial(self) -> RadialLayer | None:
        return self.blend.radial if self.blend else None

    @property
    def shares(self) -> np.ndarray:
        """Of each network, in their mean."""
        return self.blend.shares if self.blend else np.full(len(self.fits), 1 / len(self.fits))

    @property
    def skills(self) -> np.ndarray:
        """The share of a constant's loss that is removed, on held-out rows."""
        return self.blend.skills if self.blend else np.mean([f.skills for f in self.fits], axis=0)

    @property
    def n_weights(self) -> int:
        in_networks = sum(fit.network.structure.n_weights for fit in self.fits)
        return in_networks + (self.radial.n_weights if self.radial else 0)

    def relevances(self, n_features: int) -> np.ndarray:
        """How much the outputs depend on each feature; zero for one that is not used."""
        in_networks = self._mean_of(lambda fit: fit.network.relevances(n_features))
        return in_networks + (self.radial.relevances(n_features) if self.radial else 0)

    def outputs(self, X: np.ndarray) -> np.ndarray:
        """The targets, or the probability of each class."""
        mean, first = self._mean_of(lambda fit: fit.outputs(X)), self.fits[0]
        if self.blend is None:
            return mean
        if not first.classifies:
            return self.blend.targets(mean, X)
        return first.finished(self.blend.probabilities(mean, X))

    def doubt(self, X: np.ndarray, unknown: np.ndarray | None = None) -> Prediction:
        outputs = self.outputs(X)
        means, variance, domain = outputs.copy(), np.zeros_like(outputs), self.domain
        if domain is None:
            return Prediction(outputs, np.zeros(len(X)), means, variance)
        if unknown is not None and (gaps := unknown.any(axis=1)).any():
            stand_ins, X = domain.stand_ins(X[gaps], unknown[gaps]), X.copy()
            X[gaps] = next(stand_ins)  # a row is not strange for the value that filled its gap
            possible = np.array([self.outputs(X[gaps]), *map(self.outputs, stand_ins)])
            means[gaps] = possible.mean(axis=0)
            variance[gaps] = np.square(possible - outputs[gaps]).mean(axis=0)
        if self.radial and not self.fits[0].classifies:
            variance += self.radial.remote_variance(X)
        novelty, nearest = domain.novelty(X)
        if (novel := novelty > 1 - 6 * _SOFTNESS).any():
            # Nothing vouches for the change from the nearest point, nor for the lack of one.
            change = outputs[novel] - self.outputs(domain.points[nearest[novel]])
            usual = self.outputs(domain.points).var(axis=0)
            softened = 1 + _SOFTNESS * np.logaddexp(0, (novelty[novel] - 1) / _SOFTNESS)
            variance[novel] += _share(softened) ** 2 * (np.square(change) + usual)
        return Prediction(outputs, novelty, means, variance)

    def std(self, X: np.ndarray, doubt: Prediction) -> np.ndarray:
        def of_member(fit: Fit) -> np.ndarray:
            return np.hypot(*deviations(fit.network, fit.error_models, X)[:2])

        return np.hypot(self._deviations(of_member), np.sqrt(doubt.variance))

    def epistemic_std(self, X: np.ndarray) -> np.ndarray:
        """How far the formula itself may be off, without the noise of a measurement."""
        outputs = self.outputs(X)
        disagreement = np.sqrt(self._mean_of(lambda fit: np.square(fit.outputs(X) - outputs)))
        if self.fits[0].classifies:
            return disagreement
        within = self._mean_of(
            lambda fit: np.hypot(*deviations(fit.network, fit.error_models, X, False)[:2])
        )
        return np.hypot(within, disagreement)

    def interval(self, X: np.ndarray, doubt: Prediction, level: float = LEVEL) -> np.ndarray:
        """The lower bounds, and the upper."""
        check_level(level)
        z, outputs = float(ndtri((1 + level) / 2)), doubt.outputs

        def of_member(fit: Fit) -> np.ndarray:
            noise, drift, shift = deviations(fit.network, fit.error_models, X)
            widths = np.transpose([half_widths(model.tails, z) for model in fit.error_models])
            return np.stack([*np.hypot(widths[:, None] * noise, z * drift), shift])

        *widths, shift = self._deviations(of_member)
        below, above = np.hypot(widths, z * np.sqrt(doubt.variance))
        # A target that was never negative stays so, unless the formula leaves the rows to say it.
        least = np.array([model.least_target for model in self.fits[0].error_models])
        floor = _LEAST_SHARE * np.where(outputs > 0, np.minimum(least, outputs), least)
        bounded = (outputs > 0) | (outputs == least) | (doubt.novelty <= 1)[:, None]
        floor = np.where(bounded & (least >= 0), floor, -np.inf)
        upper = np.maximum(outputs, floor) + np.maximum(shift + above, 0)
        return np.stack([np.maximum(outputs + shift - below, floor), upper])

    def cautious_probabilities(self, doubt: Prediction) -> np.ndarray:
        """Moved towards equality, as far as the doubt asks. The likeliest class stays the same."""
        chances, rows = doubt.outputs, np.arange(len(doubt.outputs))
        equal, likeliest = 1 / chances.shape[1], chances.argmax(axis=1)
        lead, likely_lead = (chance[rows, likeliest] - equal for chance in (chances, doubt.means))
        kept = np.clip(likely_lead / np.maximum(lead, 1e-12), _LEAST_LEAD, 1)[:, None]
        return chances + (1 - kept * (1 - _share(doubt.novelty))) * (equal - chances)

    def _deviations(self, of_member: Callable[[Fit], np.ndarray]) -> np.ndarray:
        return self._mean_of(of_member) * (self.blend.narrowing if self.blend else 1)

    def _mean_of(self, compute: Callable[[Fit], np.ndarray]) -> np.ndarray:
        """Over the members, holding one's result at a time."""
        total = compute(self.fits[0])
        if len(self.fits) > 1:
            total = total * self.shares[0]
            for share, fit in zip(self.shares[1:], self.fits[1:], strict=True):
                total += share * compute(fit)
        return total


def _share(novelty: np.ndarray) -> np.ndarray:
    """From 0 inside the domain to 1 far outside it, as a column."""
    excess = np.maximum(novelty - 1, 0)[:, None]
    return excess / (excess + _HALF_DOUBT - 1)
