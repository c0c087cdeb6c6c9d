"""Derivatives row by row, for the uses that a sum over rows cannot serve."""

from typing import NamedTuple

import numpy as np

from evonet.core.kernels.losses import row_derivatives
from evonet.core.kernels.products import multiply_pairs
from evonet.core.objective import Objective
from evonet.core.structure import Structure


class Sensitivity(NamedTuple):
    """How the error depends on each unit's sum, in the layout of ``TrainingSet.lines``."""

    values: np.ndarray  # (nodes, rows)
    slopes: np.ndarray  # (units, rows): the derivative of the row's error in the unit's sum
    jacobian: np.ndarray  # (outputs, units, rows); summed over outputs, products give the curvature

    @classmethod
    def of(cls, objective: Objective, weights: np.ndarray) -> Sensitivity:
        (values, jacobian), data = objective.trace(weights), objective.data
        outputs, errors = values[-data.n_outputs :].copy(), np.empty_like(data.lines.targets)
        unweighted = jacobian.copy()
        row_derivatives(
            data.loss_code,
            outputs,
            data.lines.targets,
            data.lines.sample_weight[None],
            errors,
            jacobian,
        )
        return cls(values, np.einsum("kr,kjr->jr", errors, unweighted), jacobian)


def link_lines(structure: Structure, values: np.ndarray, by_unit: np.ndarray) -> np.ndarray:
    """For each weight, its source's values times its unit's line: the Jacobian, given the jacobian."""
    lines = np.empty((structure.n_weights, values.shape[1]))
    multiply_pairs(by_unit, structure.link_units, values, structure.link_sources, lines)
    return lines
