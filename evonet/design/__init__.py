"""The settings for which a model predicts the best, among those that can really be made."""

from evonet.design.answer import Optimum
from evonet.design.optimum import optimize_inputs

__all__ = ["Optimum", "optimize_inputs"]
