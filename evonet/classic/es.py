"""The mutation-only evolution strategy."""

from dataclasses import dataclass

import numpy as np
from deap import base, tools

from evonet.checks import check_number
from evonet.classic.operators import resize
from evonet.evolve.algorithm import Algorithm, mutants, refuse_unused, selected, unless_auto
from evonet.evolve.batching import Batched
from evonet.evolve.graph import lineages
from evonet.evolve.individual import Individual, loss_of
from evonet.evolve.population import Population
from evonet.evolve.space import LayerSpace


@dataclass(eq=False, repr=False)
class ES(Algorithm):
    """The better half survives, and each survivor makes one mutant: w ← w + λ·N(0, P).

    The variance P is the parent's loss, up to 1, so a worse parent's mutant strays further.
    On graphs it mutates the structure instead, and to set ``step_size`` asks for dense layers.

    Parameters
    ----------
    step_size : float
        λ.
    topology_prob : float or "auto"
        The chance that a mutant also grows or loses a unit. "auto" is 0.3, or 1 for graphs.
    """

    step_size: float = 0.2
    topology_prob: float | str = "auto"

    topologies = ("layers", "graph")

    def check(self) -> None:
        check_number("step_size", self.step_size, 0, above=True)
        check_number("topology_prob", self.topology_prob, 0, 1, also=["auto"])

    def prefers_graphs(self) -> bool:
        return type(self) is ES and not self._classic_settings("topology_prob")

    def equip(self, toolbox: base.Toolbox) -> None:
        """Add ``select`` and ``mutate``."""
        if toolbox.space.problem.topology == "graph":
            self._require_no_classic_settings("topology_prob")
            lineages.equip(toolbox, None, unless_auto(self.topology_prob, 1))
            return
        toolbox.register("select", tools.selBest)
        toolbox.register("mutate", Batched(self._mutate, space=toolbox.space))
        toolbox.register("generate", _generate, toolbox)

    def _mutate(self, individuals: list[Individual], space: LayerSpace) -> None:
        losses = [loss_of(parent) if parent.fitness.valid else 1.0 for parent in individuals]
        population = Population.of(individuals)
        deviations = np.repeat(np.sqrt(np.minimum(losses, 1.0)), population.lengths)
        population.genes += self.step_size * deviations * space.rng.standard_normal(len(deviations))
        resize(individuals, probability=unless_auto(self.topology_prob, 0.3), space=space)


def _generate(toolbox: base.Toolbox) -> list[Individual]:
    refuse_unused(toolbox, "mate")
    space: LayerSpace = toolbox.space
    if not space.population:
        return toolbox.population(n=space.population_size)
    survivors = selected(toolbox, space.population, (space.population_size + 1) // 2)
    parents = survivors[: max(1, space.population_size // 2)]
    return survivors + mutants(toolbox, list(map(toolbox.clone, parents)))
