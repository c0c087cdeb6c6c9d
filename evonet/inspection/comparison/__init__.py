"""Methods and other estimators on one table: at equal budget, over several seeds, with tests."""

from evonet.inspection.comparison.result import Comparison
from evonet.inspection.comparison.running import compare

__all__ = ["Comparison", "compare"]
