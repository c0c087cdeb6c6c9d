"""The generations of a search among graphs.

A graph that has begun well would soon crowd out one that needs more changes to show its worth. So a
child competes only within its own lineage, and selection decides which lineages get children.
"""

import math
from dataclasses import dataclass

import numpy as np
from deap import base

from evonet.evolve.algorithm import refuse_unused, selected
from evonet.evolve.batching import Batched, batch_map
from evonet.evolve.graph import operators
from evonet.evolve.graph.screening import pick
from evonet.evolve.graph.space import GraphSpace
from evonet.evolve.individual import Individual, ranked

CROSSOVER_PROB = 0.1
_ROWS_FOR_THREADS = 4500
_HORIZON = 25  # children, over which a lineage is expected to keep its pace
_MEMORY = 0.9  # of the pace, from one child to the next
_LEAST_GAIN = 0.5  # in nats; a child that gains less counts as a failure
_FIRST_FAILURES = 2  # so that rank counts before any child has failed


def equip(
    toolbox: base.Toolbox,
    crossover_prob: float | None,
    topology_prob: float,
    mutation_prob: float = 0.0,
) -> None:
    """Register the operators on graphs. Without a ``crossover_prob`` there is no ``mate``."""
    toolbox.register("select", select, space=toolbox.space)
    chances = {"topology_prob": topology_prob, "mutation_prob": mutation_prob}
    toolbox.register("mutate", Batched(operators.mutate, space=toolbox.space, **chances))
    if crossover_prob is not None:
        toolbox.register("mate", Batched(operators.mate, space=toolbox.space))
    toolbox.register("generate", _generate, toolbox, crossover_prob)


def select(individuals: list[Individual], k: int, *, space: GraphSpace) -> list[Individual]:
    """Each parent is the best of its lineage. Two rules take turns to choose the lineage.

    One takes the lineage that will lead, if all keep their pace. The other takes the one whose rank
    times its failures is least, so that the leader gives way when it is stuck.
    """
    heads, known = _heads(individuals), space.memory.setdefault("lineages", {})
    records = [known.setdefault(head.lineage, _Record()) for head in heads]
    for record, head in zip(records, heads, strict=True):
        record.update(head.fitness.values[0], _LEAST_GAIN / space.problem.data.total_weight)
    horizon = _HORIZON * (1 - space.progress)

    def outlook(rank: int) -> float:
        return records[rank].fitness - horizon * records[rank].pace

    def staleness(rank: int) -> float:
        return (rank + 1) * (_FIRST_FAILURES + records[rank].failures + records[rank].pending)

    parents = []
    for turn in range(k):
        rank = min(range(len(heads)), key=staleness if turn % 2 else outlook)
        if space.generation == 1:  # every founder has a child
            rank = turn % len(heads)
        records[rank].pending += 1
        parents.append(heads[rank])
    return parents


@dataclass
class _Record:
    """How a lineage has fared."""

    fitness: float = math.inf
    pace: float = 0.0  # the recent gain for each child
    failures: int = 0  # the children since the last gain that mattered
    pending: int = 0  # the children that have not been counted yet

    def update(self, fitness: float, least_gain: float) -> None:
        gain = self.fitness - fitness if max(self.fitness, fitness) < math.inf else 0.0
        self.pace = self.pace * _MEMORY**self.pending + (1 - _MEMORY) * gain
        self.failures = 0 if gain > least_gain else self.failures + self.pending
        self.fitness, self.pending = fitness, 0


def _heads(individuals: list[Individual]) -> list[Individual]:
    """The best of each lineage, the best first."""
    heads: dict[int, Individual] = {}
    for individual in ranked(individuals):
        heads.setdefault(individual.lineage, individual)
    return list(heads.values())


def _generate(toolbox: base.Toolbox, crossover_prob: float | None) -> list[Individual]:
    """The best of every lineage, and then the children. Each child differs in one change."""
    refuse_unused(toolbox, *["mate"] * (crossover_prob is None))
    space: GraphSpace = toolbox.space
    if not space.population:
        return toolbox.population(n=space.population_size)
    survivors = _heads(space.population)
    count = len(survivors) if space.generation <= 1 else n_children(space.problem.n_rows)
    parents = selected(toolbox, survivors, count)
    children = list(map(toolbox.clone, parents))
    for index in np.flatnonzero(space.rng.random(count) < (crossover_prob or 0)).tolist():
        children[index], _ = toolbox.mate(
            children[index], toolbox.clone(pick(survivors, space.rng))
        )
    alike = [index for index, parent in enumerate(parents) if children[index] == parent]
    for index, (mutant,) in zip(
        alike, batch_map(toolbox.mutate, [children[i] for i in alike]), strict=True
    ):
        children[index] = mutant
    for child in children:
        del child.fitness.values
    return survivors + children


def n_children(n_rows: float) -> int:
    """Siblings cannot build on each other, so few are best, unless there are threads to fill."""
    return 2 if n_rows < _ROWS_FOR_THREADS else 4
