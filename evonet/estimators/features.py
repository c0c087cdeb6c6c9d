"""How the mask of gaps gets through scikit-learn's own pipeline. Everywhere else it is passed."""

from typing import Any

import numpy as np
import pandas as pd


class Features(np.ndarray):
    """That pipeline hands nothing but this array from its encoder to its estimator."""

    unknown: np.ndarray | None = None

    @classmethod
    def of(cls, matrix: np.ndarray, unknown: np.ndarray) -> np.ndarray:
        if not unknown.any():
            return matrix
        features = matrix.view(cls).copy()  # it owns its memory, so that a view leads back to it
        features.unknown = unknown
        return features


def unknown_features(X: Any) -> np.ndarray | None:
    """Under ``set_output``, scikit-learn hands on a DataFrame that is a view of the features."""
    view = owner = X.to_numpy() if isinstance(X, pd.DataFrame) else X
    while isinstance(owner, np.ndarray) and owner.base is not None:
        owner = owner.base
    whole = isinstance(owner, Features) and (owner.shape, owner.strides) == (
        view.shape,
        view.strides,
    )
    return owner.unknown if whole else None
