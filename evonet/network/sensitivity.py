"""Derivatives row by row, for the uses that a sum over rows cannot serve."""

import numpy as np

from evonet.network.architecture import Architecture
from evonet.network.functions import ACTIVATIONS
from evonet.network.objective import Objective


def score_derivatives(
    objective: Objective, scores: np.ndarray, targets: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Each row's error's gradient (rows, m) and Gauss-Newton matrix (rows, m, m) in its scores."""
    architecture = objective.architecture
    outputs, identity = architecture.outputs(scores), np.eye(architecture.n_outputs)
    if architecture.output_activation == "softmax":
        return outputs - targets, outputs[:, :, None] * (identity - outputs[:, None, :])
    logistic = architecture.output_activation == "logistic"
    slopes = outputs * (1 - outputs) if logistic else np.ones_like(outputs)
    if objective.squared:
        return (outputs - targets) * slopes, slopes[:, :, None] ** 2 * identity
    return outputs - targets, slopes[:, :, None] * identity


def unit_reach(architecture: Architecture, genome: np.ndarray, hidden: np.ndarray) -> np.ndarray:
    """The derivatives (rows, units, m) of the scores in the hidden units' pre-activations."""
    slopes = ACTIVATIONS[architecture.activation].slope(hidden)
    return slopes[:, :, None] * architecture.split(genome).output_weights


def jacobian(architecture: Architecture, genome: np.ndarray, inputs: np.ndarray) -> np.ndarray:
    """The derivatives (rows, m, weights) of the scores."""
    n, m = architecture.n_inputs, architecture.n_outputs
    hidden = architecture.hidden(genome, inputs)
    reach = unit_reach(architecture, genome, hidden).transpose(0, 2, 1)
    result = np.empty((len(inputs), m, len(genome)))
    result[:, :, :m] = np.eye(m)
    units = result[:, :, m:].reshape(len(inputs), m, -1, architecture.unit_length)
    np.multiply(reach[..., None], with_ones(inputs)[:, None, None, :], out=units[..., : n + 1])
    units[..., n + 1 :] = hidden[:, None, :, None] * np.eye(m)[:, None, :]
    return result


def with_ones(table: np.ndarray) -> np.ndarray:
    """The table and a last column of ones, for the bias."""
    return np.column_stack([table, np.ones(len(table))])
