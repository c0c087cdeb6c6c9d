"""Rows whose errors go together: within a group, or from one time to the next."""

from typing import NamedTuple, Self

import numpy as np

from evonet.core.likelihoods.base import Estimate, Likelihood, Linearisation
from evonet.core.rows import Rows

_NEWTON_STEPS, _LONGEST_LOGIT_STEP = 12, 2.0
_RATIOS, _MOST_LOGIT_VARIANCE = (1e-3, 1e10), 25.0
_CORRELATIONS = 1 - np.geomspace(1, 0.002, 20)


class GroupEffects(NamedTuple):
    """Each group adds a normal offset to the sums, which a new group will not share.

    This is a random intercept. It is integrated out by Laplace's method, as in a generalised
    linear mixed model.
    """

    strength: float = 1.0  # λ: the offsets' variance, times β

    def linearise(self, likelihood: Likelihood, sums: np.ndarray, lines: Rows) -> Linearisation:
        offsets, rows, curvatures = self._offsets(likelihood, sums, lines)
        groups, precisions = lines.group_numbers, 1 + self.strength * curvatures
        roots = np.sqrt(rows.curvatures)
        shares = (1 - precisions**-0.5) / (curvatures + 1e-300)

        def decorrelate(columns: np.ndarray, output: int) -> np.ndarray:
            """Take a share of its group's mean from each row."""
            means = _by_group(columns * roots[output], groups) * shares[output]
            return columns - means.take(groups, axis=1) * roots[output]

        return rows._replace(
            error=rows.error + float(np.square(offsets).sum()) / (2 * self.strength),
            decorrelate=decorrelate,
            log_determinant=float(np.log(precisions).sum()),
        )

    def refitted(self, likelihood: Likelihood, estimate: Estimate) -> Self:
        """MacKay's update. One group's worth of offset has gone into the bias."""
        offsets, _, curvatures = self._offsets(likelihood, estimate.sums, estimate.lines)
        determined = np.sum(1 - 1 / (1 + self.strength * curvatures))
        determined *= 1 - 1 / max(int(np.count_nonzero(curvatures[0])), 2)
        best = likelihood.precision * np.square(offsets).sum() / (determined + 1e-300)
        most = _RATIOS[1] if likelihood.squared else _MOST_LOGIT_VARIANCE
        return self._replace(strength=float(np.clip(best, _RATIOS[0], most)))

    def _offsets(
        self, likelihood: Likelihood, sums: np.ndarray, lines: Rows
    ) -> tuple[np.ndarray, Linearisation, np.ndarray]:
        """The likeliest offsets; the rows, given those; and each group's curvature."""
        groups = lines.group_numbers
        offsets = np.zeros((len(sums), groups.max() + 1))
        longest = np.inf if likelihood.squared else _LONGEST_LOGIT_STEP
        for step in range(_NEWTON_STEPS + 1):
            rows = likelihood.linearise_rows(sums + offsets.take(groups, axis=1), lines)
            curvatures = _by_group(rows.curvatures, groups)
            slopes = _by_group(rows.slopes, groups) + offsets / self.strength
            steps = slopes / (curvatures + 1 / self.strength)
            settled = likelihood.precision * np.vdot(slopes, steps) < 1e-4
            if settled or step == _NEWTON_STEPS:
                break
            offsets -= steps.clip(-longest, longest)
        return offsets, rows, curvatures


class SerialCorrelation(NamedTuple):
    """Normal errors whose correlation is ρ^k at k times apart: an autoregression of order one."""

    correlation: float = 0.0

    @property
    def strength(self) -> float:
        """How many rows count as one."""
        return (1 + self.correlation) / (1 - self.correlation)

    def linearise(self, likelihood: Likelihood, sums: np.ndarray, lines: Rows) -> Linearisation:
        earlier, gaps = _predecessors(lines)
        carried = self.correlation**gaps
        scales, roots = (1 - carried**2) ** -0.5, np.sqrt(lines.sample_weight)

        def decorrelate(columns: np.ndarray, output: int = 0) -> np.ndarray:
            """Prais and Winsten's transform."""
            return (columns - carried * columns.take(earlier, axis=1)) * scales

        innovations = decorrelate((sums - lines.targets) * roots)
        pulls = innovations * scales
        slopes = pulls - [np.bincount(earlier, carried * line, len(line)) for line in pulls]
        return Linearisation(
            float(np.square(innovations).sum()) / 2,
            slopes * roots,
            np.tile(lines.sample_weight, (len(sums), 1)),
            decorrelate,
            -2 * len(sums) * float(np.log(scales).sum()),
        )

    def refitted(self, likelihood: Likelihood, estimate: Estimate) -> Self:
        """The likeliest, with the noise at its best for each."""
        lines = estimate.lines
        residuals = (estimate.sums - lines.targets) * np.sqrt(lines.sample_weight)
        earlier, gaps = _predecessors(lines)
        carried = _CORRELATIONS[:, None, None] ** gaps
        squares = np.square(residuals - carried * residuals[:, earlier]) / (1 - carried**2)
        costs = lines.sample_weight.sum() * np.log(squares.sum(axis=(1, 2)) + 1e-300)
        costs += np.log(1 - carried**2).sum(axis=(1, 2))
        return self._replace(correlation=float(_CORRELATIONS[costs.argmin()]))


def _by_group(lines: np.ndarray, groups: np.ndarray) -> np.ndarray:
    """Each line's sum over each group."""
    count = groups.max() + 1
    places = groups + count * np.arange(len(lines))[:, None]
    return np.bincount(places.ravel(), lines.ravel(), len(lines) * count).reshape(-1, count)


def _predecessors(lines: Rows) -> tuple[np.ndarray, np.ndarray]:
    """The row before each in time, and how long before. The first, and padding, have none."""
    times, real = lines.group_numbers, np.flatnonzero(lines.sample_weight)
    order = real[times[real].argsort(kind="stable")]
    earlier, gaps = np.zeros(len(times), np.intp), np.full(len(times), np.inf)
    earlier[order[1:]], gaps[order[1:]] = order[:-1], np.maximum(np.diff(times[order]), 1)
    return earlier, gaps
