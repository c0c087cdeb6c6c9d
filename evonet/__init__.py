"""Small neural networks trained by evolution, as scikit-learn estimators on DEAP toolboxes."""

import sys
from importlib import import_module
from typing import Any

__version__ = "0.3.0"

# Imported on first use: scikit-learn and numba take a second, and `evonet --help` needs neither.
_HOMES = {
    "evonet.estimators": ["EvoMLPClassifier", "EvoMLPRegressor", "NoSkillWarning"],
    "evonet.classic": ["ACO", "CMAES", "DE", "ES", "GA", "PSO"],
    "evonet.evolve.algorithm": ["Algorithm"],
    "evonet.evolve.problem": ["Problem"],
    "evonet.core.refiners": ["LBFGS", "LM", "Backprop", "Refiner"],
    "evonet.tables": ["TableEncoder", "read_table"],
    "evonet.model": ["Pipeline"],
    "evonet.forecasting": ["Forecaster"],
    "evonet.io.storage": ["load", "save"],
    "evonet.io.exporting": ["export"],
    "evonet.inspection": ["predict_table"],
    "evonet.inspection.comparison": ["compare"],
    "evonet.design": ["optimize_inputs"],
    "evonet.io.reporting": ["report"],
}
__all__ = [name for names in _HOMES.values() for name in names] + ["plotting"]


def __getattr__(name: str) -> Any:
    if name == "plotting":
        return import_module("evonet.plotting")
    for home, names in _HOMES.items():
        if name in names:
            return getattr(import_module(home), name)
    raise AttributeError(f"module 'evonet' has no attribute {name!r}")


def __dir__() -> list[str]:
    return sorted([*__all__, "__version__"])


if "pdoc" in sys.modules:  # it reads a module's dictionary, and never calls __getattr__
    globals().update({name: __getattr__(name) for name in __all__})
