"""The published ways to combine a search with gradient descent, besides the memetic one."""

import numpy as np

from evonet.core.layers import Layers
from evonet.core.likelihoods.normal import Normal
from evonet.core.network import Network
from evonet.core.objective import Objective, TrainingSet
from evonet.core.prior import Hyperparameters
from evonet.core.refiners import Backprop, Descent
from evonet.core.rows import Rows
from evonet.core.scaling import Scaling
from evonet.evolve.budget import Budget
from evonet.evolve.evaluator import Evaluator, unevaluated
from evonet.evolve.hybrid import Hybrid
from evonet.evolve.individual import Individual, ranked

_EVOLVING_PER_DESCENDING = 9
_GUIDE_SIZE = 8
_GUIDE_STEPS = 50
_ELITE_SHARE = 0.2
_MOST = 0.7  # of the new individuals; the other source makes the rest
_SUCCESS = 0.5  # training succeeds if the guide's error is below this share of standing still's


class Sequential(Hybrid):
    """Search until the mean fitness stops improving; the refiner then takes the best."""

    budget = Budget(50, 200, 30)
    watched = "mean"


class Split(Hybrid):
    """A tenth of the starting points is only ever refined. The two sides never mix."""

    budget = Budget(30, 30, 10)

    def __init__(self, evaluator: Evaluator) -> None:
        super().__init__(evaluator)
        count = max(1, round(evaluator.space.population_size / _EVOLVING_PER_DESCENDING))
        memory = evaluator.space.memory
        if "descending" not in memory:
            memory["descending"] = self.toolbox.population(n=count)
        self.descending: list[Individual] = memory["descending"]

    @classmethod
    def evolving(cls, population_size: int) -> int:
        descending = max(1, round(population_size / (_EVOLVING_PER_DESCENDING + 1)))
        return max(1, population_size - descending)

    def generation(self) -> list[Individual]:
        self.evaluator.refine(self.descending, self.evaluator.refiner.short_iter)
        self.notes = {"refined": len(self.descending)}
        return super().generation() + self.descending


class Fusion(Hybrid):
    """A guide is trained by backpropagation to map elite parents to elite children.

    It pairs the k-th best of one generation with the k-th best of the next. If it learns them,
    it makes most of the next new individuals, and otherwise a few.
    """

    budget = Budget(50, 100, 30)

    def __init__(self, evaluator: Evaluator) -> None:
        super().__init__(evaluator)
        self.space = space = evaluator.space
        self.length = space.layers.length(space.sizes[1])
        layers = Layers(self.length, self.length)
        self.guide = layers.structure(_GUIDE_SIZE)
        if "guide" not in space.memory:
            _, weights = layers.decode(layers.random_genome(_GUIDE_SIZE, space.rng))
            weights[self.guide.starts[_GUIDE_SIZE] :] = 0
            space.memory["guide"] = weights
        self.parents: np.ndarray | None = None
        self.share = 0.0

    def develop(self, population: list[Individual]) -> None:
        new = unevaluated(population)
        guided = new[: round(self.share * len(new))]
        if guided:
            self._lead(guided)
        self.notes = {"guided": len(guided)}
        self.evaluator.evaluate(population)

        elite = self._padded(ranked(population)[: max(1, round(_ELITE_SHARE * len(population)))])
        if self.parents is not None:
            self.share = _MOST if self._learn(self.parents, elite) else 1 - _MOST
        self.parents = elite

    def _learn(self, parents: np.ndarray, children: np.ndarray) -> bool:
        # The guide gives the step from parent to child, so an untrained one changes nothing.
        steps = children[: len(parents)] - parents[: len(children)]
        rows = Rows(parents[: len(steps)], steps, np.ones(len(steps)))
        likelihood = Normal(Scaling.identity(self.length))
        objective = Objective(TrainingSet(rows, likelihood), self.guide)
        unpenalised = Hyperparameters.fixed(likelihood, 0)
        descent = Descent(objective, self.space.memory["guide"], unpenalised, _GUIDE_STEPS)
        Backprop(learning_rate=0.05, momentum=0.8).refine(descent)
        self.space.memory["guide"] = descent.weights
        return descent.loss < _SUCCESS * np.mean(steps**2)

    def _lead(self, individuals: list[Individual]) -> None:
        """Replace each with the child that the guide expects of one of the last generation."""
        parents, unscaled = ranked(self.space.population), Scaling.identity(self.length)
        guide = Network(self.guide, self.space.memory["guide"], "identity", unscaled, unscaled)
        starts = self._padded(parents[: len(individuals)])
        children = starts + guide.predict(starts)
        for individual, parent, child in zip(individuals, parents, children, strict=False):
            individual.genes = self.space.coding.encode(child[: len(self.space.decode(parent))])

    def _padded(self, individuals: list[Individual]) -> np.ndarray:
        padded = np.zeros((len(individuals), self.length))
        for row, individual in zip(padded, individuals, strict=True):
            weights = self.space.decode(individual)
            row[: len(weights)] = weights
        return padded
