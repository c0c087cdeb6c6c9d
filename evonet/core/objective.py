"""The error of networks on a scaled table, with its derivatives: the door to the kernels."""

import math
from collections.abc import Sequence
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np

from evonet.core.functions import LOSS_CODES, NOTHING, padded
from evonet.core.kernels.derivatives import differentiate
from evonet.core.kernels.forward import population_errors
from evonet.core.kernels.sharing import share_units
from evonet.core.kernels.tiles import TILE, Tiles
from evonet.core.rows import Rows
from evonet.core.structure import BIAS, Structure
from evonet.core.threads import thread_map

_MOST_BLOCKS = 16
_MOST_COMMON_UNITS = 128  # so that their values stay in the cache
_LEAST_BLOCK_ROWS = 2048
_LEAST_SHARED_WORK = 10**7  # in multiplications; less is not worth another thread


class TrainingSet:
    """Scaled rows, and their loss. The *error* is a weighted sum over rows; the *loss*, a mean."""

    def __init__(self, rows: Rows, loss: str, output_activation: str) -> None:
        self.rows, self.loss, self.output_activation = rows, loss, output_activation
        self.loss_code, self.squared = LOSS_CODES[loss, output_activation], loss == "squared_error"
        self.n_rows, self.n_outputs = rows.targets.shape
        self.total_weight = float(rows.sample_weight.sum())
        self.n_observations = self.total_weight * (self.n_outputs if self.squared else 1)
        self.loss_per_error = (2 if self.squared else 1) / self.n_observations
        self._samples: dict[int, TrainingSet] = {}

    def on(self, rows: Rows) -> TrainingSet:
        return TrainingSet(rows, self.loss, self.output_activation)

    def sample(self, n_rows: int) -> TrainingSet:
        if n_rows >= self.n_rows:
            return self
        if n_rows not in self._samples:
            self._samples[n_rows] = self.on(self.rows.head(n_rows))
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
            shared = common[:count].ravel(), first
            return population_errors(block, joined, starts, single, self.loss_code, *shared)

        errors = sum(thread_map(of_block, self._single_blocks))
        return np.where(errors < np.inf, np.maximum(errors, 0) * self.loss_per_error, np.inf)

    @cached_property
    def tiles(self) -> Tiles:
        return Tiles.of(*self.rows)

    @cached_property
    def blocks(self) -> list[Tiles]:
        return _split(self.tiles)

    @cached_property
    def lines(self) -> Rows:
        """The rows as columns, padded with weightless ones. The inputs begin with the bias."""
        inputs, targets, sample_weight = (
            np.ascontiguousarray(np.hstack(list(part))[:, : padded(self.n_rows)])
            for part in self.tiles[:3]
        )
        return Rows(inputs, targets, sample_weight[0])

    @cached_property
    def _single_blocks(self) -> list[Tiles]:
        return _split(Tiles.of(*self.rows, np.float32))


class Derivatives(NamedTuple):
    error: float
    gradient: np.ndarray
    curvature: np.ndarray  # the Gauss-Newton matrix; only its lower triangle holds


class Trace(NamedTuple):
    """A network row by row, in the layout of ``TrainingSet.lines``."""

    values: np.ndarray  # (nodes, rows); for an output, its sum
    jacobian: np.ndarray  # (outputs, units, rows): the derivative of the output's sum in the unit's


class Objective:
    """The error of one structure on a training set, as a function of its weights."""

    def __init__(self, data: TrainingSet, structure: Structure) -> None:
        self.data, self.structure = data, structure

    def sample(self, n_rows: int) -> Objective:
        return Objective(self.data.sample(n_rows), self.structure)

    def error_and_gradient(self, weights: np.ndarray) -> tuple[float, np.ndarray]:
        return self.derivatives(weights, curvature=False)[:2]

    def derivatives(self, weights: np.ndarray, curvature: bool = True) -> Derivatives:
        blocks = self.data.blocks
        if len(blocks) == 1:
            return self._derivatives(weights, curvature, blocks[0])
        work = self.data.n_rows * len(weights) * (len(weights) + 40 if curvature else 40)
        mapping = thread_map if work > _LEAST_SHARED_WORK else map
        parts = mapping(partial(self._derivatives, weights, curvature), blocks)
        return Derivatives(*map(sum, zip(*parts, strict=True)))  # type: ignore[arg-type]

    def trace(self, weights: np.ndarray, every_input: bool = True) -> Trace:
        """Without ``every_input``, the lines of unused inputs are left unset, which saves time."""
        structure, inputs = self.structure, self.data.lines.inputs
        n_units, m = len(structure.units), structure.n_outputs
        lines = np.empty((structure.n_nodes + m * n_units, inputs.shape[1]))
        filled = slice(len(inputs)) if every_input else np.append(BIAS, structure.used_inputs + 1)
        lines[filled] = inputs[filled]
        lines[len(inputs) :, -32:] = 0  # narrow vectors do not jacobian the end of the padding
        differentiate(
            self.data.tiles, structure.program, weights, self.data.loss_code,
            np.empty(len(weights)), NOTHING.ravel(), lines[len(inputs) :],
        )  # fmt: skip
        return Trace(lines[: structure.n_nodes], lines[structure.n_nodes :].reshape(m, n_units, -1))

    def _derivatives(self, weights: np.ndarray, curvature: bool, block: Tiles) -> Derivatives:
        program, code, k = self.structure.program, self.data.loss_code, len(weights)
        gradient, matrix = np.empty(k), np.empty((k, k)) if curvature else NOTHING
        error = differentiate(block, program, weights, code, gradient, matrix.ravel(), NOTHING)
        return Derivatives(max(error, 0.0) if error < math.inf else math.inf, gradient, matrix)


def _split(tiles: Tiles) -> list[Tiles]:
    """Blocks that do not depend on the number of threads, so that no sum does."""
    count = min(_MOST_BLOCKS, 1 << (max(1, tiles.n_rows // _LEAST_BLOCK_ROWS).bit_length() - 1))
    n_tiles = -(-tiles.n_rows // TILE)
    return [tiles.part(n_tiles * i // count, n_tiles * (i + 1) // count) for i in range(count)]
