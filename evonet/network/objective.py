"""The error of a network on a scaled table, with its derivatives: the door to the kernels."""

from collections.abc import Callable
from functools import cached_property
from typing import Any

import numpy as np

from evonet.kernels import activations, losses
from evonet.kernels.curvature import gauss_newton
from evonet.kernels.evaluator import population_errors
from evonet.kernels.gradient import error_and_gradient
from evonet.kernels.tiles import TILE, Tiles
from evonet.network.architecture import Architecture
from evonet.network.rows import Rows
from evonet.network.threads import spread

ACTIVATION_CODES = {
    "tanh": activations.TANH,
    "logistic": activations.LOGISTIC,
    "relu": activations.RELU,
}
LOSS_CODES = {
    ("squared_error", "identity"): losses.LINEAR_SQUARED,
    ("squared_error", "logistic"): losses.LOGISTIC_SQUARED,
    ("log_loss", "logistic"): losses.LOGISTIC_LOG,
    ("log_loss", "softmax"): losses.SOFTMAX_LOG,
}
_MOST_BLOCKS = 16
_LEAST_BLOCK_ROWS = 4096


class Objective:
    """The *error* is a weighted sum over rows, and the *loss* is the mean that users see."""

    def __init__(self, architecture: Architecture, loss: str, rows: Rows) -> None:
        self.architecture, self.loss, self.rows = architecture, loss, rows
        self.codes = (
            ACTIVATION_CODES[architecture.activation],
            LOSS_CODES[loss, architecture.output_activation],
        )
        self.squared = loss == "squared_error"
        self.n_rows = len(rows.weights)
        self.total_weight = float(rows.weights.sum())
        self.n_observations = self.total_weight * (architecture.n_outputs if self.squared else 1)
        self.loss_per_error = (2 if self.squared else 1) / self.n_observations

    def sample(self, n_rows: int) -> "Objective":
        if n_rows >= self.n_rows:
            return self
        return Objective(self.architecture, self.loss, self.rows.head(n_rows))

    @cached_property
    def tiles(self) -> Tiles:
        return Tiles.of(*self.rows)

    def losses(self, genomes: np.ndarray, starts: np.ndarray) -> np.ndarray:
        """The loss of each of the concatenated genomes, in float32; infinite if it overflows."""
        largest = int(np.diff(starts).max()) // self.architecture.unit_length
        with np.errstate(over="ignore"):
            single = genomes.astype(np.float32)
        errors = _over(self._single_blocks, population_errors, single, starts, *self.codes, largest)
        errors = sum(errors)
        return np.where(errors < np.inf, np.maximum(errors, 0) * self.loss_per_error, np.inf)

    def error_and_gradient(self, genome: np.ndarray) -> tuple[float, np.ndarray]:
        (error, gradient), *rest = _over(self._blocks, error_and_gradient, genome, *self.codes)
        for more_error, more_gradient in rest:
            error += more_error
            gradient += more_gradient
        return (max(error, 0.0) if error < np.inf else np.inf), gradient

    def gauss_newton(self, genome: np.ndarray) -> np.ndarray:
        matrix, *rest = _over(self._blocks, gauss_newton, genome, *self.codes)
        return sum(rest, matrix)

    @cached_property
    def _blocks(self) -> list[Tiles]:
        return _split(self.tiles)

    @cached_property
    def _single_blocks(self) -> list[Tiles]:
        return _split(Tiles.of(*self.rows, np.float32))


def _split(tiles: Tiles) -> list[Tiles]:
    """Blocks that do not depend on the number of threads, so that no sum does."""
    count = min(_MOST_BLOCKS, 1 << (max(1, tiles.n_rows // _LEAST_BLOCK_ROWS).bit_length() - 1))
    n_tiles = -(-tiles.n_rows // TILE)
    return [tiles.part(n_tiles * i // count, n_tiles * (i + 1) // count) for i in range(count)]


def _over(blocks: list[Tiles], kernel: Callable[..., Any], *arguments: Any) -> Any:
    return spread(lambda block: kernel(block, *arguments), blocks)
