"""The error of networks on a scaled table, with its derivatives: the door to the kernels."""

import math
from collections.abc import Sequence
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np

from evonet.core.kernels.derivatives import differentiate
from evonet.core.kernels.forward import population_errors
from evonet.core.kernels.losses import LINEAR_SQUARED
from evonet.core.kernels.products import multiply_pairs
from evonet.core.kernels.sharing import share_units
from evonet.core.kernels.tiles import NOTHING, TILE, Tiles, padded
from evonet.core.likelihoods.base import Likelihood, Linearisation
from evonet.core.rows import Rows
from evonet.core.structure import BIAS, Structure
from evonet.core.threads import thread_map

_MOST_BLOCKS, _LEAST_BLOCK_ROWS = 16, 2048
_MOST_COMMON_UNITS = 128  # so that their values stay in the cache
_LEAST_SHARED_WORK = 250_000  # in rows × weights; less is not worth another thread


class TrainingSet:
    """Scaled rows, and the likelihood that a fit of them starts from.

    The *error* is a weighted sum over rows; the *loss* is a mean.
    """

    def __init__(self, rows: Rows, likelihood: Likelihood) -> None:
        self.rows, self.likelihood, self.squared = rows, likelihood, likelihood.squared
        self.n_rows, self.n_outputs = rows.targets.shape
        self.total_weight = float(rows.sample_weight.sum())
        self.loss_per_error = (2 / self.n_outputs if self.squared else 1) / self.total_weight
        self._samples: dict[int, TrainingSet] = {}

    def take(self, which: np.ndarray | slice) -> TrainingSet:
        return TrainingSet(self.rows.take(which), self.likelihood)

    def sample(self, n_rows: int) -> TrainingSet:
        if n_rows >= self.n_rows:
            return self
        if n_rows not in self._samples:
            self._samples[n_rows] = self.take(slice(n_rows))
        return self._samples[n_rows]

    def losses(self, structures: Sequence[Structure], weights: np.ndarray) -> np.ndarray:
        """Of each dense network, in float32; infinite if it overflows. Weights lie in turn."""
        programs = [structure.program for structure in structures]
        joined, starts = np.concatenate(programs), np.array([0, *map(len, programs[:-1])]).cumsum()
        with np.errstate(over="ignore"):
            single = weights.astype(np.float32)
        common = np.empty((_MOST_COMMON_UNITS, structures[0].first_unit), np.float32)
        first, count = share_units(joined, starts, single, common.ravel())

        def of_block(block: Tiles) -> np.ndarray:
            loss, shared = self.likelihood.compiled, common[:count].ravel()
            return population_errors(block, joined, starts, single, loss, shared, first)

        errors = sum(thread_map(of_block, self._single_blocks))
        return np.where(errors < np.inf, np.maximum(errors, 0) * self.loss_per_error, np.inf)

    @cached_property
    def tiles(self) -> Tiles:
        return Tiles.of(*self.rows[:3])

    @cached_property
    def blocks(self) -> list[Tiles]:
        return _split(self.tiles)

    @cached_property
    def inputs(self) -> np.ndarray:
        """The bias and the inputs, in the layout of ``lines``."""
        return np.ascontiguousarray(np.hstack(list(self.tiles.inputs))[:, : padded(self.n_rows)])

    @cached_property
    def lines(self) -> Rows:
        """The rows as columns, padded with weightless ones, and without their inputs."""
        rows, padding = self.rows, (0, padded(self.n_rows) - self.n_rows)
        targets = np.ascontiguousarray(np.pad(rows.targets.T, [(0, 0), padding]))
        groups = None if rows.groups is None else np.pad(rows.groups, padding)
        return Rows(NOTHING, targets, np.pad(rows.sample_weight, padding), groups)

    @cached_property
    def _single_blocks(self) -> list[Tiles]:
        return _split(Tiles.of(*self.rows[:3], np.float32))


class Derivatives(NamedTuple):
    error: float
    gradient: np.ndarray
    curvature: np.ndarray  # the Gauss-Newton matrix; only its lower triangle holds


class Trace(NamedTuple):
    """A network row by row, in the layout of ``TrainingSet.lines``."""

    values: np.ndarray  # (nodes, rows); for an output, its sum
    jacobian: np.ndarray  # (outputs, units, rows): the derivative of the output's sum in the unit's


class Sensitivity(NamedTuple):
    """How the error depends on each unit's sum, row by row."""

    values: np.ndarray
    slopes: np.ndarray  # (units, rows)
    jacobian: np.ndarray  # weighted, so that its products, summed over outputs, are the curvature
    linear: Linearisation

    def link_lines(self, structure: Structure, output: int) -> np.ndarray:
        """A line for each weight. Summed over outputs, their products are the curvature."""
        lines = link_lines(structure, self.values, self.jacobian[output])
        return self.linear.decorrelate(lines, output)


