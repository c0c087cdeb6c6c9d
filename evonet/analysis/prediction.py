"""Predictions for a table read from a file."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from evonet.model import Model
from evonet.tables import Sheet
from evonet.tables.columns import listed, named
from evonet.tables.values import labels
from evonet.uncertainty.spread import Z_SCORE


class Predictions(NamedTuple):
    columns: pd.DataFrame
    notes: list[str]


def predict_sheet(model: Model, sheet: Sheet) -> Predictions:
    """The prediction, then its 90% interval or the class probabilities."""
    sources, notes = _match(model, sheet), list(sheet.notes)
    inputs = {
        item.name: labels(sheet.cells[source]) if item.levels else sheet.numbers(source)
        for item, source in zip(model.inputs, sources, strict=True)
    }
    for item in model.inputs:
        column = inputs[item.name]
        if column.isna().any():
            gaps = f"{item.name!r} is missing in {_rows(column.isna())}"
            if item.fill is None:
                raise ValueError(f"{sheet.path}: {gaps}, and this model has no stand-in for it.")
            notes.append(f"{gaps}; {item.fill!r} stands in.")
        if item.levels:
            if (unseen := column.notna() & ~column.isin(item.levels)).any():
                texts = listed(column[unseen].unique().tolist(), 5)
                notes.append(f"{item.name!r} has an unseen category in {_rows(unseen)}: {texts}.")
            continue
        low, high = model.ranges[item.name]
        if (outside := (column < low) | (column > high)).any():
            notes.append(
                f"{item.name!r} is outside its training range, {low:g} to {high:g}, in "
                f"{_rows(outside)}: the prediction there is an extrapolation."
            )
    features = model.features(pd.DataFrame(inputs))
    return Predictions(pd.DataFrame(_columns(model, features), sheet.cells.index), notes)


def _match(model: Model, sheet: Sheet) -> list[str]:
    """The sheet's column for each input."""
    names = list(sheet.cells.columns)
    if not sheet.titles and len(names) == len(model.inputs):
        return names
    sources = {name: named(names, name, sheet.titles) for name in model.input_names}
    unnamed = not model.encoder and not hasattr(model.estimator, "feature_names_in_")
    if unnamed and None in sources.values() and len(names) == len(model.inputs):
        return names
    if absent := [name for name, source in sources.items() if source is None]:
        raise ValueError(
            f"{sheet.path} has no column {listed(absent)}, which the model needs; "
            f"its columns are {listed(names)}."
        )
    return [source for source in sources.values() if source]


def _columns(model: Model, features: np.ndarray) -> dict[str, np.ndarray]:
    outputs = model.outputs(features)
    if model.classes:
        chances = {f"probability_{label}": outputs[:, k] for k, label in enumerate(model.classes)}
        return {"prediction": model.estimator.classes_[outputs.argmax(axis=1)], **chances}
    margins, columns = Z_SCORE * model.estimator._std(features), {}
    for k, target in enumerate(model.target_names):
        suffix = f"_{target}" if outputs.shape[1] > 1 else ""
        columns[f"prediction{suffix}"] = outputs[:, k]
        columns[f"lower_90{suffix}"] = outputs[:, k] - margins[:, k]
        columns[f"upper_90{suffix}"] = outputs[:, k] + margins[:, k]
    return columns


def _rows(where: pd.Series) -> str:
    rows = where.index[where].tolist()
    return f"row{'s' if len(rows) > 1 else ''} {listed(rows, 5)}"
