"""Particle swarm optimisation."""

from dataclasses import dataclass

import numpy as np

from evonet.checks import check_number
from evonet.classic.vectors import Trials, VectorAlgorithm
from evonet.evolve.problem import Problem


@dataclass(eq=False, repr=False)
class PSO(VectorAlgorithm):
    """Each network flies towards its own best place p, and the swarm's g (Kennedy and Eberhart).

    v ← ω·v + c1·r1·(p − x) + c2·r2·(g − x), with r1 and r2 uniform for each weight; then x ← x + v.

    Parameters
    ----------
    inertia : float
        ω.
    cognitive, social : float
        c1 and c2. The defaults, with ω, are Clerc's constriction.
    max_speed : float
        The most that a weight moves in one generation.
    """

    inertia: float = 0.729
    cognitive: float = 1.494
    social: float = 1.494
    max_speed: float = 0.1

    def check(self) -> None:
        for name in "inertia", "cognitive", "social":
            check_number(name, getattr(self, name), 0)
        check_number("max_speed", self.max_speed, 0, above=True)

    def population_size(self, problem: Problem) -> int:
        return 40

    def start(self, first: Trials) -> _Swarm:
        return _Swarm(self, first)


class _Swarm:
    def __init__(self, settings: PSO, first: Trials) -> None:
        self.settings, self.places, self.speeds = settings, first.vectors, 0 * first.vectors
        self.bests, self.fitness = first.vectors.copy(), first.fitness

    def ask(self, rng: np.random.Generator) -> np.ndarray:
        pso, (r1, r2) = self.settings, rng.random((2, *self.places.shape), np.float32)
        pulls = pso.cognitive * r1 * (self.bests - self.places)
        pulls += pso.social * r2 * (self.bests[self.fitness.argmin()] - self.places)
        self.speeds = (pso.inertia * self.speeds + pulls).clip(-pso.max_speed, pso.max_speed)
        return self.places + self.speeds

    def tell(self, trials: Trials) -> None:
        """A particle that a refiner has carried off starts from rest, where it now is."""
        self.places, wins = trials.vectors, trials.fitness <= self.fitness
        self.speeds[trials.changed] = 0
        self.bests[wins], self.fitness[wins] = trials.vectors[wins], trials.fitness[wins]
