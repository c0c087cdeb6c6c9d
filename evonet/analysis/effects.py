"""What each input does to the prediction."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from sklearn.inspection import permutation_importance

from evonet.model import Model

_IMPORTANCE_ROWS = 1000
_MOST_PERMUTED = 40  # inputs; the rest have too little weight to matter


def sample_rows(n_rows: int, count: int) -> np.ndarray:
    return np.sort(np.random.default_rng(0).permutation(n_rows)[:count])


def importances(model: Model, features: np.ndarray, y: Any) -> pd.DataFrame:
    """How much the loss rises when an input is shuffled: mean and std, the largest first.

    The loss is 1 − R², or the log-loss.
    """
    rows = sample_rows(len(features), _IMPORTANCE_ROWS)
    features, y = features[rows], np.asarray(y)[rows]
    shuffled = _weightiest(model)

    def merit(_: Any, sources: np.ndarray, y: np.ndarray) -> float:
        # What is shuffled is the row that each input is taken from, so a category stays whole.
        mixed = features.copy()
        for column in np.flatnonzero((sources != in_place).any(axis=0)):
            span = model.spans[shuffled[column]]
            mixed[:, span] = features[sources[:, column], span]
        outputs = model.outputs(mixed)
        if model.classes:
            own = (y[:, None] == model.estimator.classes_) * outputs
            return np.log(np.maximum(own.sum(axis=1), 1e-15)).mean()
        actual = y.reshape(outputs.shape).astype(np.float64)
        variance = actual.var(axis=0)
        return -np.mean((outputs - actual) ** 2 / np.where(variance > 0, variance, 1))

    in_place = np.repeat(np.arange(len(rows))[:, None], len(shuffled), axis=1)
    result = permutation_importance(model.estimator, in_place, y, scoring=merit, random_state=0)
    names = [model.input_names[index] for index in shuffled]
    table = pd.DataFrame({"mean": result.importances_mean, "std": result.importances_std}, names)
    return table.sort_values("mean", ascending=False)


def grid(model: Model, name: str, n_points: int) -> np.ndarray:
    """A category's levels, or points across a number's training range."""
    item = model.inputs[model.input_names.index(name)]
    return (
        np.array(item.levels, object) if item.levels else np.linspace(*model.ranges[name], n_points)
    )


def response(
    model: Model, background: np.ndarray, names: Sequence[str], grids: Sequence[np.ndarray]
) -> np.ndarray:
    """Partial dependence: the mean outputs over the background rows, at each point of the grids.

    scikit-learn's makes one call per point, which takes seconds for a surface.
    """
    shape = tuple(map(len, grids))
    points = np.indices(shape).reshape(len(shape), -1)
    features = np.tile(background, (points.shape[1], 1, 1))
    for name, values, at in zip(names, grids, points, strict=True):
        index = model.input_names.index(name)
        coded = np.eye(len(values)) if model.inputs[index].levels else values[:, None]
        features[:, :, model.spans[index]] = coded[at, None, :]
    outputs = model.outputs(features.reshape(-1, background.shape[1]))
    return outputs.reshape(*shape, len(background), -1).mean(axis=-2)


def input_strengths(model: Model) -> np.ndarray:
    """For each feature, the size of the weights on its paths to the outputs."""
    strengths = np.zeros(model.estimator.n_features_in_)
    for network in model.networks:
        own = network.structure.strengths(network.weights)[1 : network.structure.first_unit]
        np.add.at(strengths, network.inputs.columns, np.sqrt(own))
    return strengths


def _weightiest(model: Model) -> np.ndarray:
    strengths = input_strengths(model)
    by_input = np.array([strengths[span].sum() for span in model.spans])
    return np.sort(np.argsort(-by_input)[:_MOST_PERMUTED])
