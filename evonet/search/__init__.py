"""The evolutionary algorithms, each a DEAP toolbox over variable-length genomes."""

from evonet.search.aco import ACO
from evonet.search.base import Algorithm, RandomSearch
from evonet.search.cma import CMAES
from evonet.search.de import DE
from evonet.search.es import ES
from evonet.search.ga import GA
from evonet.search.problem import Problem
from evonet.search.pso import PSO

ALGORITHMS: dict[str, type[Algorithm]] = {
    "ga": GA,
    "es": ES,
    "aco": ACO,
    "cma": CMAES,
    "de": DE,
    "pso": PSO,
}

__all__ = [
    "ACO",
    "ALGORITHMS",
    "CMAES",
    "DE",
    "ES",
    "GA",
    "PSO",
    "Algorithm",
    "Problem",
    "RandomSearch",
]
