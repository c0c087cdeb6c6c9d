"""The evolutionary algorithms, each a DEAP toolbox over variable-length genomes."""

from evonet.search.aco import ACO
from evonet.search.base import Algorithm, RandomSearch
from evonet.search.es import ES
from evonet.search.ga import GA
from evonet.search.problem import Problem

ALGORITHMS: dict[str, type[Algorithm]] = {"ga": GA, "es": ES, "aco": ACO}

__all__ = ["ACO", "ALGORITHMS", "ES", "GA", "Algorithm", "Problem", "RandomSearch"]
