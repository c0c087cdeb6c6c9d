"""The binary ant colony."""

from dataclasses import dataclass

import numpy as np
from deap import base

from evonet.checks import check_number
from evonet.core.kernels.compiling import kernel
from evonet.evolve.algorithm import Algorithm, refuse_unused
from evonet.evolve.coding import BinaryCoding, from_bits, to_bits
from evonet.evolve.individual import Individual, loss_of, ranked
from evonet.evolve.problem import Problem
from evonet.evolve.space import LayerSpace, Space

_DELTA = 1e-12


@dataclass(eq=False, repr=False)
class ACO(Algorithm):
    """Ants write a genome bit by bit, following the pheromone τ on each bit's two values.

    The first bits give the hidden size, if it is searched. The matrix is
    ``toolbox.space.memory["pheromone"]``, and an estimator's ``pheromone_``.

    Parameters
    ----------
    exploitation : float
        q0, the chance that an ant takes the value with more pheromone.
    pheromone_power : float
        α: otherwise it takes each value with a chance proportional to τ^α.
    local_evaporation : float
        ξ: the trail that an ant has just used becomes (1 − ξ)·τ + ξ·τ0.
    evaporation : float
        ρ: after each colony, the trails of the best solution become (1 − ρ)·τ + ρ·Q(best).
    n_bits : int
        B, the bits of a weight.
    weight_bound : float or None
        Weights lie within ± this. None is 2, since wider bounds saturate most random units;
        or 5 where every ant is refined, since refined weights are clipped to it.
    """

    exploitation: float = 0.9
    pheromone_power: float = 1.0
    local_evaporation: float = 0.1
    evaporation: float = 0.1
    n_bits: int = 12
    weight_bound: float | None = None

    def check(self) -> None:
        check_number("exploitation", self.exploitation, 0, 1)
        check_number("pheromone_power", self.pheromone_power, 0)
        check_number("local_evaporation", self.local_evaporation, 0, 1)
        check_number("evaporation", self.evaporation, 0, 1)
        check_number("n_bits", self.n_bits, 2, 52, whole=True)
        check_number("weight_bound", self.weight_bound, 0, above=True, also=[None])

    def coding(self, problem: Problem) -> BinaryCoding:
        return BinaryCoding(self.n_bits, self.weight_bound or (5.0 if problem.memetic else 2.0))

    def fitted_attributes(self, space: Space) -> dict[str, np.ndarray]:
        return {"pheromone_": space.memory["pheromone"]} if "pheromone" in space.memory else {}

    def equip(self, toolbox: base.Toolbox) -> None:
        """A generation is one colony of ants."""
        toolbox.register("generate", self._generate, toolbox)
        toolbox.register("update", self._update, toolbox.space)

    def _generate(self, toolbox: base.Toolbox) -> list[Individual]:
        refuse_unused(toolbox, "select", "mate", "mutate")
        space: LayerSpace = toolbox.space
        if "pheromone" not in space.memory:
            colony = toolbox.population(n=space.population_size)
            # Trails move only once an ant beats the first colony, so its bits are random. Short
            # refinements, though, let ants catch up with a well-scaled start.
            if not space.problem.memetic or self.weight_bound is not None:
                for ant in colony:
                    ant.genes = space.rng.integers(2, size=len(ant), dtype=np.uint8)
            return colony
        pheromone, (low, high) = space.memory["pheromone"], space.sizes
        n_size_bits = _size_bits(space)
        sizes = low + np.arange(2**n_size_bits) * (high - low + 1) // 2**n_size_bits
        lengths = np.array([space.length(size) for size in sizes])
        draws = space.rng.random((space.population_size, pheromone.shape[1]), np.float32)
        rule = self.exploitation, self.pheromone_power, self.local_evaporation
        floor = space.memory["floor"]
        paths = walk(pheromone, floor, draws, n_size_bits, lengths, *map(float, rule))
        used = lengths[from_bits(paths[:, :n_size_bits]).astype(int)].tolist()
        hyper = space.memory["best"].hyper
        genes = paths[:, n_size_bits:]
        return [Individual(bits[:length], hyper) for bits, length in zip(genes, used, strict=True)]

    def _update(self, space: LayerSpace, colony: list[Individual]) -> None:
        memory, (low, high), n_size_bits = space.memory, space.sizes, _size_bits(space)
        best = memory["best"] = ranked([memory.get("best", colony[0]), *colony])[0]
        quality = 1 / (min(loss_of(best), 1 / _DELTA) + _DELTA)
        if "pheromone" not in memory:
            memory["floor"] = quality
            memory["pheromone"] = np.full((2, n_size_bits + space.length(high)), quality)
        code = -(-(space.size(best) - low) * 2**n_size_bits // (high - low + 1))
        path = np.concatenate([to_bits(np.array(code), n_size_bits), best.genes])
        trails = path, np.arange(len(path))
        memory["pheromone"][trails] += self.evaporation * (quality - memory["pheromone"][trails])
        space.advance(colony)


def _size_bits(space: LayerSpace) -> int:
    low, high = space.sizes
    return int(high - low).bit_length()


@kernel
def walk(
    pheromone: np.ndarray,
    floor: float,
    draws: np.ndarray,
    n_size_bits: int,
    lengths: np.ndarray,
    exploitation: float,
    power: float,
    evaporation: float,
) -> np.ndarray:
    """Send one ant for each row of uniform ``draws``; each sees the last one's local update."""
    paths = np.zeros(draws.shape, np.uint8)
    zeros, ones = pheromone[0], pheromone[1]
    for ant in range(len(draws)):
        start, stop = 0, n_size_bits
        for _ in range(2):  # the size's bits, then the bits of that many units
            path, draw = paths[ant, start:], draws[ant, start:]
            zero, one = zeros[start:], ones[start:]
            for i in range(stop - start):
                odds = zero[i] / one[i] if power == 1 else (zero[i] / one[i]) ** power
                greedy = 0.5 if zero[i] == one[i] else 1.0 if one[i] > zero[i] else 0.0
                bit = draw[i] < exploitation * greedy + (1 - exploitation) / (1 + odds)
                path[i] = bit
                zero[i] += 0.0 if bit else evaporation * (floor - zero[i])
                one[i] += evaporation * (floor - one[i]) if bit else 0.0
            code = 0
            for i in range(n_size_bits):
                code = 2 * code + paths[ant, i]
            start, stop = n_size_bits, n_size_bits + lengths[code]
    return paths
