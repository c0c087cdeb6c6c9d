"""Questions about a model or a table: how good, what is best, which method."""

from evonet.analysis.comparison import compare
from evonet.analysis.optimisation import optimize_inputs

__all__ = ["compare", "optimize_inputs"]
