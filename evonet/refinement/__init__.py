"""Gradient methods that improve one network."""

from evonet.refinement.backprop import Backprop
from evonet.refinement.base import Descent, Refiner
from evonet.refinement.lbfgs import LBFGS
from evonet.refinement.lm import LM

REFINERS: dict[str, type[Refiner]] = {"lm": LM, "backprop": Backprop, "lbfgs": LBFGS}

__all__ = ["LBFGS", "LM", "REFINERS", "Backprop", "Descent", "Refiner"]
