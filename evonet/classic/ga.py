"""The genetic algorithm."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from deap import base

from evonet.checks import check_choice, check_number, require
from evonet.classic import operators, pooling
from evonet.evolve.algorithm import Algorithm, mutants, selected, unless_auto
from evonet.evolve.batching import Batched, batch_map
from evonet.evolve.coding import BinaryCoding, Coding, FloatCoding
from evonet.evolve.graph import lineages
from evonet.evolve.individual import Individual, ranked
from evonet.evolve.population import Population
from evonet.evolve.problem import Problem
from evonet.evolve.space import LayerSpace
from evonet.evolve.state import SearchState

CROSSOVERS: dict[str, Callable[..., None]] = {
    "two_point": operators.two_point,
    "arithmetic": operators.arithmetic,
    "units": operators.units,
    "pool": pooling.pool,
}
MUTATIONS: dict[str, Callable[[Any], Callable[..., None]]] = {  # each from the GA's parameters
    "gaussian": lambda ga: partial(
        operators.gaussian,
        scale=ga.mutation_scale,
        bound=ga._classic_settings().get("weight_bound", np.inf),
    ),
    "non_uniform": lambda ga: partial(
        operators.non_uniform, bound=ga.weight_bound, power=ga.mutation_power
    ),
    "bit_flip": lambda ga: operators.bit_flip,
}
SELECTIONS: dict[str, Callable[[Any], Callable[..., list[Individual]]]] = {
    "tournament": lambda ga: partial(operators.tournament, size=ga.tournament_size),
    "roulette": lambda ga: operators.roulette,
}
_PROBABILITIES = "crossover_prob", "mutation_prob", "topology_prob"


@dataclass(eq=False, repr=False)
class GA(Algorithm):
    """Select, cross and mutate; the elite pass on unchanged.

    Graphs have operators of their own, and take only the three probabilities. To set any other
    parameter is to ask for dense layers.

    Parameters
    ----------
    crossover : {"auto", "two_point", "arithmetic", "units", "pool"}
        "units" swaps whole hidden units. "pool" keeps the most useful units of both parents and
        of some new ones. "auto" is "pool" where every child is refined, and else "units".
    mutation : {"auto", "gaussian", "non_uniform", "bit_flip"}
        "auto" is "bit_flip" on bits, and else "gaussian".
    selection : {"tournament", "roulette"}
    encoding : {"auto", "float", "binary"}
        "auto" is "binary" for "bit_flip", and else "float".
    crossover_prob : float or "auto"
        The chance that a pair of parents is crossed. "auto" is 0.9, or 0.1 for graphs.
    mutation_prob : float or "auto"
        The chance that a gene mutates. "auto" is 0.05 for a weight and 0.005 for a bit, or 0
        after "pool", whose new units are mutation enough, unless you set one of its parameters.
        It is 0 for graphs, whose weights are refined.
    topology_prob : float or "auto"
        The chance that a child grows or loses a unit. "auto" is 0.2, or 0 after "pool". For graphs
        it is the chance of any change of structure, and "auto" is 1.
    n_elites : int
    tournament_size : int or None
        None is a sixth of the population, and at least 3.
    mutation_scale : float
        The standard deviation of Gaussian mutation.
    mutation_power : float
        The exponent on (1 − g/G) in non-uniform mutation.
    weight_bound : float
        Non-uniform mutation and the binary coding keep weights within ± this. Gaussian mutation
        does so only if you set it.
    n_bits : int
        The bits of a weight under the binary coding.
    """

    crossover: str = "auto"
    mutation: str = "auto"
    selection: str = "tournament"
    encoding: str = "auto"
    crossover_prob: float | str = "auto"
    mutation_prob: float | str = "auto"
    topology_prob: float | str = "auto"
    n_elites: int = 2
    tournament_size: int | None = None
    mutation_scale: float = 0.15
    mutation_power: float = 1.0
    weight_bound: float = 5.0
    n_bits: int = 12

    topologies = ("layers", "graph")

    def check(self) -> None:
        check_choice("encoding", self.encoding, ["auto", "float", "binary"])
        check_choice("crossover", self.crossover, ["auto", *CROSSOVERS])
        check_choice("mutation", self.mutation, ["auto", *MUTATIONS])
        check_choice("selection", self.selection, SELECTIONS)
        for name in _PROBABILITIES:
            check_number(name, getattr(self, name), 0, 1, also=["auto"])
        check_number("n_elites", self.n_elites, 0, whole=True)
        check_number("tournament_size", self.tournament_size, 1, whole=True, also=[None])
        check_number("mutation_scale", self.mutation_scale, 0)
        check_number("mutation_power", self.mutation_power, 0)
        check_number("weight_bound", self.weight_bound, 0, above=True)
        check_number("n_bits", self.n_bits, 2, 52, whole=True)
        suits = self.mutation == "auto" or (self.mutation == "bit_flip") == self._binary
        allowed = "'bit_flip'" if self._binary else "'gaussian' or 'non_uniform'"
        require("mutation", self.mutation, suits, f"{allowed} with encoding={self.encoding!r}")
        suits = not (self._binary and self.crossover == "arithmetic")
        require("crossover", self.crossover, suits, "'two_point', 'units' or 'pool' on bits")
        non_uniform = self.mutation == "non_uniform"
        needs = {
            "mutation_scale": (not (self._binary or non_uniform), "mutation='gaussian'"),
            "mutation_power": (non_uniform, "mutation='non_uniform'"),
            "n_bits": (self._binary, "encoding='binary'"),
            "tournament_size": (self.selection == "tournament", "selection='tournament'"),
        }
        for name, value in self._classic_settings().items():
            acts, needed = needs.get(name, (True, ""))
            require(name, value, acts, f"left at its default, since it acts only with {needed}")

    def prefers_graphs(self) -> bool:
        return type(self) is GA and not self._classic_settings(*_PROBABILITIES)

    def coding(self, problem: Problem) -> Coding:
        return BinaryCoding(self.n_bits, self.weight_bound) if self._binary else FloatCoding()

    def equip(self, toolbox: base.Toolbox) -> None:
        """Add ``select``, ``mate`` and ``mutate``."""
        space = toolbox.space
        if space.problem.topology == "graph":
            self._require_no_classic_settings(*_PROBABILITIES)
            crossover_prob = unless_auto(self.crossover_prob, lineages.CROSSOVER_PROB)
            mutation_probs = unless_auto(self.topology_prob, 1), unless_auto(self.mutation_prob, 0)
            lineages.equip(toolbox, crossover_prob, *mutation_probs)
            return
        deep = space.layers.n_layers > 1
        holds = not (deep and self.crossover == "pool")
        require("crossover", self.crossover, holds, "another than 'pool' with several layers")
        usual = "pool" if space.problem.memetic and not deep else "units"
        mating = unless_auto(self.crossover, usual)
        change = MUTATIONS[unless_auto(self.mutation, "bit_flip" if self._binary else "gaussian")]
        asked = {"mutation", "mutation_scale", "weight_bound"} & set(self._classic_settings())
        usual_rate = 0 if mating == "pool" and not asked else 0.005 if self._binary else 0.05
        per_gene = unless_auto(self.mutation_prob, usual_rate)
        per_child = unless_auto(self.topology_prob, 0 if mating == "pool" else 0.2)
        per_pair = unless_auto(self.crossover_prob, 0.9)
        reweight = partial(change(self), probability=per_gene)
        resize = partial(operators.resize, probability=per_child)
        toolbox.register("select", SELECTIONS[self.selection](self), rng=space.rng)
        toolbox.register("mate", Batched(CROSSOVERS[mating], space=space))
        toolbox.register("mutate", Batched(_mutate, steps=[reweight, resize], space=space))
        toolbox.register("generate", breed, toolbox, per_pair, self.n_elites)

    @property
    def _binary(self) -> bool:
        return self.encoding == "binary" or (self.encoding, self.mutation) == ("auto", "bit_flip")


def _mutate(individuals: list[Individual], steps: list[Callable], space: LayerSpace) -> None:
    for step in steps:
        step(individuals, space=space)


def breed(toolbox: base.Toolbox, crossover_prob: float, n_elites: int) -> list[Individual]:
    """The next generation: the elite, then the children."""
    space: SearchState = toolbox.space
    if not space.population:
        return toolbox.population(n=space.population_size)
    elites = ranked(space.population)[: min(n_elites, space.population_size - 1)]
    parents = selected(toolbox, space.population, space.population_size - len(elites))
    children = Population(map(toolbox.clone, parents))
    crossed = (2 * np.flatnonzero(space.rng.random(len(children) // 2) < crossover_prob)).tolist()
    firsts, seconds = [children[i] for i in crossed], [children[i + 1] for i in crossed]
    for i, pair in zip(crossed, batch_map(toolbox.mate, firsts, seconds), strict=True):
        children[i : i + 2] = pair
    return elites + mutants(toolbox, children)
