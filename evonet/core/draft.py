"""A network in a form that can be edited."""

from collections.abc import Sequence

import numpy as np

from evonet.core.structure import BIAS, Structure, Unit


class Draft:
    """Each unit's kind and links, under node numbers that need not be in feed-forward order.

    ``links[unit]`` maps each of the unit's sources to its weight, or in a product to its power.
    """

    def __init__(self, n_inputs: int) -> None:
        self.first_unit = n_inputs + 1
        self.kinds: dict[int, str] = {}
        self.links: dict[int, dict[int, float]] = {}
        self.outputs: list[int] = []

    @classmethod
    def of(cls, structure: Structure, weights: np.ndarray) -> Draft:
        """Its nodes keep the structure's numbers."""
        draft, values = cls(structure.n_inputs), iter(weights.tolist())
        for node, (kind, sources) in enumerate(structure.units, structure.first_unit):
            draft.kinds[node] = kind
            draft.links[node] = (
                _powers(sources) if kind == "product" else dict(zip(sources, values, strict=False))
            )
        draft.outputs = list(range(structure.first_output, structure.n_nodes))
        return draft

    def copy(self) -> Draft:
        twin = Draft(self.first_unit - 1)
        twin.kinds, twin.outputs = dict(self.kinds), list(self.outputs)
        twin.links = {node: dict(links) for node, links in self.links.items()}
        return twin

    def add_unit(self, kind: str, links: dict[int, float]) -> int:
        """Returns its number. A product that the draft has already is not made again."""
        for node in self.kinds if kind == "product" else ():
            if self.links[node] == links and self.kinds[node] == kind:
                return node
        node = self.first_unit + len(self.kinds)
        self.kinds[node], self.links[node] = kind, links
        return node

    def add_product(self, factors: Sequence[int]) -> int:
        return self.add_unit("product", _powers(factors))

    def add_output(self, links: dict[int, float]) -> None:
        self.outputs.append(self.add_unit("identity", links))

    def add_weight(self, source: int, unit: int, weight: float) -> None:
        links = self.links[unit]
        links[source] = links.get(source, 0.0) + weight

    def graft(self, donor: Draft, node: int, copies: dict[int, int] | None = None) -> int:
        """Copy a node of the donor with all the units that feed it, and return its number here."""
        copies = {} if copies is None else copies
        if node >= self.first_unit and node not in copies:
            links = {self.graft(donor, s, copies): w for s, w in donor.links[node].items()}
            copies[node] = self.add_unit(donor.kinds[node], links)
        return copies.get(node, node)

    def move_link(self, old: int, unit: int, new: int | None, gain: float, offset: float) -> None:
        """Let offset + gain·new stand in for the old source, in the unit's sum."""
        links = self.links[unit]
        weight = links.pop(old)
        if new is not None:
            self.add_weight(new, unit, weight * gain)
        if BIAS in links:
            links[BIAS] += weight * offset

    def replace(self, old: int, new: int | None, gain: float, offset: float) -> None:
        """Move every weighted link that leaves the old source."""
        for unit, links in self.links.items():
            if old in links and self.kinds[unit] != "product":
                self.move_link(old, unit, new, gain, offset)

    def finish(self) -> tuple[Structure, np.ndarray]:
        """The structure and its weights, without the units that reach no output."""
        first = self.first_unit
        order: dict[int, int] = {}
        for output in self.outputs:
            self._number_sources(output, order)
        units: list[Unit] = []
        weights: list[float] = []
        for node in [*order, *self.outputs]:
            kind, links = self.kinds[node], self.links[node]
            pairs = sorted(
                zip(map(order.get, links, links, strict=False), links.values(), strict=True)
            )
            if kind == "product":
                sources = tuple(source for source, power in pairs for _ in range(int(power)))
            else:
                sources, values = zip(*pairs, strict=True)
                weights += values
            units.append(Unit(kind, sources))
        return Structure(first - 1, len(self.outputs), units), np.array(weights)

    def _number_sources(self, node: int, order: dict[int, int]) -> None:
        """Give the units that feed this one their places in feed-forward order."""
        for source in self.links[node]:
            if source >= self.first_unit and source not in order:
                self._number_sources(source, order)
                order[source] = self.first_unit + len(order)


def _powers(factors: Sequence[int]) -> dict[int, float]:
    return {factor: factors.count(factor) for factor in factors}
