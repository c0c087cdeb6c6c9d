"""What the search, the intervals and the flags may ask of a likelihood."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import ClassVar, NamedTuple, Protocol, Self

import numpy as np

from evonet.core.network import Network
from evonet.core.rows import Rows
from evonet.core.scaling import Scaling

LEAST_VARIANCE = 1e-12  # of the noise, in a scaled target


class Terms(NamedTuple):
    """Each row's error, and its derivatives in the outputs' sums, before the rows are weighted."""

    errors: np.ndarray  # (rows,)
    slopes: np.ndarray  # (outputs, rows)
    curvatures: np.ndarray  # (outputs, rows), never negative


class Linearisation(NamedTuple):
    """The error of a table as a least-squares problem, around some sums."""

    error: float
    slopes: np.ndarray  # (outputs, rows)
    curvatures: np.ndarray  # (outputs, rows), as if the rows were independent
    # From an output's weighted lines of the Jacobian to lines whose rows are independent.
    decorrelate: Callable[[np.ndarray, int], np.ndarray] = lambda lines, output: lines
    log_determinant: float = 0.0  # of the rows' covariance, over that of independent rows


class Estimate(Protocol):
    """What a likelihood needs to know of a network, to estimate its own parameters."""

    error: float

    @property
    def lines(self) -> Rows: ...

    @property
    def sums(self) -> np.ndarray: ...

    @property
    def n_determined(self) -> float: ...


class Dependence(Protocol):
    """How the errors of different rows go together."""

    @property
    def strength(self) -> float: ...

    def linearise(self, likelihood: Likelihood, sums: np.ndarray, lines: Rows) -> Linearisation: ...

    def refitted(self, likelihood: Likelihood, estimate: Estimate) -> Dependence: ...


@dataclass(frozen=True, eq=False)
class Likelihood(ABC):
    """The model of a target, given a network's sums z: −log p = β·E(z) − normaliser.

    A subclass writes ``terms``. Sums and targets are scaled, and have one line for each output.
    """

    scaling: Scaling  # between the user's targets and the network's; a link is its transform
    activation: str = "identity"  # of the outputs
    precision: float = 1.0  # β
    dependence: Dependence | None = None

    name: ClassVar[str]  # in a model file
    squared: ClassVar[bool] = True  # whether E is in squared units of the target, or a log-loss
    scale_free: ClassVar[bool] = True  # whether E is the same at every β
    cost: ClassVar[float] = 0.0  # in nats for each row, when it competes with other likelihoods

    @abstractmethod
    def terms(self, sums: np.ndarray, targets: np.ndarray) -> Terms: ...

    @property
    def compiled(self) -> tuple[int, float] | None:
        """The same terms among ``kernels.losses``, with a parameter. Without, they take longer."""
        return None

    def log_normalisers(self, targets: np.ndarray) -> np.ndarray:
        """For each row."""
        return np.zeros(targets.shape[1])

    def best_precision(self, estimate: Estimate) -> float:
        return self.precision

    def weigh(self, jacobian: np.ndarray, curvatures: np.ndarray) -> np.ndarray:
        """Multiply (outputs, units, rows) by a root of each row's curvature, in place."""
        jacobian *= np.sqrt(curvatures)[:, None]
        return jacobian

    def finished(self, network: Network, rows: Rows) -> Network:
        """The network that predicts the mean, from one that was fitted to these unscaled rows."""
        return network

    @staticmethod
    def centres(network: Network, scores: np.ndarray, output: int) -> np.ndarray:
        """What the noise is added to, in the user's units."""
        return network.outputs(scores)[:, output]

    @staticmethod
    def noise_units(centres: np.ndarray) -> np.ndarray | float:
        """What the noise is in proportion to."""
        return 1.0

    def residuals(self, targets: np.ndarray, centres: np.ndarray) -> np.ndarray:
        return (targets - centres) / self.noise_units(centres)

    def log_densities(self, sums: np.ndarray, lines: Rows) -> np.ndarray:
        """Of each row, where the sums come from a fit that has not seen it."""
        errors = self.terms(sums, lines.targets).errors
        return self.log_normalisers(lines.targets) - self.precision * errors

    @property
    def separable(self) -> bool:
        """Whether E and its derivatives stay as they are when the likelihood is refitted."""
        return self.scale_free and self.dependence is None

    def linearise(self, sums: np.ndarray, lines: Rows) -> Linearisation:
        with np.errstate(all="ignore"):
            if self.dependence:
                return self.dependence.linearise(self, sums, lines)
            return self.linearise_rows(sums, lines)

    def linearise_rows(self, sums: np.ndarray, lines: Rows) -> Linearisation:
        """As if they were independent."""
        (errors, slopes, curvatures), weights = self.terms(sums, lines.targets), lines.sample_weight
        return Linearisation(float(errors @ weights), slopes * weights, curvatures * weights)

    def refitted(self, estimate: Estimate) -> Self:
        best = replace(self, precision=self.best_precision(estimate))
        if self.dependence is None:
            return best
        return replace(best, dependence=self.dependence.refitted(best, estimate))

    def log_likelihood(self, estimate: Estimate) -> float:
        """Of the whole table."""
        error, log_determinant, lines = estimate.error, 0.0, estimate.lines
        if not self.separable:
            error, *_, log_determinant = self.linearise(estimate.sums, lines)
        value = self.log_normalisers(lines.targets) @ lines.sample_weight
        value -= self.precision * error + log_determinant / 2
        return float(value) if value > -math.inf else -math.inf
