"""A generation whose genes lie in one array, so that an operator can change them all at once."""

from collections.abc import Iterable
from operator import attrgetter, is_
from typing import Self

import numpy as np

from evonet.evolve.individual import Individual

_GENES = attrgetter("genes")


class Population(list[Individual]):
    """A list of individuals, each of whose ``genes`` is a view of its part of ``self.genes``."""

    def __init__(self, individuals: Iterable[Individual]) -> None:
        super().__init__(individuals)
        parts = [*map(_GENES, self)]
        self.genes, self.lengths = np.concatenate(parts), np.array([*map(len, parts)])
        ends = self.lengths.cumsum().tolist()
        self._views = [*map(self.genes.__getitem__, map(slice, [0, *ends], ends, strict=False))]
        for individual, view in zip(self, self._views, strict=True):
            individual.genes = view

    @classmethod
    def of(cls, individuals: list[Individual]) -> Self:
        """These individuals. Their genes are copied only if they are not in one array yet."""
        if isinstance(individuals, cls):
            genes, views = [*map(_GENES, individuals)], individuals._views
            if len(genes) == len(views) and all(map(is_, genes, views, strict=False)):
                return individuals
        return cls(individuals)

    @property
    def matrix(self) -> np.ndarray:
        """Of a population of one length: the same genes, with a row for each individual."""
        if np.ptp(self.lengths):
            raise ValueError("These individuals differ in length, so they make no matrix.")
        return self.genes.reshape(len(self), -1)
