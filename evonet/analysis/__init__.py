"""Questions about a model or a table: how good, what is best, which method."""

from evonet.analysis.comparison import compare
from evonet.analysis.optimisation import optimize_inputs
from evonet.analysis.prediction import predict_table

__all__ = ["compare", "optimize_inputs", "predict_table"]
