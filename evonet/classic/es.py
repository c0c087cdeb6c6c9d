"""The mutation-only evolution strategy."""

import numpy as np
from deap import base, tools

from evonet.checks import check_number
from evonet.classic import topology
from evonet.evolve.algorithm import Algorithm, mutants, refuse_unused, selected
from evonet.evolve.batching import Batched
from evonet.evolve.graph import lineages
from evonet.evolve.individual import Individual, loss_of, pack, unpack
from evonet.evolve.space import LayerSpace


class ES(Algorithm):
    """The better half survives, and each survivor makes one mutant: w ← w + λ·N(0, P).

    The variance P is the parent's loss, up to 1, so a worse parent's mutant strays further.
    On graphs it mutates the structure instead, and to set a parameter is to ask for dense layers.

    Parameters
    ----------
    step_size : float
        λ.
    topology_prob : float
        The chance that a mutant also grows or loses a unit.
    """

    def __init__(self, step_size: float = 0.2, topology_prob: float = 0.3) -> None:
        self.step_size = step_size
        self.topology_prob = topology_prob

    topologies = ("layers", "graph")

    def check(self) -> None:
        check_number("step_size", self.step_size, 0, above=True)
        check_number("topology_prob", self.topology_prob, 0, 1)

    def prefers_graphs(self) -> bool:
        return type(self) is ES and not self._classic_settings()

    def equip(self, toolbox: base.Toolbox) -> None:
        """Add ``select`` and ``mutate``."""
        if toolbox.space.problem.topology == "graph":
            self._require_no_classic_settings()
            lineages.equip(toolbox, crossover_prob=None)
            return
        toolbox.register("select", tools.selBest)
        toolbox.register("mutate", Batched(self._mutate, space=toolbox.space))
        toolbox.register("generate", _generate, toolbox)

    def _mutate(self, individuals: list[Individual], space: LayerSpace) -> None:
        losses = [loss_of(parent) if parent.fitness.valid else 1.0 for parent in individuals]
        genes, starts = pack(individuals)
        deviations = np.repeat(np.sqrt(np.minimum(losses, 1.0)), np.diff(starts))
        genes += self.step_size * deviations * space.rng.standard_normal(len(genes))
        unpack(genes, starts, individuals)
        topology.resize(individuals, probability=self.topology_prob, space=space)


def _generate(toolbox: base.Toolbox) -> list[Individual]:
    refuse_unused(toolbox, "mate")
    space: LayerSpace = toolbox.space
    if not space.population:
        return toolbox.population(n=space.population_size)
    survivors = selected(toolbox, space.population, (space.population_size + 1) // 2)
    parents = survivors[: max(1, space.population_size // 2)]
    return survivors + mutants(toolbox, list(map(toolbox.clone, parents)))
