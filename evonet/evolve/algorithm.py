"""The toolbox that every algorithm starts from."""

from typing import Any

import numpy as np
from deap import base, tools
from sklearn.base import BaseEstimator

from evonet.checks import check_choice, check_number, require
from evonet.evolve.batching import Evaluate, batch_map
from evonet.evolve.coding import Coding, FloatCoding
from evonet.evolve.graph.space import GraphSpace
from evonet.evolve.individual import Individual
from evonet.evolve.problem import Problem
from evonet.evolve.space import LayerSpace, Space


class Algorithm(BaseEstimator):
    """A search algorithm. Subclass it, and register its operators in ``equip``."""

    def check(self) -> None:
        """Raise ``ValueError`` for a parameter that is not allowed."""

    topologies: tuple[str, ...] = ("layers",)  # those that it can search

    def prefers_graphs(self) -> bool:
        """Whether ``topology="auto"`` may give it a graph."""
        return False

    def _classic_settings(self, *shared: str) -> dict[str, Any]:
        """The parameters of the operators on weights that are not at their defaults."""
        owner = next(kind for kind in type(self).__mro__ if "topologies" in vars(kind))
        defaults = owner().get_params()
        given = {name: getattr(self, name) for name in defaults if name not in shared}
        return {name: value for name, value in given.items() if value != defaults[name]}

    def _require_no_classic_settings(self, *shared: str) -> None:
        for name, value in self._classic_settings(*shared).items():
            require(
                name, value, False, "left at its default for a graph; it needs topology='layers'"
            )

    def population_size(self, problem: Problem) -> int | None:
        """What "auto" means unless every individual is refined. None leaves it to the hybrid."""
        return None

    def coding(self, problem: Problem) -> Coding:
        return FloatCoding()

    def equip(self, toolbox: base.Toolbox) -> None:
        """Register ``generate``, and whatever else sets this algorithm apart."""

    def fitted_attributes(self, space: Space) -> dict[str, np.ndarray]:
        """Matrices that the estimator shows and saves after a search, under names that end in _."""
        return {}

    def toolbox(
        self,
        problem: Problem,
        population_size: int = 50,
        n_generations: int = 100,
        random_state: Any = None,
    ) -> base.Toolbox:
        """A DEAP toolbox that searches ``problem``.

        ``generate()`` returns a generation, in which survivors keep their fitness, and
        ``update(individuals)`` takes it back evaluated. ``decode`` gives an individual's weights,
        ``encode`` makes one from weights, and ``network`` gives one's predictor. ``toolbox.space``
        holds the problem, the random generator ``rng`` and the last ``population``.
        """
        self.check()
        check_number("population_size", population_size, 1, whole=True)
        check_number("n_generations", n_generations, 1, whole=True)
        rng = np.random.default_rng(random_state)
        check_choice(f"With {type(self).__name__}, topology", problem.topology, self.topologies)
        kind = GraphSpace if problem.topology == "graph" else LayerSpace
        space = kind(rng, population_size, n_generations, problem, self.coding(problem))
        toolbox = base.Toolbox()
        toolbox.space = space
        toolbox.register("individual", space.random_individual)
        toolbox.register("population", space.random_population)
        toolbox.register("encode", space.encode)
        toolbox.register("decode", space.decode)
        toolbox.register("network", space.network)
        toolbox.register("evaluate", Evaluate(space.evaluate))
        toolbox.register("map", batch_map)
        toolbox.register("clone", Individual.clone)
        toolbox.register("generate", _random_generation, toolbox)
        toolbox.register("update", space.advance)
        self.equip(toolbox)
        return toolbox


class RandomSearch(Algorithm):
    """New random networks in every generation: what ``algorithm=None`` runs."""


def _random_generation(toolbox: base.Toolbox) -> list[Individual]:
    return toolbox.population(n=toolbox.space.population_size)


def unless_auto(value: Any, automatic: Any) -> Any:
    return automatic if value == "auto" else value


def refuse_unused(toolbox: base.Toolbox, *names: str) -> None:
    for name in names:
        if hasattr(toolbox, name):
            raise ValueError(
                f"This algorithm never calls {name!r}, so registering one has no effect."
            )


def selected(toolbox: base.Toolbox, individuals: list[Individual], k: int) -> list[Individual]:
    """By the toolbox's ``select``."""
    function = getattr(toolbox.select, "func", toolbox.select)
    if function in (tools.selRoulette, tools.selStochasticUniversalSampling):
        raise ValueError(
            f"DEAP's {function.__name__} favours the worst, since this fitness is "
            "minimised. Use GA(selection='roulette'), or a selection by rank."
        )
    return toolbox.select(individuals, k)


def mutants(toolbox: base.Toolbox, individuals: list[Individual]) -> list[Individual]:
    """Apply the toolbox's ``mutate``, and clear the fitness that it outdates."""
    changed = [individual for (individual,) in batch_map(toolbox.mutate, individuals)]
    for individual in changed:
        individual.fitness.wvalues, individual.loss = (), None
    return changed
