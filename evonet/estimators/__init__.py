"""The scikit-learn estimators."""

from evonet.estimators.base import EvoMLP, NoSkillWarning
from evonet.estimators.classifier import EvoMLPClassifier
from evonet.estimators.regressor import EvoMLPRegressor

ESTIMATORS: dict[str, type[EvoMLP]] = {
    "regression": EvoMLPRegressor,
    "classification": EvoMLPClassifier,
}

__all__ = ["ESTIMATORS", "EvoMLP", "EvoMLPClassifier", "EvoMLPRegressor", "NoSkillWarning"]
