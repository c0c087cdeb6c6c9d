"""Search, then refine."""

from evonet.training.budget import Budget
from evonet.training.hybrids.base import Hybrid


class Sequential(Hybrid):
    """Search until the mean fitness stops improving; the refiner then takes the best."""

    budget = Budget(50, 200, 30)
    watched = "mean"
