"""A network's structure as one array of integers, which is how the kernels read it.

Nodes are numbered in feed-forward order: the constant 1, the inputs, the hidden units, the
outputs. A *block* is a run of units of one kind that have the same sources, so a dense layer is
one block, and a sparse unit is a block of its own. The weights lie unit after unit.

The array holds the numbers of blocks, nodes and weights; then six numbers for each block; then the
blocks' sources.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from evonet.core.kernels.compiling import subroutine

N_BLOCKS, N_NODES, N_WEIGHTS = range(3)
_HEADER, _ENTRY = 3, 6
BLOCK_SIZE = _HEADER + 2  # the place of the first block's size


class Block(NamedTuple):
    kind: int
    node: int  # its first unit
    size: int
    start: int  # its first weight
    sources: tuple[int, ...]


def assemble(blocks: Sequence[Block], n_weights: int) -> np.ndarray:
    table = [len(blocks), blocks[-1].node + blocks[-1].size, n_weights]
    sources: list[int] = []
    offset = _HEADER + _ENTRY * len(blocks)
    for kind, node, size, start, fed_by in blocks:
        table += kind, node, size, start, offset + len(sources), len(fed_by)
        sources += fed_by
    return np.array(table + sources, np.intp)


@subroutine
def read_block(program: np.ndarray, index: int) -> tuple[int, int, int, int, slice]:
    """The fields of a ``Block``; its sources as a slice of the program."""
    at = _HEADER + _ENTRY * index
    sources = slice(program[at + 4], program[at + 4] + program[at + 5])
    return program[at], program[at + 1], program[at + 2], program[at + 3], sources


@subroutine
def first_source(program: np.ndarray) -> int:
    """From here to its end, the program lists sources."""
    return _HEADER + _ENTRY * program[N_BLOCKS]
