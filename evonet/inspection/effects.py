"""What each input does to the prediction, where there are rows to show it."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import pandas as pd

from evonet.inspection.scores import log_losses
from evonet.model import Model

Predict = Callable[[np.ndarray], np.ndarray]  # from features to outputs
_IMPORTANCE_ROWS, _N_SHUFFLES = 1000, 5
_MOST_PERMUTED = 40  # inputs; the rest have too little weight to matter
_BANDWIDTH = 0.06  # of the range: a step takes in rows this far off, or the curve would be jagged
_NEAR = 0.12  # of each range: a point of a surface needs a row within this distance


def sample_rows(n_rows: int, count: int) -> np.ndarray:
    return np.sort(np.random.default_rng(0).permutation(n_rows)[:count])


def importances(model: Model, features: np.ndarray, y: Any) -> list[pd.DataFrame]:
    """How much the loss rises when an input is shuffled: mean and std, the largest first.

    There is one table for each target, whose loss is 1 − R²; or one for the classes' log-loss.
    """
    rows, rng = sample_rows(len(features), _IMPORTANCE_ROWS), np.random.default_rng(0)
    features, actual = features[rows], np.asarray(y)[rows].reshape(len(rows), -1)

    def losses(features: np.ndarray) -> np.ndarray:
        outputs = model.outputs(features)
        if model.classes:
            return log_losses(actual, outputs, model.estimator.classes_).mean(keepdims=True)
        variance = actual.astype(np.float64).var(axis=0)
        return np.square(outputs - actual).mean(axis=0) / np.where(variance > 0, variance, 1)

    def shuffled(span: np.ndarray) -> np.ndarray:
        mixed = features.copy()
        mixed[:, span] = rng.permutation(features[:, span])  # whole rows, so a category stays one
        return mixed

    chosen = np.sort(np.argsort(-model.relevances, kind="stable")[:_MOST_PERMUTED])
    rises = [[losses(shuffled(model.owners == j)) for _ in range(_N_SHUFFLES)] for j in chosen]
    names = [model.input_names[j] for j in chosen]
    per_target = np.transpose(np.array(rises, np.float64) - losses(features))
    tables = (pd.DataFrame({"mean": r.mean(0), "std": r.std(0)}, names) for r in per_target)
    return [table.sort_values("mean", ascending=False) for table in tables]


def local_effects(
    predict: Predict, features: np.ndarray, column: int, grid: np.ndarray
) -> np.ndarray:
    """Accumulated local effects (Apley and Zhu 2020): the outputs at each point of the grid.

    Each row moves only across the steps of the grid near it, so no impossible row is asked about.
    """
    if len(grid) < 2:
        return predict(features).mean(axis=0, keepdims=True)
    values = features[:, column]
    # A step gets the rows on its ends too, and one between two rows gets both.
    lows = np.array([values[values <= point].max(initial=values.min()) for point in grid[:-1]])
    highs = np.array([values[values >= point].min(initial=values.max()) for point in grid[1:]])
    lows, highs = lows - _BANDWIDTH * np.ptp(grid), highs + _BANDWIDTH * np.ptp(grid)
    steps, rows = np.nonzero((lows[:, None] <= values) & (values <= highs[:, None]))
    before, after = features[rows], features[rows]
    before[:, column], after[:, column] = grid[steps], grid[steps + 1]
    rises = pd.DataFrame(predict(after) - predict(before)).groupby(steps).mean().to_numpy()
    curves = np.vstack([np.zeros_like(rises[:1]), rises.cumsum(axis=0)])
    usual = [np.interp(values, grid, curve).mean() for curve in curves.T]
    return curves + (predict(features).mean(axis=0) - usual)


def moved(
    model: Model, features: np.ndarray, names: Sequence[str], grids: Sequence[np.ndarray]
) -> np.ndarray:
    """Every row at every point of the grids: an axis for each input, the rows, the features."""
    shape = tuple(map(len, grids))
    points = np.indices(shape).reshape(len(shape), -1)
    copies = np.tile(features, (points.shape[1], 1, 1))
    for name, values, at in zip(names, grids, points, strict=True):
        index = model.input_names.index(name)
        coded = np.eye(len(values)) if model.inputs[index].levels else values[:, None]
        copies[:, :, model.spans[index]] = coded[at, None, :]
    return copies.reshape(*shape, *features.shape)


def at_middle(model: Model, features: np.ndarray) -> np.ndarray:
    """The rows, with each number at its mean. Categories keep their levels."""
    categories = [k for k, item in enumerate(model.inputs) if item.levels]
    return np.where(np.isin(model.owners, categories), features, features.mean(axis=0))


def sliced(
    model: Model, features: np.ndarray, names: Sequence[str], grids: Sequence[np.ndarray]
) -> np.ndarray:
    """The mean outputs of the ``moved`` rows, in which a mixture's other parts make up its total.
    They are NaN at the points where those cannot."""
    rows, domain = moved(model, features, names, grids), model.predictor.domain
    shown = np.isin(model.owners, [model.input_names.index(name) for name in names])
    flat, possible = rows.reshape(-1, rows.shape[-1]), np.ones(rows.shape[:-1], bool)
    for relation in domain.summary.relations if domain else ():
        if not relation.logarithmic and shown[relation.columns].any():
            pulls = relation.weights * ~shown[relation.columns]
            flat[:, relation.columns] -= np.outer(
                relation.excess(flat), pulls / (pulls @ pulls or 1)
            )
            parts, (low, high) = (
                rows[..., relation.columns],
                model.estimator.input_range_[:, relation.columns],
            )
            possible &= (np.abs(parts - parts.clip(low, high)) <= 0.01 * (high - low)).all(axis=-1)
    means = mean_outputs(model.outputs, rows, np.ones(possible.shape))
    return np.where(possible.all(axis=-1)[..., None], means, np.nan)


def plausibility(model: Model, rows: np.ndarray) -> np.ndarray:
    """A weight for each of the ``moved`` rows, which falls steeply outside the training rows."""
    if (domain := model.predictor.domain) is None:
        return np.ones(rows.shape[:-1])
    novelty = domain.novelty(rows.reshape(-1, rows.shape[-1]))[0]
    return 1 / (1 + novelty.reshape(rows.shape[:-1]) ** 6)


def mean_outputs(predict: Predict, rows: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Partial dependence: the weighted mean over the ``moved`` rows, at each point."""
    outputs = predict(rows.reshape(-1, rows.shape[-1])).reshape(*rows.shape[:-1], -1)
    return (outputs * weights[..., None]).sum(axis=-2) / weights.sum(axis=-1)[..., None]


def near_rows(places: np.ndarray, grids: Sequence[np.ndarray]) -> np.ndarray:
    """Which points of two grids have one of the rows, given by their two places, close by."""
    across = []
    for values, grid in zip(places.T, grids, strict=True):
        steps = np.diff(np.unique(values))  # a few levels cover the space between them
        radius = max(_NEAR * np.ptp(grid), 0.75 * np.median(steps)) if len(steps) else 1
        across.append(np.square((grid[:, None] - values) / radius))
    return (across[0][:, None] + across[1]).min(axis=-1) <= 1
