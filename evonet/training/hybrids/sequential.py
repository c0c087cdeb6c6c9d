"""Search, then refine."""

from evonet.training.hybrids.base import Budget, Hybrid


class Sequential(Hybrid):
    """Search until the mean fitness stops improving; the refiner then takes the best."""

    budget = Budget(50, 200, 30)
    watched = "mean"
