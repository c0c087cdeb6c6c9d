"""Predictions as a table, in which each doubtful row says why it is."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from evonet.calibration.conformal import LEVEL
from evonet.estimators.predictor import Prediction
from evonet.model import Model
from evonet.tables.columns import listed

FLAG = "flag"
_RANGE_TOLERANCE = 0.02  # new rows pass the ends of a range by a little, as a matter of course


def predict_table(model: Any, X: Any, level: float = LEVEL) -> pd.DataFrame:
    """The prediction, its interval or the class probabilities, and a column of flags.

    The flag is empty, or says why the row's prediction is doubtful. Such a row has a wider
    interval, or less decided probabilities than ``predict_proba`` gives.
    """
    return flagged_predictions(Model.of(model), X, level)[0]


def flagged_predictions(
    model: Model, X: Any, level: float = LEVEL
) -> tuple[pd.DataFrame, list[str]]:
    """That table; and notes, which give each flag once with its rows."""
    table = model.table(X)
    features, unknown = model.encode(table)
    doubt = model.predictor.doubt(features, unknown)
    columns = _columns(model, features, doubt, level)
    texts, notes = np.full(len(table), "", object), []
    for text, rows in _flags(model, table, doubt):
        if rows.any():
            texts[rows] = [f"{earlier}; {text}" if earlier else text for earlier in texts[rows]]
            named = table.index[rows].tolist()
            notes.append(f"In row{'s' * (len(named) > 1)} {listed(named, 5)}: {text}.")
    return pd.DataFrame(columns | {FLAG: texts}, table.index), notes


def _columns(model: Model, features: np.ndarray, doubt: Prediction, level: float) -> dict[str, Any]:
    predictor, columns = model.predictor, {}
    if model.classes:
        chances = predictor.cautious_probabilities(doubt)
        columns = {f"probability_{label}": chances[:, k] for k, label in enumerate(model.classes)}
        likeliest = doubt.outputs.argmax(axis=1)
        return {"prediction": model.estimator.classes_[likeliest], **columns}
    outputs, (lower, upper) = doubt.outputs, predictor.interval(features, doubt, level)
    for k, target in enumerate(model.target_names):
        suffix = f"_{target}" if outputs.shape[1] > 1 else ""
        columns[f"prediction{suffix}"] = outputs[:, k]
        columns[f"lower_{100 * level:g}{suffix}"] = lower[:, k]
        columns[f"upper_{100 * level:g}{suffix}"] = upper[:, k]
    return columns


def _flags(
    model: Model, table: pd.DataFrame, doubt: Prediction
) -> Iterator[tuple[str, np.ndarray]]:
    """Each reason for doubt, with a mask of its rows."""
    if failed := model.estimator.unpredicted_targets:
        text = f"the model predicts {listed(failed)} no better than a constant"
        yield text, np.ones(len(table), bool)
    for item, relevance in zip(model.inputs, model.relevances, strict=True):
        name, values = item.name, item.values(table[item.name])
        yield f"{name} is missing", np.isnan(values)
        if item.levels:
            yield f"{name} has an unseen category", values < 0
        elif relevance:
            low, high = model.ranges[name]
            slack = _RANGE_TOLERANCE * (high - low)
            outside = (values < low - slack) | (values > high + slack) | ((values <= 0) & (low > 0))
            yield f"{name} is outside its training range, {low:g} to {high:g}", outside
    yield "the inputs together are unlike any training row", doubt.novelty > 1
