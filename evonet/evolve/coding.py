"""How weights are written as genes."""

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class FloatCoding:
    """A gene is a weight."""

    width = 1

    def encode(self, weights: np.ndarray) -> np.ndarray:
        return weights

    def decode(self, genes: np.ndarray) -> np.ndarray:
        return genes


@dataclass(frozen=True)
class BinaryCoding:
    """A weight is ``width`` bits: the integer k stands for a + (b − a)·k/(2^width − 1)."""

    width: int
    bound: float  # a = −bound, b = bound

    @property
    def resolution(self) -> float:
        return 2 * self.bound / (2**self.width - 1)

    def encode(self, weights: np.ndarray) -> np.ndarray:
        shifted = np.clip(np.nan_to_num(weights), -self.bound, self.bound) + self.bound
        return to_bits(np.rint(shifted / self.resolution).astype(np.int64), self.width).ravel()

    def decode(self, genes: np.ndarray) -> np.ndarray:
        return from_bits(genes.reshape(-1, self.width)) * self.resolution - self.bound


Coding = FloatCoding | BinaryCoding


def to_bits(integers: np.ndarray, width: int) -> np.ndarray:
    """Each integer's bits along a new last axis, the most significant first."""
    return (integers[..., None] >> np.arange(width)[::-1] & 1).astype(np.uint8)


def from_bits(bits: np.ndarray) -> np.ndarray:
    return bits @ 2.0 ** np.arange(bits.shape[-1])[::-1]
