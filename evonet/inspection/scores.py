"""How good predictions are."""

from typing import Any

import numpy as np
from sklearn import metrics


def regression_scores(actual: Any, predicted: Any) -> dict[str, float]:
    """Means over the targets. MAPE leaves out the rows whose target is zero."""
    actual = np.asarray(actual, dtype=np.float64)
    residuals, nonzero = np.abs(actual - predicted), actual != 0
    relative = residuals[nonzero] / np.abs(actual[nonzero])
    return {
        "R2": float(metrics.r2_score(actual, predicted)) if len(actual) > 1 else np.nan,
        "RMSE": float(metrics.root_mean_squared_error(actual, predicted)),
        "MAE": float(residuals.mean()),
        "MAPE %": 100 * float(relative.mean()) if nonzero.any() else np.nan,
    }


def classification_scores(
    actual: Any, probabilities: np.ndarray, classes: np.ndarray
) -> dict[str, float]:
    """F1 is the mean over the classes."""
    codes, predicted = np.searchsorted(classes, np.asarray(actual)), probabilities.argmax(axis=1)
    return {
        "accuracy": float(np.mean(codes == predicted)),
        "F1": float(metrics.f1_score(codes, predicted, average="macro", zero_division=0)),
        "log-loss": float(metrics.log_loss(codes, probabilities, labels=np.arange(len(classes)))),
    }


def log_losses(actual: np.ndarray, chances: np.ndarray, classes: np.ndarray) -> np.ndarray:
    """Of each row. ``actual`` is a column of labels, and ``chances`` has one for each class."""
    return -np.log(np.maximum((chances * (actual == classes)).sum(axis=1), 1e-15))
