"""One view of a fitted estimator, or of a pipeline of table encoder and estimator."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from sklearn import pipeline
from sklearn.utils import Tags
from sklearn.utils.validation import check_array, check_is_fitted

from evonet.calibration.conformal import LEVEL
from evonet.core.network import Network
from evonet.estimators import EvoMLP
from evonet.estimators.predictor import Predictor
from evonet.estimators.tables import constant_table, formula_table
from evonet.estimators.text import Labels, to_text
from evonet.tables.encoder import Input, TableEncoder, select_inputs


class Pipeline(pipeline.Pipeline):
    """scikit-learn's, but it has ``predict_interval``, ``formula_``, ``formulas_`` and
    ``constants_``; and tells feature selectors that a ``TableEncoder`` at its start allows gaps.
    ``load`` returns one."""

    def predict_interval(self, X: Any, level: float = LEVEL) -> tuple[np.ndarray, np.ndarray]:
        return self[-1].predict_interval(self[:-1].transform(X) if len(self) > 1 else X, level)

    @property
    def formula_(self) -> str:
        return Model.of(self).text()

    @property
    def formulas_(self) -> pd.DataFrame:
        view = Model.of(self)
        return formula_table(view.predictor.fits[0], view.labels)

    @property
    def constants_(self) -> pd.DataFrame:
        return Model.of(self).constants()

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = bool(self.steps) and isinstance(self[0], TableEncoder)
        return tags


@dataclass(frozen=True)
class Model:
    """*Inputs* are the user's columns; *features* are the numbers that the networks take."""

    encoder: TableEncoder | None
    estimator: EvoMLP

    @classmethod
    def of(cls, model: Any) -> Model:
        if isinstance(model, cls):
            return model
        piped = isinstance(model, pipeline.Pipeline)
        *before, estimator = [step for _, step in model.steps] if piped else [model]
        encoded = [type(step) for step in before] == [TableEncoder]
        if not isinstance(estimator, EvoMLP) or (before and not encoded):
            steps = ", ".join(type(step).__name__ for step in [*before, estimator])
            raise ValueError(
                "model must be an evonet estimator, alone or in a Pipeline after one TableEncoder; "
                f"got {steps}. The estimators scale their inputs themselves."
            )
        check_is_fitted(estimator)
        return cls(before[0] if before else None, estimator)

    @cached_property
    def inputs(self) -> list[Input]:
        if self.encoder:
            return self.encoder.inputs_
        return [Input(name) for name, _ in self.estimator.labels.features]

    @property
    def input_names(self) -> list[str]:
        return [item.name for item in self.inputs]

    @cached_property
    def spans(self) -> list[slice]:
        """The features of each input."""
        ends = np.cumsum([item.width for item in self.inputs]).tolist()
        return [slice(end - item.width, end) for end, item in zip(ends, self.inputs, strict=True)]

    @cached_property
    def ranges(self) -> dict[str, tuple[float, float]]:
        """The training range of each numeric input."""
        low, high = self.estimator.input_range_.tolist()
        pairs = zip(self.inputs, self.spans, strict=True)
        return {item.name: (low[at.start], high[at.start]) for item, at in pairs if not item.levels}

    @cached_property
    def marked(self) -> list[int]:
        """The inputs whose gaps have a feature. Those features come after all the ``spans``."""
        return [index for index, item in enumerate(self.inputs) if item.marked]

    @cached_property
    def owners(self) -> np.ndarray:
        """The input of each feature."""
        widths = [item.width for item in self.inputs]
        return np.append(np.repeat(np.arange(len(widths)), widths), self.marked).astype(np.intp)

    @cached_property
    def labels(self) -> Labels:
        features: list[Any] = [(i.name, level) for i in self.inputs for level in i.levels or [None]]
        fills = {item.name: item.fill for item in self.inputs if item.marked}
        features += [(name, True) for name in fills]
        return self.estimator.labels._replace(features=features, fills=fills)

    def text(self) -> str:
        """The formula, for people to read."""
        return to_text(self.predictor, self.labels)

    def constants(self) -> pd.DataFrame:
        return constant_table(self.predictor, self.labels)

    def check_rows_allowed(self, with_rows: bool) -> None:
        if (radial := self.predictor.radial) and not with_rows:
            raise ValueError(
                f"The ensemble's radial layer is centred on {len(radial.centres):,} training rows, "
                "which its file would show. Allow that with with_rows=True (--with-rows); or fit "
                "it with blend='networks', which needs no rows and is less accurate."
            )

    @property
    def networks(self) -> list[Network]:
        return [fit.network for fit in self.predictor.fits]

    @property
    def classes(self) -> list[Any]:
        """The labels of a classifier; a regressor has none."""
        return getattr(self.estimator, "classes_", np.empty(0)).tolist()

    @property
    def target_names(self) -> list[str]:
        return self.estimator.target_names

    @property
    def output_names(self) -> list[str]:
        return [f"P({label})" for label in self.classes] or self.target_names

    @property
    def predictor(self) -> Predictor:
        return self.estimator.predictor_

    @cached_property
    def relevances(self) -> np.ndarray:
        """For each input, how much the outputs depend on it; zero for one that is not used."""
        return np.bincount(self.owners, self.predictor.relevances(len(self.owners)))

    @property
    def constant_outputs(self) -> list[int]:
        """Those that no input changes."""
        if self.classes or self.predictor.radial:
            return [] if self.relevances.any() else list(range(len(self.output_names)))
        used = [
            net for net, share in zip(self.networks, self.predictor.shares, strict=True) if share
        ]
        each = zip(*(network.structure.outputs for network in used), strict=True)
        return [k for k, units in enumerate(each) if not any(any(u.sources) for u in units)]

    @property
    def nameless(self) -> bool:
        """Whether the model knows its inputs only by their places."""
        return not self.encoder and not hasattr(self.estimator, "feature_names_in_")

    def table(self, X: Any) -> pd.DataFrame:
        """The inputs, in their order and under their names."""
        return select_inputs(np.asarray(X) if self.nameless else X, self.input_names)

    def features(self, X: Any) -> np.ndarray:
        return self.encode(X)[0]

    def encode(self, X: Any) -> tuple[np.ndarray, np.ndarray | None]:
        """The features, and a mask of those that only stand in for missing values."""
        if self.encoder:
            return self.encoder.encode(X)
        return check_array(self.table(X), dtype=np.float64, input_name="X"), None

    def outputs(self, features: np.ndarray) -> np.ndarray:
        """One column for each target, or for each class's probability."""
        return self.predictor.outputs(features)

    def interval(self, X: Any, level: float = LEVEL) -> np.ndarray:
        """The lower and the upper bounds, each with one column for each target."""
        features, unknown = self.encode(X)
        return self.predictor.interval(features, self.predictor.doubt(features, unknown), level)

    def output_index(self, output: Any) -> int:
        """Which output a target's name or index, or a class, stands for."""
        options = self.classes or self.target_names
        if output is None and len(options) == (2 if self.classes else 1):
            return len(options) - 1
        texts = [str(option) for option in options]
        if str(output) in texts:
            return texts.index(str(output))
        if not self.classes and output in range(len(options)):
            return int(output)
        raise ValueError(f"output must be one of {options}; got {output!r}.")
