"""The networks that a toolbox searches."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, fields
from functools import cache, cached_property
from typing import Any

import numpy as np

from evonet.core.kronecker import FactoredPosterior
from evonet.core.layers import Layers
from evonet.core.network import Network
from evonet.core.objective import Objective
from evonet.core.posterior import ExactPosterior, Posterior
from evonet.core.prior import Hyperparameters
from evonet.core.refiners import Descent
from evonet.core.structure import Structure
from evonet.core.threads import thread_map
from evonet.evolve.coding import Coding
from evonet.evolve.fitness import akaike, log_score
from evonet.evolve.individual import Individual
from evonet.evolve.population import Population
from evonet.evolve.problem import Problem
from evonet.evolve.state import SearchState

_UNIT_COST, _CLASS_UNIT_COST = 1.0, 0.1  # in a dense layer, in nats


@dataclass(eq=False)
class Space(SearchState, ABC):
    """A search among networks: its problem, and how a network is written as genes."""

    problem: Problem
    coding: Coding

    def __getstate__(self) -> dict[str, Any]:
        """What another process needs to evaluate an individual: no caches, and no population."""
        state = {field.name: getattr(self, field.name) for field in fields(self)}
        return state | {"population": [], "memory": {}}

    @abstractmethod
    def structure(self, individual: Individual) -> Structure: ...

    @abstractmethod
    def weights(self, individual: Individual) -> np.ndarray:
        """In the structure's order."""

    @abstractmethod
    def store(self, individual: Individual, structure: Structure, weights: np.ndarray) -> None:
        """Make the individual this network."""

    @abstractmethod
    def admits(self, structure: Structure) -> bool: ...

    @abstractmethod
    def is_wide(self, structure: Structure, rough: bool = True) -> bool:
        """Whether the whole Gauss-Newton matrix costs more time than its better steps save.

        A ``rough`` refinement only ranks a network, and need not end at its best weights.
        """

    @abstractmethod
    def description_length(self, structure: Structure) -> float:
        """The negative log of its prior probability."""

    @abstractmethod
    def random_population(self, n: int | None = None) -> list[Individual]: ...

    @abstractmethod
    def random_individual(self) -> Individual: ...

    @property
    def sizes(self) -> tuple[int, int]:
        return self.problem.bounds.sizes

    @property
    def layers(self) -> Layers:
        return self.problem.bounds.layers

    @cached_property
    def first_hyper(self) -> Hyperparameters:
        return Hyperparameters.first(self.problem.likelihoods[0], self.layers.activation)

    def hyper(self, individual: Individual) -> Hyperparameters:
        return individual.hyper or self.first_hyper

    def objective(self, individual: Individual) -> Objective:
        likelihood = self.hyper(individual).likelihood
        return Objective(
            self.problem.data_under(likelihood), self.structure(individual), likelihood
        )

    def decode(self, individual: Individual) -> np.ndarray:
        return self.coding.decode(individual.genes)

    def encode(self, weights: np.ndarray, structure: Structure | None = None) -> Individual:
        return Individual(self.coding.encode(np.array(weights, dtype=np.float64)), None, structure)

    def network(self, individual: Individual) -> Network:
        likelihood = self.hyper(individual).likelihood
        return self.problem.network(
            self.weights(individual), self.structure(individual), likelihood
        )

    def posterior(self, individual: Individual) -> Posterior:
        """The one that the individual carries, if its network has not changed since."""
        objective, weights = self.objective(individual), self.weights(individual)
        known, structure = individual.posterior, objective.structure
        if not (
            known
            and (known.objective.data, known.objective.structure) == (objective.data, structure)
            and known.weights.tobytes() == weights.tobytes()
        ):
            kind = FactoredPosterior if self.is_wide(structure) else ExactPosterior
            known = individual.posterior = kind(objective, weights.copy(), self.hyper(individual))
        return known

    def take_over(self, individual: Individual, descent: Descent) -> None:
        """Give the individual what a refinement has found. A fixed penalty is not passed on."""
        self.store(individual, descent.objective.structure, descent.weights)
        individual.hyper = descent.hyper if descent.hyper.learnt else None
        individual.posterior = descent.posterior

    def cost(self, objective: Objective) -> float:
        """What a network pays before it is scored, in nats: for its structure, and for its
        likelihood, whose scale of the targets is its own."""
        stretch = self._stretches[type(objective.likelihood)]
        return self.description_length(objective.structure) + stretch

    @cached_property
    def _stretches(self) -> dict[type, float]:
        problem = self.problem
        costs = {type(one): problem.likelihood_cost(one) for one in problem.likelihoods}
        first = next(iter(costs.values()))
        return {kind: cost - first for kind, cost in costs.items()}

    def shape_cost(self, posterior: Posterior) -> float:
        """For what a network does away from the rows, in nats for each row."""
        return 0.0

    def goal(self, individual: Individual) -> float:
        """The log evidence that a child must come near, if it is to survive."""
        return -math.inf

    def evaluate(self, individuals: list[Individual]) -> list[tuple[float]]:
        """Each individual's fitness; their ``loss`` is set too."""
        scores = self._scores(individuals)
        for individual, (loss, _) in zip(individuals, scores, strict=True):
            individual.loss = loss
        return [(fitness,) for _, fitness in scores]

    def _scores(self, individuals: list[Individual]) -> list[tuple[float, float]]:
        def score(individual: Individual) -> tuple[float, float]:
            posterior = self.posterior(individual)
            data, nats = posterior.objective.data, self.cost(posterior.objective)
            fitness = (nats - log_score(posterior)) / data.total_weight
            return posterior.error * data.loss_per_error, fitness + self.shape_cost(posterior)

        return thread_map(score, individuals)


