"""The published algorithms and hybrids, by the names that the estimators take."""

from evonet.classic.aco import ACO
from evonet.classic.cma import CMAES
from evonet.classic.de import DE
from evonet.classic.es import ES
from evonet.classic.ga import GA
from evonet.classic.hybrids import Fusion, Sequential, Split
from evonet.classic.pso import PSO
from evonet.evolve.algorithm import Algorithm
from evonet.evolve.hybrid import Hybrid, Memetic

ALGORITHMS: dict[str, type[Algorithm]] = {
    "ga": GA,
    "es": ES,
    "aco": ACO,
    "cma": CMAES,
    "de": DE,
    "pso": PSO,
}
HYBRIDS: dict[str, type[Hybrid]] = {
    "memetic": Memetic,
    "sequential": Sequential,
    "split": Split,
    "fusion": Fusion,
}
