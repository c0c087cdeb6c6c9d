"""Which inputs matter."""

from typing import Any, Self

import pandas as pd
from matplotlib.axes import Axes

from evonet.analysis.effects import importances
from evonet.model import Model
from evonet.plotting.display import BLUE, GREY, Display
from evonet.plotting.text import literal

_MOST_BARS = 15


class ImportanceDisplay(Display):
    """Permutation importance. ``importances`` has each input's mean and std, the largest first."""

    def __init__(self, importances: pd.DataFrame, loss_name: str) -> None:
        self.importances, self.loss_name = importances, loss_name

    @classmethod
    def from_estimator(cls, estimator: Any, X: Any, y: Any, *, ax: Axes | None = None) -> Self:
        model = Model.of(estimator)
        table = importances(model, model.features(X), y)
        return cls(table, "log-loss" if model.classes else "1 − R²").plot(ax)

    def _draw(self, ax: Axes) -> None:
        top = self.importances[:_MOST_BARS][::-1]
        ax.barh(range(len(top)), top["mean"], xerr=top["std"], color=BLUE, ecolor=GREY)
        ax.set_yticks(range(len(top)), [literal(name) for name in top.index])
        ax.set_xlabel(f"Rise in {self.loss_name} when shuffled")
