"""From a table of numbers, text and gaps to a matrix of numbers."""

from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from evonet.estimators.features import Features
from evonet.limits import check_limit
from evonet.tables.columns import listed
from evonet.tables.times import date_readings
from evonet.tables.values import labels, number

MOST_LEVELS = 1000
_FEW_LEVELS, _ROWS_PER_LEVEL = 100, 3  # more texts, with fewer rows each, label the rows
_LEAST_GAPS = 10  # that can show whether a gap means something
_NUMERIC = ["integer", "floating", "mixed-integer-float", "decimal", "boolean", "timedelta"]


class Input(NamedTuple):
    name: str
    fill: float | str | None = None  # what stands in for a missing value
    levels: tuple[str, ...] = ()  # of a category; a number has none
    marked: bool = False  # whether a further feature is 1 where it is missing

    @property
    def width(self) -> int:
        return len(self.levels) or 1

    def values(self, column: pd.Series) -> np.ndarray:
        """Floats; or, for a category, the level's place, which is −1 if unseen. NaN is a gap."""
        if not self.levels:
            return _floats(self.name, column)
        codes, texts = pd.factorize(labels(column))
        return np.array([*map(self.place, texts), np.nan])[codes]

    def place(self, text: str) -> int:
        """A spreadsheet turns the code 01 into 1, which still names it if no other level is 1."""
        if text in self.levels:
            return self.levels.index(text)
        value = number(text, ".")
        alike = [k for k, level in enumerate(self.levels) if number(level, ".") == value]
        return alike[0] if len(alike) == 1 and value is not None else -1


class TableEncoder(TransformerMixin, BaseEstimator):
    """Fills gaps with the median or the mode, and gives each category a column of 0 and 1.

    Columns are matched by name. An unseen category is 0 in every column. An evonet estimator that
    comes next widens its intervals for such rows, and for those with a gap.

    Parameters
    ----------
    mark_gaps : bool
        That a value is missing may itself say something. So an input with ten gaps or more gets
        another column of 0 and 1, after all the others.

    Attributes
    ----------
    inputs_ : list of Input
    """

    def __init__(self, mark_gaps: bool = True) -> None:
        self.mark_gaps = mark_gaps

    def fit(self, X: Any, y: Any = None) -> Self:
        table = as_table(X)
        self.inputs_ = []
        for name, column in table.items():
            item = _describe(name, column)
            marked = _LEAST_GAPS <= np.isnan(item.values(column)).sum() < len(table)
            self.inputs_.append(item._replace(marked=bool(marked and self.mark_gaps)))
        check_limit("cells in a table", len(table) * sum(item.width for item in self.inputs_))
        return self

    def transform(self, X: Any) -> np.ndarray:
        return Features.of(*self.encode(X))

    def encode(self, X: Any) -> tuple[np.ndarray, np.ndarray]:
        """The features, and a mask of those that only stand in for a gap or an unseen category."""
        check_is_fitted(self)
        table = select_inputs(X, [item.name for item in self.inputs_])
        matrix, start = np.empty((len(table), len(feature_names(self.inputs_)))), 0
        unknown, marks = np.zeros(matrix.shape, bool), []
        for item in self.inputs_:
            span, values = slice(start, start := start + item.width), item.values(table[item.name])
            matrix[:, span], unknown[:, span] = _encode(item, values[:, None])
            marks += [np.isnan(values)] * item.marked
        matrix[:, start:] = np.reshape(marks, (-1, len(table))).T
        return matrix, unknown

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        check_is_fitted(self)
        return np.array(feature_names(self.inputs_), dtype=object)

    @property
    def feature_names_in_(self) -> np.ndarray:
        return np.array([item.name for item in self.inputs_], dtype=object)

    @property
    def n_features_in_(self) -> int:
        return len(self.inputs_)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = tags.input_tags.categorical = True
        return tags


def feature_names(inputs: list[Input]) -> list[str]:
    return [
        f"{item.name} = {level}" if item.levels else item.name
        for item in inputs
        for level in item.levels or [""]
    ] + [f"{item.name} is missing" for item in inputs if item.marked]


def as_table(X: Any) -> pd.DataFrame:
    """A pandas DataFrame with text for names. Columns that have none are x1, x2 and so on."""
    if hasattr(X, "columns") and not isinstance(X, pd.DataFrame):  # another library's frame
        X = pd.DataFrame({name: X[name].to_list() for name in X.columns})
    table = pd.DataFrame(X).infer_objects()
    if isinstance(table.columns, pd.RangeIndex) or table.columns.inferred_type == "integer":
        return table.set_axis([f"x{j + 1}" for j in table.columns], axis=1)
    table = table.set_axis([str(name) for name in table.columns], axis=1)
    if not table.columns.is_unique:
        raise ValueError(f"Column names must differ; got {listed(list(table.columns))}.")
    return table


def select_inputs(X: Any, names: list[str]) -> pd.DataFrame:
    """These columns: by name or, where X has no names, by place."""
    table, given = as_table(X), getattr(X, "columns", None)
    if given is not None and set(names) <= set(map(str, given)):  # such as the names 400 and 450
        return table.set_axis([*map(str, given)], axis=1)[names]
    if given is None or (list(given) == list(range(len(given))) and not set(names) <= set(table)):
        if len(names) != table.shape[1]:
            raise ValueError(f"X has {table.shape[1]} columns; the model needs {listed(names)}.")
        return table.set_axis(names, axis=1)
    if absent := [name for name in names if name not in table]:
        raise ValueError(f"The table has no column {listed(absent)}, which the model needs.")
    return table[names]


def is_numeric(column: pd.Series) -> bool:
    if column.dtype == object:
        return pd.api.types.infer_dtype(column.dropna()) in [*_NUMERIC, "empty"]
    return pd.api.types.is_numeric_dtype(column) or column.dtype.kind == "m"


def _describe(name: str, column: pd.Series) -> Input:
    counts = None if is_numeric(column) else labels(column).value_counts().sort_index()
    if counts is None or counts.empty:
        values = _floats(name, column)
        values = values[~np.isnan(values)]
        # A value that occurs, so that a column of whole numbers stays one.
        return Input(name, float(np.quantile(values, 0.5, method="lower")) if len(values) else 0.0)
    if date_readings(column):
        raise ValueError(f"Column {name!r} is no input: it holds dates. Drop it.")
    if len(counts) > np.clip(counts.sum() / _ROWS_PER_LEVEL, _FEW_LEVELS, MOST_LEVELS):
        raise ValueError(
            f"Column {name!r} is no input: its {len(counts)} different texts, such as "
            f"{counts.index[0]!r}, look like row labels. Drop it."
        )
    return Input(name, counts.idxmax(), tuple(counts.index))


def _encode(item: Input, values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The input's features, and the rows in which it is missing or of an unseen category."""
    gaps = np.isnan(values)
    if not item.levels:
        return np.where(gaps, np.asarray(item.fill), values), gaps
    places = np.where(gaps, item.levels.index(str(item.fill)), values)
    return places == np.arange(item.width), gaps | (places < 0)


def _floats(name: str, column: pd.Series) -> np.ndarray:
    if pd.api.types.is_numeric_dtype(column):
        return column.to_numpy(dtype=np.float64, na_value=np.nan)
    codes, distinct = pd.factorize(column)
    values = [number(cell, ".") for cell in distinct]
    if None in values:
        raise ValueError(
            f"Column {name!r} must hold numbers; got {distinct[values.index(None)]!r}."
        )
    return np.array([*values, np.nan])[codes]
