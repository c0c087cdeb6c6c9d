"""An individual and its fitness: plain classes, because those from ``creator`` do not unpickle."""

from collections.abc import Iterable, Iterator
from operator import attrgetter
from typing import Any

import numpy as np
from deap import base

from evonet.core.posterior import Posterior
from evonet.core.prior import Hyperparameters
from evonet.core.structure import Structure


class Fitness(base.Fitness):
    """One value or several, all minimised. The best individual is the best in the first."""

    wvalues: tuple[float, ...]

    def __init__(self, values: tuple[float, ...] = ()) -> None:
        self.wvalues = ()
        if values:
            self.values = values

    @property
    def weights(self) -> tuple[float, ...]:
        return (-1.0,) * (len(self.wvalues) or 1)

    @property
    def values(self) -> tuple[float, ...]:
        return tuple([-value for value in self.wvalues])

    @values.setter
    def values(self, values: tuple[float, ...]) -> None:
        # NaN would break sorting.
        self.wvalues = tuple([-value if value == value else -np.inf for value in values])

    @values.deleter
    def values(self) -> None:
        self.wvalues = ()


class Individual:
    """A variable-length genome that DEAP's tools can treat as a list.

    Attributes
    ----------
    genes : ndarray
        The weights, or their bits under a binary coding.
    structure : Structure or None
        A graph's. Among dense layers the genome's length gives the structure, and this is None.
    fitness : Fitness
    loss : float or None
        The mean training loss at the last evaluation.
    hyper : Hyperparameters or None
        The likelihood and the prior that refinement has learnt for this network or its parent.
    posterior : Posterior or None
        The last that was worked out for it or its parent; ``Space.posterior`` checks which.
    lineage : int
        Which founder a graph descends from.
    """

    def __init__(
        self,
        genes: np.ndarray,
        hyper: Hyperparameters | None = None,
        structure: Structure | None = None,
        lineage: int = 0,
    ) -> None:
        self.genes, self.hyper, self.structure, self.lineage = genes, hyper, structure, lineage
        self.posterior: Posterior | None = None
        self.fitness = Fitness()
        self.loss: float | None = None

    def clone(self, _memo: Any = None) -> Individual:
        """With whatever DEAP's tools have put on it, such as a place in a ``History``."""
        twin = object.__new__(Individual)
        twin.__dict__ = self.__dict__.copy()
        twin.genes, twin.fitness = self.genes.copy(), object.__new__(Fitness)
        twin.fitness.wvalues = self.fitness.wvalues
        return twin

    __copy__ = __deepcopy__ = clone

    def __getstate__(self) -> dict[str, Any]:
        """Without the posterior, which holds the whole table."""
        return vars(self) | {"posterior": None}

    def __len__(self) -> int:
        return len(self.genes)

    def __iter__(self) -> Iterator[Any]:
        return iter(self.genes)

    def __getitem__(self, index: Any) -> Any:
        return self.genes[index].copy()  # a view would let DEAP's slice swaps corrupt a parent

    def __setitem__(self, index: Any, value: Any) -> None:
        if isinstance(index, slice) and np.ndim(value) and len(value) != len(self.genes[index]):
            genes = self.genes.tolist()
            genes[index] = value
            self.genes = np.array(genes, self.genes.dtype)
        else:
            self.genes[index] = value

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> np.ndarray:
        return np.array(self.genes, dtype=dtype, copy=copy)

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Individual):
            return False
        return self.structure == other.structure and np.array_equal(self.genes, other.genes)

    def __repr__(self) -> str:
        return f"Individual({len(self)} genes, fitness={self.fitness.values})"


def loss_of(individual: Individual) -> float:
    """The loss, or the fitness where a user's own ``evaluate`` has given no loss."""
    return individual.fitness.values[0] if individual.loss is None else individual.loss


def ranked(individuals: Iterable[Individual]) -> list[Individual]:
    """Best first: ``deap.tools.selBest``, without a Python call for every comparison."""
    return sorted(individuals, key=attrgetter("fitness.wvalues"), reverse=True)
