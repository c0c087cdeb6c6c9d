"""Which nodes a network has, and which links join them."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import chain
from typing import NamedTuple

import numpy as np

from evonet.core.kernels.program import Block, assemble
from evonet.core.units import CODES, UNITS

BIAS = 0  # the node whose value is always 1


class Unit(NamedTuple):
    """A kind's function of the weighted sum of the sources; or, for "product", their product."""

    kind: str
    sources: tuple[int, ...]

    @property
    def n_weights(self) -> int:
        return 0 if self.kind == "product" else len(self.sources)


class Structure:
    """An immutable feed-forward graph. A dense layer is one, and so is a straight line.

    Node 0 is the bias, and nodes 1 to ``n_inputs`` are the scaled inputs, transformed ones
    included. The ``units`` follow, each fed by earlier nodes; the last ``n_outputs`` are the
    outputs' sums. A network's weights lie unit after unit, in the order of each unit's sources.
    """

    def __init__(self, n_inputs: int, n_outputs: int, units: Sequence[Unit]) -> None:
        self.n_inputs, self.n_outputs, self.units = n_inputs, n_outputs, tuple(units)
        self.n_hidden = len(self.units) - n_outputs
        self.first_unit = n_inputs + 1
        self.first_output = self.first_unit + self.n_hidden
        self.n_nodes = self.first_output + n_outputs
        self.blocks: list[Block] = []
        self.starts = [0]  # of each unit's weights, and their end
        previous = None
        for node, unit in enumerate(self.units, self.first_unit):
            kind, sources = unit
            if unit == previous and kind != "product":
                self.blocks[-1] = self.blocks[-1]._replace(size=self.blocks[-1].size + 1)
            else:
                self.blocks.append(Block(CODES[kind], node, 1, self.starts[-1], sources))
            self.starts.append(self.starts[-1] + (0 if kind == "product" else len(sources)))
            previous = unit
        self.n_weights = self.starts[-1]
        self._key = n_inputs, n_outputs, self.units
        self.program = assemble(self.blocks, self.n_weights)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Structure) and self._key == other._key

    def __hash__(self) -> int:
        return hash(self._key)

    def __repr__(self) -> str:
        return f"Structure({self.n_hidden} hidden units, {self.n_weights} weights)"

    @property
    def hidden(self) -> tuple[Unit, ...]:
        return self.units[: self.n_hidden]

    @property
    def outputs(self) -> tuple[Unit, ...]:
        return self.units[self.n_hidden :]

    def walk(self, weights: np.ndarray) -> Iterator[tuple[int, Unit, np.ndarray]]:
        """Each unit in feed-forward order, with its node's number and its own weights."""
        for index, unit in enumerate(self.units):
            yield (
                self.first_unit + index,
                unit,
                weights[self.starts[index] : self.starts[index + 1]],
            )

    @cached_property
    def link_sources(self) -> np.ndarray:
        """The node that each weight's link comes from."""
        sources = (unit.sources for unit in self.units if unit.kind != "product")
        return np.fromiter(chain.from_iterable(sources), np.intp, self.n_weights)

    @cached_property
    def link_units(self) -> np.ndarray:
        """The index in ``units`` that each weight's link goes to."""
        return np.arange(len(self.units)).repeat([unit.n_weights for unit in self.units])

    @cached_property
    def used_inputs(self) -> np.ndarray:
        """The scaled inputs that feed some unit, counted from 0."""
        sources = set(chain.from_iterable(block.sources for block in self.blocks))
        return np.array(sorted(s - 1 for s in sources if BIAS < s < self.first_unit), np.intp)

    @cached_property
    def compact(self) -> Structure:
        """The same graph, with the same weights, on the ``used_inputs`` alone."""
        if len(self.used_inputs) == self.n_inputs:
            return self
        nodes = [BIAS, *(self.used_inputs + 1).tolist(), *range(self.first_unit, self.n_nodes)]
        number = {old: new for new, old in enumerate(nodes)}
        units = [Unit(kind, tuple(map(number.__getitem__, fed))) for kind, fed in self.units]
        return Structure(len(self.used_inputs), self.n_outputs, units)

    @cached_property
    def layer_sizes(self) -> list[int] | None:
        """The sizes of the hidden layers, if these are dense layers of one kind; else None."""
        fed_by = range(1, self.first_unit)
        for block in self.blocks:
            if block.sources != (BIAS, *fed_by):
                return None
            fed_by = range(block.node, block.node + block.size)
        dense = len({unit.kind for unit in self.hidden}) == 1 and len(fed_by) == self.n_outputs
        return [block.size for block in self.blocks[:-1]] if dense else None

    @cached_property
    def initial_deviations(self) -> np.ndarray:
        """For each weight, the deviation of a random start. Units then bend within the inputs."""
        sources, units = self.link_sources, self.link_units
        is_bias = sources == BIAS
        steep = np.array([UNITS[k].steepness if k in UNITS else 1 for k, _ in self.units])
        fan_in = np.maximum(np.bincount(units, ~is_bias), 1)[units]
        into_hidden = np.where(is_bias, 0.7, steep[units] / np.sqrt(fan_in))
        # A unit that no output listens to would get no gradient; an input needs no such start.
        return np.where(units < self.n_hidden, into_hidden, 0.3 * (sources >= self.first_unit))

    def relevances(self, weights: np.ndarray) -> np.ndarray:
        """For each node, the sum over its paths to the outputs of the squared weights' product."""
        relevances = np.zeros(self.n_nodes)
        relevances[self.first_output :] = 1
        for node, unit, links in reversed(list(self.walk(weights))):
            relevances[list(unit.sources)] += relevances[node] * (links**2 if len(links) else 1)
        return relevances
