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

    def __init__(self, tables: dict[str, pd.DataFrame], classifies: bool) -> None:
        self.tables, self.loss_name = tables, "log-loss" if classifies else "1 − R²"
        self._make_room(len(tables), 2, 3.6)

    @classmethod
    def from_estimator(cls, estimator: Any, X: Any, y: Any, *, ax: Axes | None = None) -> Self:
        model = Model.of(estimator)
        tables = importances(model, model.features(X), y)
        return cls(dict(zip(model.target_names, tables, strict=True)), bool(model.classes)).plot(ax)

    def _draw(self, ax: Axes) -> None:
        panels = self._panels(len(self.tables), 2)
        for panel, (target, table) in zip(panels, self.tables.items(), strict=True):
            top = table[:_MOST_BARS][::-1]
            panel.barh(range(len(top)), top["mean"], xerr=top["std"], color=BLUE, ecolor=GREY)
            panel.set_yticks(range(len(top)), [literal(name) for name in top.index])
            panel.set_xlabel(f"Rise in {self.loss_name} when shuffled")
            if len(self.tables) > 1:
                panel.set_title(literal(target))