class Objective:
    """The error of one structure on a training set, as a function of its weights."""

    def __init__(
        self, data: TrainingSet, structure: Structure, likelihood: Likelihood | None = None
    ) -> None:
        self.data, self.structure, self.likelihood = data, structure, likelihood or data.likelihood

    def sample(self, n_rows: int) -> Objective:
        return Objective(self.data.sample(n_rows), self.structure, self.likelihood)

    def error_and_gradient(self, weights: np.ndarray) -> tuple[float, np.ndarray]:
        return self.derivatives(weights, curvature=False)[:2]

    def derivatives(self, weights: np.ndarray, curvature: bool = True) -> Derivatives:
        blocks, loss = self.data.blocks, self.likelihood.compiled
        if loss is None or self.likelihood.dependence:
            return self._from_sensitivity(weights, curvature)
        of_block = partial(self._compiled, loss, weights, curvature)
        if len(blocks) == 1:
            return of_block(blocks[0])
        shared = curvature or self.data.n_rows * len(weights) > _LEAST_SHARED_WORK
        parts = (thread_map if shared else map)(of_block, blocks)
        return Derivatives(*map(sum, zip(*parts, strict=True)))  # type: ignore[arg-type]

    def trace(self, weights: np.ndarray, every_input: bool = True) -> Trace:
        """Without ``every_input``, the lines of unused inputs are left unset, which saves time."""
        structure, inputs = self.structure, self.data.inputs
        n_units, m = len(structure.units), structure.n_outputs
        lines = np.empty((structure.n_nodes + m * n_units, inputs.shape[1]))
        filled = slice(len(inputs)) if every_input else np.append(BIAS, structure.used_inputs + 1)
        lines[filled] = inputs[filled]
        lines[len(inputs) :, -32:] = 0  # narrow vectors do not reach the end of the padding
        differentiate(
            self.data.tiles, structure.program, weights, (LINEAR_SQUARED, 0.0),
            np.empty(len(weights)), NOTHING.ravel(), lines[len(inputs) :],
        )  # fmt: skip
        return Trace(lines[: structure.n_nodes], lines[structure.n_nodes :].reshape(m, n_units, -1))

    def sensitivity(self, weights: np.ndarray, every_input: bool = True) -> Sensitivity:
        values, jacobian = self.trace(weights, every_input)
        linear = self.likelihood.linearise(values[-len(jacobian) :], self.data.lines)
        slopes = np.einsum("kr,kjr->jr", linear.slopes, jacobian)
        return Sensitivity(
            values, slopes, self.likelihood.weigh(jacobian, linear.curvatures), linear
        )

    def _compiled(
        self, loss: tuple[int, float], weights: np.ndarray, curvature: bool, block: Tiles
    ) -> Derivatives:
        program, k = self.structure.program, len(weights)
        gradient, matrix = np.empty(k), np.empty((k, k)) if curvature else NOTHING
        error = differentiate(block, program, weights, loss, gradient, matrix.ravel(), NOTHING)
        return Derivatives(max(error, 0.0) if error < math.inf else math.inf, gradient, matrix)

    @np.errstate(all="ignore")
    def _from_sensitivity(self, weights: np.ndarray, curvature: bool) -> Derivatives:
        structure, rows = self.structure, self.sensitivity(weights, every_input=False)
        sources, places = np.unique(structure.link_sources, return_inverse=True)
        gradient = (rows.slopes @ rows.values[sources].T)[structure.link_units, places]
        matrix = np.zeros((len(weights), len(weights))) if curvature else NOTHING
        for output in range(structure.n_outputs if curvature else 0):
            lines = rows.link_lines(structure, output)
            matrix += lines @ lines.T
        error = rows.linear.error
        return Derivatives(error if error < math.inf else math.inf, gradient, matrix)


def link_lines(structure: Structure, values: np.ndarray, by_unit: np.ndarray) -> np.ndarray:
    """For each weight, its source's values times its unit's line."""
    lines = np.empty((structure.n_weights, values.shape[1]))
    multiply_pairs(by_unit, structure.link_units, values, structure.link_sources, lines)
    return lines


def _split(tiles: Tiles) -> list[Tiles]:
    """Blocks that do not depend on the number of threads, so that no sum does."""
    count = min(_MOST_BLOCKS, 1 << (max(1, tiles.n_rows // _LEAST_BLOCK_ROWS).bit_length() - 1))
    n_tiles = -(-tiles.n_rows // TILE)
    return [tiles.part(n_tiles * i // count, n_tiles * (i + 1) // count) for i in range(count)]
