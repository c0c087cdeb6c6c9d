"""Questions about a model or a table: how good, how sure, and what each input does."""

from evonet.inspection.prediction import predict_table

__all__ = ["predict_table"]
