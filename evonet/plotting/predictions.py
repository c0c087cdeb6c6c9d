"""Predictions beside the truth, through scikit-learn's displays."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator
from sklearn.calibration import calibration_curve
from sklearn.metrics import ConfusionMatrixDisplay, PredictionErrorDisplay

from evonet.model import Model
from evonet.plotting.display import BLUE, Display
from evonet.plotting.text import literal

_MOST_NUMBERED_CLASSES = 15


class _OfOutputs(Display):
    """``outputs`` has a column for each target, or for each class's probability."""

    def __init__(
        self, actual: Any, outputs: np.ndarray, targets: Sequence[str], classes: Sequence[Any] = ()
    ) -> None:
        self.actual, self.outputs = np.asarray(actual), outputs.reshape(len(outputs), -1)
        self.targets, self.classes = targets, classes
        self._make_room(len(targets), 2, 3.6)

    @classmethod
    def from_estimator(cls, estimator: Any, X: Any, y: Any, *, ax: Axes | None = None) -> Self:
        model = Model.of(estimator)
        return cls(y, model.outputs(model.features(X)), model.target_names, model.classes).plot(ax)

    def _scatter(self, kind: str, label: str) -> None:
        actual = self.actual.reshape(self.outputs.shape).astype(np.float64)
        for k, panel in enumerate(self._panels(len(self.targets), 2)):
            dots = {"s": 24 if len(actual) < 300 else 12, "alpha": 0.7, "color": BLUE, "lw": 0}
            PredictionErrorDisplay.from_predictions(
                actual[:, k], self.outputs[:, k], kind=kind, ax=panel, scatter_kwargs=dots,
                subsample=2000, random_state=0,
            )  # fmt: skip
            name = literal(self.targets[k])
            panel.set(xlabel=f"Predicted {name}", ylabel=label.format(name))
            panel.xaxis.set_major_locator(MaxNLocator(5))
            panel.yaxis.set_major_locator(MaxNLocator(5))

    def _truth(self) -> np.ndarray:
        return self.actual.reshape(-1, 1) == np.array(self.classes, dtype=object)


class PredictionDisplay(_OfOutputs):
    """Actual against predicted values; for a classifier, how often each probability came true."""

    def _draw(self, ax: Axes) -> None:
        if not self.classes:
            self._scatter("actual_vs_predicted", "Actual {}")
            return
        truth, outputs = self._truth().ravel(), self.outputs.ravel()
        shares, chances = calibration_curve(truth, outputs, n_bins=10, strategy="uniform")
        ax.plot([0, 1], [0, 1], "k--", alpha=0.7)
        ax.plot(chances, shares, "o-", color=BLUE)
        ax.set(xlabel="Predicted probability", ylabel="Share that came true", aspect="equal")


class ResidualDisplay(_OfOutputs):
    """Residuals against predictions; for a classifier, the confusion matrix."""

    def _draw(self, ax: Axes) -> None:
        if not self.classes:
            self._scatter("residual_vs_predicted", "Actual − predicted")
            return
        names = [literal(label) for label in self.classes]
        guesses = np.eye(len(names), dtype=int)[self.outputs.argmax(axis=1)]
        ConfusionMatrixDisplay(self._truth().T @ guesses, display_labels=names).plot(
            ax=ax, cmap="Blues", colorbar=False, values_format="d",
            include_values=len(names) <= _MOST_NUMBERED_CLASSES,
            xticks_rotation="vertical" if sum(map(len, names)) > 30 else "horizontal",
        )  # fmt: skip