class LayerSpace(Space):
    """Dense layers, whose genome's length gives their size."""

    @cached_property
    def length(self) -> Callable[[int], int]:
        """The genes of a network with this many units in each hidden layer."""
        return cache(lambda size: self.layers.length(size) * self.coding.width)

    def size(self, individual: Individual) -> int:
        return self._shape(len(individual.genes))[0]

    def structure(self, individual: Individual) -> Structure:
        return self._shape(len(individual.genes))[1]

    def weights(self, individual: Individual) -> np.ndarray:
        return self.decode(individual)[self._shape(len(individual.genes))[2]]

    def store(self, individual: Individual, structure: Structure, weights: np.ndarray) -> None:
        individual.genes = self.coding.encode(self.layers.encode(weights))

    def admits(self, structure: Structure) -> bool:
        (low, high), size = self.sizes, structure.n_hidden // self.layers.n_layers
        return low <= size <= high and structure == self.layers.structure(size)

    def is_wide(self, structure: Structure, rough: bool = True) -> bool:
        """Decided by the largest network of the search, so that all are judged alike."""
        return has_wide_layers(self.problem, rough)

    def description_length(self, structure: Structure) -> float:
        return structure.n_hidden * (_UNIT_COST if self.problem.data.squared else _CLASS_UNIT_COST)

    def random_individual(self) -> Individual:
        low, high = self.sizes
        return self._random(int(self.rng.integers(low, high + 1)))

    def random_population(self, n: int | None = None) -> list[Individual]:
        """Sizes are spread evenly over the range, from the largest down."""
        low, high = self.sizes
        n = self.population_size if n is None else n
        return [self._random(high - i * (high - low + 1) // n) for i in range(n)]

    def _scores(self, individuals: list[Individual]) -> list[tuple[float, float]]:
        """Networks that are not refined have no evidence. They are scored in one kernel call."""
        if (alpha := self.problem.alpha) is None:
            return super()._scores(individuals)
        population, width = Population.of(individuals), self.coding.width
        genes, lengths = population.genes, population.lengths
        _, structures, orders = zip(*map(self._shape, lengths.tolist()), strict=True)
        places = np.concatenate(orders)
        places += ((lengths.cumsum() - lengths) // width).repeat(lengths // width)
        weights, fewest = self.coding.decode(genes).take(places), self.layers.length(self.sizes[0])
        return akaike(self.problem.data, structures, weights, fewest, alpha)

    def _random(self, size: int) -> Individual:
        return self.encode(self.layers.random_genome(size, self.rng))

    @cached_property
    def _shape(self) -> Callable[[int], tuple[int, Structure, np.ndarray]]:
        """From a number of genes to the size, the structure, and the order of its weights."""

        @cache
        def shape(n_genes: int) -> tuple[int, Structure, np.ndarray]:
            size = self.layers.size(n_genes // self.coding.width)
            return size, self.layers.structure(size), self.layers.order(size)

        return shape


def has_wide_layers(problem: Problem, rough: bool = True) -> bool:
    layers, (_, largest) = problem.bounds.layers, problem.bounds.sizes
    # Exact steps pay most in regression, where a fit can be right to several digits.
    most_weights = 1000 if problem.output_activation == "identity" else 400
    # The classic methods, which have a fixed penalty, keep to the LM of their sources.
    most_links = 16 if rough and problem.alpha is None else 28
    return layers.unit_length > most_links or layers.length(largest) > most_weights
