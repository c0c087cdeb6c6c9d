"""Questions about a model or a table: how good, how sure, which method."""

from evonet.analysis.comparison import compare
from evonet.analysis.prediction import predict_table

__all__ = ["compare", "predict_table"]
