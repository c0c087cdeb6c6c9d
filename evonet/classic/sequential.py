"""Search, then refine."""

from evonet.evolve.budget import Budget
from evonet.evolve.hybrid import Hybrid


class Sequential(Hybrid):
    """Search until the mean fitness stops improving; the refiner then takes the best."""

    budget = Budget(50, 200, 30)
    watched = "mean"
