"""What is believed of a network's weights before the rows are seen."""

from typing import NamedTuple

import numpy as np

from evonet.core.functions import steepness
from evonet.core.kernels.priors import HIDDEN_TO_OUTPUT, OUTPUT_BIAS, weigh_priors
from evonet.core.objective import Objective, TrainingSet
from evonet.core.structure import BIAS


class Hyperprior(NamedTuple):
    """The values were chosen by measurement."""

    scales: tuple[float, ...]  # the first α of each family of weights; see kernels/priors.py
    firmness: float  # of those, as a number of imagined weights
    freedom: float  # of the Student-t prior
    crowding: float  # added to both at one link per row, where chance misleads the evidence


_SQUARED_ERROR = Hyperprior((0.01, 1.0, 0.35, 1.5, 1.0), 3.0, 2.5, 8.0)
_LOG_LOSS = Hyperprior((0.01, 1.0, 0.1, 1.5, 0.2), 5.0, 10.0, 600.0)
_FIRST_BETA = 50.0


def hyperprior_for(data: TrainingSet) -> Hyperprior:
    return _SQUARED_ERROR if data.squared else _LOG_LOSS


class Penalty(NamedTuple):
    """A prior, at particular weights."""

    alphas: np.ndarray  # each weight's
    families: np.ndarray
    log_density: float


class Prior(NamedTuple):
    """Refiners minimise β·E + ½·Σ α·w²."""

    scales: np.ndarray  # the α of each family of weights
    beta: float = 1.0
    first_scales: np.ndarray | None = None  # from which a learnt prior started

    @property
    def learnt(self) -> bool:
        """Whether it is re-estimated from the evidence. Such a prior has heavy tails."""
        return self.first_scales is not None

    @classmethod
    def fixed(cls, alpha: float) -> Prior:
        """One α for every weight but the outputs' biases."""
        return cls(np.array([float(alpha)]))

    @classmethod
    def first(cls, data: TrainingSet, activation: str = "tanh") -> Prior:
        scales = np.array(hyperprior_for(data).scales)
        scales[OUTPUT_BIAS + 1 : HIDDEN_TO_OUTPUT + 1] /= steepness(activation) ** 2
        if data.squared and data.output_activation == "logistic":
            scales[HIDDEN_TO_OUTPUT:] /= 16  # a logistic output's slope is at most a quarter
        return cls(scales, _FIRST_BETA if data.squared else 1.0, scales)

    def penalty(self, objective: Objective, weights: np.ndarray) -> Penalty:
        structure, data = objective.structure, objective.data
        if not self.learnt:
            free = (structure.link_sources == BIAS) & (structure.link_units >= structure.n_hidden)
            return Penalty(np.where(free, 0.0, self.scales[0]), np.zeros(len(free), np.intp), 0.0)
        alphas, families, hyperprior = (
            np.empty(len(weights)),
            np.empty(len(weights), np.intp),
            hyperprior_for(data),
        )
        log_density = weigh_priors(
            structure.program, structure.first_unit, structure.first_output, weights, self.scales,
            hyperprior.freedom, hyperprior.crowding / data.total_weight, alphas, families,
        )  # fmt: skip
        return Penalty(alphas, families, log_density)
