"""Graphs of any shape."""

import math
from collections.abc import Callable
from functools import cache, cached_property, lru_cache
from itertools import islice
from typing import Any

import numpy as np

from evonet.core.likelihoods.base import Likelihood
from evonet.core.posterior import ExactPosterior, Posterior
from evonet.core.prior import Hyperparameters
from evonet.core.refiners import LM, Descent
from evonet.core.structure import Structure
from evonet.evolve.graph.cost import description_length, input_costs
from evonet.evolve.graph.founders import PLANS, founders
from evonet.evolve.graph.levels import Paths
from evonet.evolve.graph.screening import Parent, Proposal, moments
from evonet.evolve.individual import Individual
from evonet.evolve.space import Space

_MOST_EXACT_WEIGHTS = 420
_REMEMBERED = 8  # parents; each holds a few copies of the table
_SETTLING_STEPS = 9


class GraphSpace(Space):
    """An individual holds its structure, and its genes are the weights."""

    def structure(self, individual: Individual) -> Structure:
        structure = individual.structure
        if structure is None or structure.n_weights != len(individual):
            raise ValueError(
                f"A graph of {len(individual)} genes needs a structure with as many weights; got "
                f"{structure}. An operator that adds or removes genes needs topology='layers'."
            )
        return structure

    def weights(self, individual: Individual) -> np.ndarray:
        return individual.genes

    def store(self, individual: Individual, structure: Structure, weights: np.ndarray) -> None:
        individual.structure, individual.genes = structure, weights.copy()

    def admits(self, structure: Structure) -> bool:
        bounds = self.problem.bounds
        return bounds.allow(structure) and all(u.kind in bounds.kinds for u in structure.hidden)

    def is_wide(self, structure: Structure, rough: bool = True) -> bool:
        return structure.n_weights > _MOST_EXACT_WEIGHTS

    def description_length(self, structure: Structure) -> float:
        return self._cost(structure)

    def shape_cost(self, posterior: Posterior) -> float:
        return self._paths.cost(posterior)

    def goal(self, individual: Individual) -> float:
        """A child replaces its parent or dies. Till it is judged, it has the parent's posterior."""
        if (parent := individual.posterior) is None:
            return -math.inf
        return (
            parent.log_evidence
            + self.cost(self.objective(individual))
            - self.cost(parent.objective)
        )

    def random_individual(self) -> Individual:
        return self.random_population(len(PLANS))[self.rng.integers(len(PLANS))]

    def random_population(self, n: int | None = None) -> list[Individual]:
        """Each founds a lineage."""
        graphs = islice(founders(self.problem, self.rng), self.population_size if n is None else n)
        return [
            self.settle(Individual(weights, self._first_under(likelihood), structure, lineage))
            for lineage, (structure, weights, likelihood) in enumerate(graphs)
        ]

    def parent(self, individual: Individual) -> Parent | None:
        """None if the individual is too wide to screen, or has overflowed."""
        posterior = self.posterior(individual)
        usable = isinstance(posterior, ExactPosterior) and posterior.log_evidence > -math.inf
        return self._parent(posterior) if usable else None

    def adopt(self, individual: Individual, parent: Parent, proposal: Proposal) -> bool:
        """Make the individual the proposed graph, if that is within the bounds."""
        structure, weights = proposal.draft.finish()
        if not self.problem.bounds.allow(structure):
            return False
        individual.structure, individual.genes = structure, weights
        new, inherited = proposal.likelihood, parent.posterior.best_hyper
        individual.hyper = inherited._replace(likelihood=new) if new else inherited
        self.settle(individual)
        return True

    def settle(self, individual: Individual) -> Individual:
        """A new link has no weight yet. Refine it here, where no hybrid will: in DEAP's loops."""
        if not self.problem.memetic:
            objective, hyper = self.objective(individual), self.hyper(individual)
            wide = self.is_wide(objective.structure)
            descent = Descent(objective, individual.genes, hyper, _SETTLING_STEPS, wide=wide)
            LM().refine(descent)
            self.take_over(individual, descent)
        return individual

    def _first_under(self, likelihood: Likelihood) -> Hyperparameters:
        return self.first_hyper._replace(likelihood=likelihood)

    @cached_property
    def child_rng(self) -> Callable[[int], np.random.Generator]:
        """The random numbers for the child in this place of every generation."""
        return cache(lambda _: np.random.default_rng(self.rng.integers(2**63)))

    @cached_property
    def _parent(self) -> Any:
        data = self.problem.data
        of_inputs = np.array(moments(data.inputs, data.lines.sample_weight / data.total_weight))
        return lru_cache(_REMEMBERED)(lambda posterior: Parent(posterior, self.problem, of_inputs))

    @cached_property
    def _paths(self) -> Paths:
        return Paths(self.problem)

    @cached_property
    def _cost(self) -> Any:
        problem, surcharges = self.problem, input_costs(self.problem)
        return lru_cache(4 * _REMEMBERED)(lambda one: description_length(one, problem, surcharges))
