"""The settings for which a model predicts the best, among those that can really be made."""

from evonet.optimisation.answer import Optimum
from evonet.optimisation.optimum import optimize_inputs

__all__ = ["Optimum", "optimize_inputs"]
