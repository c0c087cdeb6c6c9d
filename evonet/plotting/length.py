"""Held-out error against the length of the formula."""

from typing import Any, Self

import pandas as pd
from matplotlib.axes import Axes

from evonet.inspection.validation import validate
from evonet.model import Model
from evonet.plotting.display import BLUE, ORANGE, Display


class LengthDisplay(Display):
    """``scores`` has a row of held-out scores for each ``max_weights``, then the model's own."""

    def __init__(self, scores: pd.DataFrame) -> None:
        self.scores = scores

    @classmethod
    def from_estimator(
        cls, estimator: Any, X: Any, y: Any, *, output: Any = None, ax: Axes | None = None
    ) -> Self:
        """Cross-validates copies of the estimator. ``output`` names one of several targets."""
        model = Model.of(estimator)
        target = 0 if model.classes else model.output_index(output)
        return cls(validate(model, X, y).scores_by_length(target)).plot(ax)

    def _draw(self, ax: Axes) -> None:
        errors = self.scores["RMSE" if "RMSE" in self.scores else "log-loss"]
        label = "the best formula within this length" if len(errors) > 1 else "_"
        ax.plot(errors, "o-", color=BLUE, label=label)
        ax.plot(errors[-1:], "*", color=ORANGE, markersize=14, label="this model")
        for length, error in errors.items():
            ax.annotate(f"{error:.3g}", (length, error), (6, 6), textcoords="offset points")
        ax.set(xlabel="Weights in the formula", ylabel=f"Held-out {errors.name}", xscale="log")
        ax.set_xticks(errors.index, [str(length) for length in errors.index])
        ax.set_xticks([], minor=True)
        ax.margins(x=0.15)
        ax.set_ylim(0, 1.15 * errors.max() or 1)
        ax.legend(fontsize="small", loc="lower left")
