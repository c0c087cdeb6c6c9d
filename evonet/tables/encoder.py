"""From a table of numbers, text and gaps to a matrix of numbers."""

from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils.validation import check_is_fitted

from evonet.limits import check_limit
from evonet.tables.columns import listed
from evonet.tables.values import is_date, labels

_MOST_LEVELS = 100


class Input(NamedTuple):
    name: str
    fill: float | str | None = None  # what stands in for a missing value
    levels: tuple[str, ...] = ()  # of a category; a number has none

    @property
    def width(self) -> int:
        return len(self.levels) or 1


class TableEncoder(TransformerMixin, BaseEstimator):
    """Fills gaps with the median or the mode, and gives each category a column of 0 and 1.

    Columns are matched by name. An unseen category is 0 in every column.

    Attributes
    ----------
    inputs_ : list of Input
    """

    def fit(self, X: Any, y: Any = None) -> Self:
        table = as_table(X)
        self.inputs_ = [_describe(name, table[name]) for name in table]
        check_limit("cells in a table", len(table) * sum(item.width for item in self.inputs_))
        return self

    def transform(self, X: Any) -> np.ndarray:
        check_is_fitted(self)
        names = [item.name for item in self.inputs_]
        table = as_table(X, names)
        if absent := [name for name in names if name not in table]:
            raise ValueError(f"The table has no column {listed(absent)}, which the model needs.")
        matrix, start = np.empty((len(table), sum(item.width for item in self.inputs_))), 0
        for item in self.inputs_:
            matrix[:, start : start + item.width] = _encode(item, table[item.name])
            start += item.width
        return matrix

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        check_is_fitted(self)
        return np.array(feature_names(self.inputs_), dtype=object)

    @property
    def feature_names_in_(self) -> np.ndarray:
        return np.array([item.name for item in self.inputs_], dtype=object)

    @property
    def n_features_in_(self) -> int:
        return len(self.inputs_)


def feature_names(inputs: list[Input]) -> list[str]:
    return [
        f"{item.name} = {level}" if item.levels else item.name
        for item in inputs
        for level in item.levels or [""]
    ]


def as_table(X: Any, names: list[str] | None = None) -> pd.DataFrame:
    """A DataFrame with text for names. Columns that have none are named by their place."""
    table = pd.DataFrame(X)
    if not isinstance(table.columns, pd.RangeIndex):
        table = table.set_axis([str(name) for name in table.columns], axis=1)
        if not table.columns.is_unique:
            raise ValueError(f"Column names must differ; got {listed(list(table.columns))}.")
        return table
    names = names or [f"x{j + 1}" for j in range(table.shape[1])]
    if len(names) != table.shape[1]:
        raise ValueError(f"X has {table.shape[1]} columns; the model needs {listed(names)}.")
    return table.set_axis(names, axis=1).infer_objects()


def why_unusable(column: pd.Series) -> str | None:
    """Why a column makes no input, if it makes none."""
    if column.isna().all():
        return "it is empty"
    if _is_numeric(column):
        return None
    levels = labels(column).dropna().unique()
    if sum(map(is_date, levels[:20])) > len(levels[:20]) / 2:
        return "it holds dates or times"
    if len(levels) > min(_MOST_LEVELS, max(5, column.count() / 2)):
        return f"its {len(levels)} different texts, such as {levels[0]!r}, look like row labels"
    return None


def _is_numeric(column: pd.Series) -> bool:
    return pd.api.types.is_numeric_dtype(column.infer_objects())


def _describe(name: str, column: pd.Series) -> Input:
    if _is_numeric(column) or column.isna().all():
        values = _floats(name, column)
        values = values[~np.isnan(values)]
        # A value that occurs, so that a column of whole numbers stays one.
        return Input(name, float(np.quantile(values, 0.5, method="lower")) if len(values) else 0.0)
    counts = labels(column).value_counts().sort_index()
    if len(counts) > _MOST_LEVELS or counts.empty or all(map(is_date, counts.index)):
        raise ValueError(
            f"Column {name!r} is no input: {why_unusable(column) or 'it is empty'}. Drop it."
        )
    return Input(name, counts.idxmax(), tuple(counts.index))


def _encode(item: Input, column: pd.Series) -> np.ndarray:
    if item.levels:
        texts = labels(column)
        codes = pd.Index(item.levels).get_indexer(texts.where(texts.notna(), item.fill))
        return codes[:, None] == np.arange(item.width)
    values = _floats(item.name, column)
    return np.where(np.isnan(values), np.asarray(item.fill), values)[:, None]


def _floats(name: str, column: pd.Series) -> np.ndarray:
    try:
        return column.to_numpy(dtype=np.float64, na_value=np.nan)
    except (TypeError, ValueError) as error:
        raise ValueError(f"Column {name!r} must hold numbers: {error}.") from error
