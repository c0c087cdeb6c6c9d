"""A series' seasons, by classical decomposition."""

from collections.abc import Sequence

import numpy as np
from msgspec import Struct
from scipy.signal import fftconvolve, find_peaks

_MOST_SEASONS, _N_GUESSES, _LONGEST_GUESS = 2, 3, 1000
_COST, _GUESSED_COST = 1.5, 3.0  # of each harmonic's two numbers, in nats
_FEW_PHASES = 12  # up to here the harmonics are shrunk together


class Seasons(Struct):
    """Each pattern repeats from the series' first place. A positive series has factors."""

    patterns: list[np.ndarray]  # logarithms, if they are factors
    factors: bool

    @property
    def periods(self) -> list[int]:
        return [len(pattern) for pattern in self.patterns]

    def effect(self, places: np.ndarray) -> np.ndarray:
        return sum((one[places % len(one)] for one in self.patterns), np.zeros(places.shape))

    def removed(self, values: np.ndarray) -> np.ndarray:
        effect = self.effect(np.arange(len(values)))
        return values * np.exp(-effect) if self.factors else values - effect

    def restored(self, values: np.ndarray, places: np.ndarray | None = None) -> np.ndarray:
        """Without ``places``, the values begin where the series does."""
        effect = self.effect(np.arange(len(values)) if places is None else places)
        return values * np.exp(effect) if self.factors else values + effect


def find_seasons(y: np.ndarray, periods: Sequence[int] | None, factors: bool) -> Seasons:
    """Those of the ``periods`` that pay for themselves. With None, periods are guessed."""
    places, known = np.arange(len(y)), ~np.isnan(y)
    values = np.interp(places, places[known], (np.log(y) if factors else y)[known])
    cost = _GUESSED_COST if periods is None else _COST
    patterns: list[np.ndarray] = []
    left = {m for m in (_guesses(values) if periods is None else periods) if 1 < m <= len(y) / 1.9}
    while left and len(patterns) < _MOST_SEASONS:
        trials = {period: _pattern(values, known, period, cost) for period in sorted(left)}
        period = max(trials, key=lambda period: trials[period][1])
        if (gain := trials[period][1]) <= 0:
            break
        # Three years repeat as well as one does. The longer may still add something, afterwards.
        period = min(m for m in trials if period % m == 0 and trials[m][1] >= gain / 2)
        patterns.append(trials[period][0])
        values, left = values - patterns[-1][places % period], left - {period}
    return Seasons(patterns, factors)


def _pattern(
    values: np.ndarray, known: np.ndarray, period: int, cost: float
) -> tuple[np.ndarray, float]:
    """The mean at each phase, shrunk by its noise; and what it gains on the series' changes."""
    n, phases = len(values), np.arange(len(values)) % period
    swings, counts = values - _trend(values, period), np.maximum(np.bincount(phases, known), 1)
    means = np.bincount(phases, swings * known) / counts
    noise = np.square(swings - means[phases])[known].sum() / max(known.sum() - period, 1)
    harmonics = np.fft.rfft(means - means.mean())
    powers = np.abs(harmonics) ** 2 + 1e-300
    if period <= _FEW_PHASES:
        powers[:] = powers[1:].mean()
    kept = np.maximum(1 - noise * (1 / counts).sum() / powers, 0)
    pattern = np.fft.irfft(harmonics * kept, period)
    before, after = (np.diff(y).var() + 1e-300 for y in (values, values - pattern[phases]))
    return pattern, n / 2 * float(np.log(before) - np.log(after)) - cost * float(kept[1:].sum())


def _trend(values: np.ndarray, period: int) -> np.ndarray:
    """The centred mean over one period, which goes on straight where it runs out of values."""
    window = np.convolve(np.ones(period), np.ones(2 - period % 2))
    inner = fftconvolve(values, window / window.sum(), "valid")
    span, half = min(period, len(inner) - 1), np.arange(1, period // 2 + 1)
    first, last = (inner[span] - inner[0]) / span, (inner[-1] - inner[-1 - span]) / span
    return np.concatenate([inner[0] - first * half[::-1], inner, inner[-1] + last * half])


def _guesses(values: np.ndarray) -> list[int]:
    """The lags at which the series, or its changes, are most like themselves."""
    places, guesses = np.arange(len(values)), []
    for y in values - np.polyval(np.polyfit(places, values, 1), places), np.diff(values):
        y = y - y.mean()
        covariances = fftconvolve(y, y[::-1])[len(y) - 1 :][: min(len(y) // 2, _LONGEST_GUESS)]
        peaks, _ = find_peaks(covariances, 2 * covariances[0] / np.sqrt(len(y)))
        guesses += peaks[np.argsort(-covariances[peaks])[:_N_GUESSES]].tolist()
    return guesses
