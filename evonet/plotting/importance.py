"""Which inputs matter."""

from typing import Any, Self

import pandas as pd
from matplotlib.axes import Axes

from evonet.inspection.effects import importances
from evonet.model import Model
from evonet.plotting.display import BLUE, GREY, Display
from evonet.plotting.text import literal

_MOST_BARS = 15


class ImportanceDisplay(Display):
    """Permutation importance, with a panel for each target.

    ``tables`` has, by target, each input's mean and std, the largest first.
    """

    def __init__(self, tables: dict[str, pd.DataFrame], loss_name: str) -> None:
        self.tables, self.loss_name = tables, loss_name
        if len(tables) > 1:
            self.size = (10.0, 3.6 * -(-len(tables) // 2))

    @property
    def importances(self) -> pd.DataFrame:
        """The mean over the targets."""
        means = pd.concat(self.tables.values()).groupby(level=0).mean()
        return means.sort_values("mean", ascending=False)

    @classmethod
    def from_estimator(cls, estimator: Any, X: Any, y: Any, *, ax: Axes | None = None) -> Self:
        model = Model.of(estimator)
        tables = dict(
            zip(model.target_names, importances(model, model.features(X), y), strict=True)
        )
        return cls(tables, "log-loss" if model.classes else "1 − R²").plot(ax)

    def _draw(self, ax: Axes) -> None:
        self.axes_ = self._panels(ax, len(self.tables), 2)
        self.ax_ = self.axes_[0]
        for panel, (target, table) in zip(self.axes_, self.tables.items(), strict=True):
            top = table[:_MOST_BARS][::-1]
            panel.barh(range(len(top)), top["mean"], xerr=top["std"], color=BLUE, ecolor=GREY)
            panel.set_yticks(range(len(top)), [literal(name) for name in top.index])
            panel.set_xlabel(f"Rise in {self.loss_name} when shuffled")
            if len(self.tables) > 1:
                panel.set_title(literal(target))
