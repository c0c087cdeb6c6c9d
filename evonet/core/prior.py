"""What is believed of a network's weights and of the noise, before the weights are fitted."""

from typing import NamedTuple, Self

import numpy as np

from evonet.core.kernels.priors import HIDDEN_TO_OUTPUT, OUTPUT_BIAS, weigh_priors
from evonet.core.likelihoods.base import Likelihood
from evonet.core.objective import Objective
from evonet.core.structure import BIAS
from evonet.core.units import UNITS


class Hyperprior(NamedTuple):
    precisions: tuple[float, ...]  # the first α of each family of weights; see kernels/priors.py
    firmness: float  # of those, as a number of imagined weights
    freedom: float  # of the Student-t prior
    crowding: float  # added to both at one link per row, where chance misleads the evidence


_SQUARED_ERROR = Hyperprior((0.01, 1.0, 0.35, 1.5, 1.0), 3.0, 2.5, 8.0)
_LOG_LOSS = Hyperprior((0.01, 1.0, 0.1, 1.5, 0.2), 5.0, 10.0, 600.0)


def hyperprior_for(likelihood: Likelihood) -> Hyperprior:
    return _SQUARED_ERROR if likelihood.squared else _LOG_LOSS


class Penalty(NamedTuple):
    """The prior, at particular weights."""

    alphas: np.ndarray  # each weight's
    families: np.ndarray
    log_density: float


class Hyperparameters(NamedTuple):
    """Refiners minimise β·E + ½·Σ α·w². The likelihood has β and E, and the prior has α."""

    likelihood: Likelihood
    precisions: np.ndarray  # the α of each family of weights
    first_precisions: np.ndarray | None = None  # from which learnt ones started

    @property
    def beta(self) -> float:
        return self.likelihood.precision

    @property
    def learnt(self) -> bool:
        """Whether they are re-estimated from the evidence. The prior then has heavy tails."""
        return self.first_precisions is not None

    @classmethod
    def fixed(cls, likelihood: Likelihood, alpha: float) -> Self:
        """E + ½·alpha·Σ w², over every weight but the outputs' biases."""
        return cls(likelihood, np.array([alpha * likelihood.precision]))

    @classmethod
    def first(cls, likelihood: Likelihood, activation: str = "tanh") -> Self:
        precisions = np.array(hyperprior_for(likelihood).precisions)
        precisions[OUTPUT_BIAS + 1 : HIDDEN_TO_OUTPUT + 1] /= UNITS[activation].steepness ** 2
        if likelihood.squared and likelihood.activation == "logistic":
            precisions[HIDDEN_TO_OUTPUT:] /= 16  # a logistic output's slope is at most a quarter
        return cls(likelihood, precisions, precisions)

    def penalty(self, objective: Objective, weights: np.ndarray) -> Penalty:
        structure, k = objective.structure, len(weights)
        if not self.learnt:
            free = (structure.link_sources == BIAS) & (structure.link_units >= structure.n_hidden)
            return Penalty(np.where(free, 0.0, self.precisions[0]), np.zeros(k, np.intp), 0.0)
        alphas = np.empty(k)
        families = np.empty(k, np.intp)
        hyperprior = hyperprior_for(self.likelihood)
        log_density = weigh_priors(
            structure.program, structure.first_unit, structure.first_output, weights,
            self.precisions, hyperprior.freedom, hyperprior.crowding / objective.data.total_weight,
            alphas, families,
        )  # fmt: skip
        return Penalty(alphas, families, log_density)
