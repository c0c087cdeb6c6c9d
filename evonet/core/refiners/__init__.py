"""Gradient methods that improve one network."""

from evonet.core.refiners.backprop import Backprop
from evonet.core.refiners.base import Descent, Refiner
from evonet.core.refiners.lbfgs import LBFGS
from evonet.core.refiners.lm import LM

REFINERS: dict[str, type[Refiner]] = {"lm": LM, "backprop": Backprop, "lbfgs": LBFGS}

__all__ = ["LBFGS", "LM", "REFINERS", "Backprop", "Descent", "Refiner"]
