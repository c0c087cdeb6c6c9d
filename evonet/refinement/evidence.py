"""Bayesian regularisation (MacKay 1992): the penalty that the data make most probable."""

import math
from typing import NamedTuple

import numpy as np

from evonet.network.functions import ACTIVATIONS
from evonet.network.objective import Objective
from evonet.network.prior import Prior
from evonet.refinement.base import Descent
from evonet.refinement.curvature import Posterior


class _Beliefs(NamedTuple):
    """What is assumed before the data are seen. The values were chosen by measurement."""

    input_alpha: float  # times the number of inputs
    bias_alpha: float
    output_alpha: float
    firmness: float  # of those first values, as a number of imagined weights
    pooling: float  # of each input's α towards that of all inputs, likewise
    crowding: float  # added to both at one input per row, where chance misleads the evidence
    occam_share: float  # Laplace's method sees one mode of many, so it overcharges for size
    credit_per_unit: float  # in log evidence
    credit_per_link: float  # for each unit and further class: few units cannot part many classes


_SQUARED_ERROR = _Beliefs(0.35, 1.0, 1.5, 3.0, 1.0, 8.0, 1.0, -1.0, 0.0)
_LOG_LOSS = _Beliefs(0.1, 0.3, 0.5, 5.0, 3.0, 500.0, 0.75, 0.5, 1.0)
_CAUTION = 1.3  # on α: one set of weights stands in for the whole posterior
_FIRST_BETA = 50.0
_OUTPUT_BIAS_ALPHA = 0.01
_LEAST_NOISE = 1e-12  # as a variance of the standardised target
_LEAST_SPARE = 0.25  # of the rows, to measure the noise with


def first_prior(objective: Objective) -> Prior:
    architecture, beliefs = objective.architecture, _beliefs(objective)
    n, steepness = architecture.n_inputs, ACTIVATIONS[architecture.activation].steepness
    alphas = (
        np.array([*[beliefs.input_alpha * n] * n, beliefs.bias_alpha, beliefs.output_alpha])
        / steepness**2
    )
    if objective.squared and architecture.output_activation == "logistic":
        alphas[-1] /= 16  # a logistic output's slope is at most a quarter
    beta = _FIRST_BETA if objective.squared else 1.0
    return Prior(np.append(alphas, _OUTPUT_BIAS_ALPHA), beta, learnt=True)


class Evidence:
    """Laplace's approximation around the current weights of a descent."""

    def __init__(self, descent: Descent, error: float, posterior: Posterior) -> None:
        self.descent, self.error, self.posterior = descent, error, posterior
        self.objective, self.beliefs = descent.objective, _beliefs(descent.objective)

    def best_prior(self) -> Prior:
        """α ← γ/|w|² in each group and β ← (rows − Σγ)/SSE; γ counts the determined weights."""
        objective, beliefs, groups = self.objective, self.beliefs, self.descent.groups
        n, first = objective.architecture.n_inputs, first_prior(objective).alphas
        gammas = np.bincount(groups, self.posterior.determined)
        squares = np.bincount(groups, self.descent.weights**2) / _CAUTION
        doubt = beliefs.crowding * min(n / objective.total_weight, 1)
        firmness, pooling = beliefs.firmness + doubt, beliefs.pooling + doubt
        alphas = (gammas + firmness) / (squares + firmness / first)
        pooled = (gammas[:n].sum() + firmness) / (squares[:n].sum() + firmness / first[0])
        alphas[:n] = (gammas[:n] + pooling) / (squares[:n] + pooling / pooled)
        alphas[-1] = _OUTPUT_BIAS_ALPHA
        if not objective.squared:
            return Prior(alphas, learnt=True)
        rows = objective.n_observations
        spare = max(rows - gammas.sum(), 0.01 * rows)
        beta = 1 / max(2 * self.error / spare, _LEAST_NOISE)
        if spare < _LEAST_SPARE * rows:  # else β would run away, and the network interpolate
            beta = min(beta, self.descent.prior.beta)
        return Prior(alphas, beta, learnt=True)

    def log_value(self) -> float:
        """The log-probability of the targets and the size, given the prior."""
        descent, objective, beliefs = self.descent, self.objective, self.beliefs
        architecture, beta = objective.architecture, descent.prior.beta
        value = -beta * self.error - descent.alphas @ descent.weights**2 / 2
        if objective.squared:
            value += objective.n_observations * math.log(beta / (2 * math.pi)) / 2
        credit = beliefs.credit_per_unit + beliefs.credit_per_link * (architecture.n_outputs - 1)
        value += beliefs.occam_share * self.posterior.log_occam
        return float(value + credit * architecture.size(descent.weights))


def _beliefs(objective: Objective) -> _Beliefs:
    return _SQUARED_ERROR if objective.squared else _LOG_LOSS
