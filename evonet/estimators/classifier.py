"""The classifier."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from sklearn.base import ClassifierMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import validate_data

from evonet.checks import check_number, is_among, require
from evonet.estimators.base import EvoMLP, Table
from evonet.evolve.problem import row_weights


@dataclass(eq=False, repr=False, kw_only=True)
class EvoMLPClassifier(ClassifierMixin, EvoMLP):
    """A small neural network classifier whose structure and weights are found by evolution.

    Its parameters and attributes are those of ``EvoMLPRegressor``, but for these. It has no
    ``noise`` or ``robust``.

    Parameters
    ----------
    loss : {"log_loss", "squared_error"}
        "squared_error" has one output per class; 100 times that loss is the squared error
        percentage. ``target_loss`` is in the same terms.
    output_activation : {"auto", "softmax", "logistic", "identity"}
        "auto" is softmax for the log-loss of more than two classes, and else logistic.
    class_weight : dict, "balanced" or None
        Under log-loss, each class's odds are multiplied by its weight after the fit.

    Attributes
    ----------
    classes_ : ndarray
    temperature_ : float
        What the output layer was divided by after training, to calibrate the log-loss.
    """

    task = "classification"

    loss: str = "log_loss"
    class_weight: dict[Any, float] | str | None = None

    def fit(self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None) -> Self:
        """Find the network. With ``groups``, the formula and probabilities are for a new group."""
        return self._fit(X, y, sample_weight, groups)

    def predict_proba(self, X: Any) -> np.ndarray:
        """The probability of each of ``classes_``."""
        rows = self._validate_inputs(X)
        return self.predictor_.outputs(rows)

    def predict_log_proba(self, X: Any) -> np.ndarray:
        return np.log(self.predict_proba(X))

    def predict(self, X: Any) -> np.ndarray:
        """The likeliest class."""
        likeliest = self.predict_proba(X).argmax(axis=1)
        return self.classes_[likeliest]

    def _validate_table(self, X: Any, y: Any, sample_weight: Any) -> Table:
        name = getattr(y, "name", None)
        X, y = validate_data(self, X, y, dtype=np.float64)
        check_classification_targets(y)
        self.classes_, codes = np.unique(y, return_inverse=True)
        if isinstance(name, str):
            self.target_names_ = [name]
        weights = row_weights(sample_weight, len(y))
        given = self.class_weight is not None
        factors = self._class_factors(np.bincount(codes, weights)) if given else None
        return X, y, {"sample_weight": weights, "class_weight": factors}

    def _class_factors(self, totals: np.ndarray) -> np.ndarray:
        given, labels = self.class_weight, self.classes_.tolist()
        if is_among(given, ["balanced"]):
            return 1 / np.where(totals > 0, totals, np.inf)
        require("class_weight", given, isinstance(given, dict), "a dict, 'balanced' or None")
        assert isinstance(given, dict)
        known = set(given) <= set(labels) or set(labels) <= set(given)
        require("class_weight", given, known, f"keyed by the classes {labels}")
        for label, factor in given.items():
            check_number(f"class_weight[{label!r}]", factor, 0)
        return np.array([given.get(label, 1.0) for label in labels], dtype=np.float64)
