"""The trade-offs among several goals."""

from itertools import combinations
from typing import TYPE_CHECKING, Any, Self

from matplotlib.axes import Axes

from evonet.plotting.display import BLUE, GREY, ORANGE, Display
from evonet.plotting.text import literal

if TYPE_CHECKING:
    from evonet.design import Optimum

_AIMS = {"max": "more is better", "min": "less is better"}


class FrontDisplay(Display):
    """Each pair of goals. A dot is a setting that no other beats on every goal."""

    def __init__(self, optimum: Optimum) -> None:
        self.optimum, self.pairs = optimum, list(combinations(optimum.goals, 2))
        if not self.pairs:
            raise ValueError("A trade-off needs two goals.")
        self._make_room(len(self.pairs), 3, 3.4)

    @classmethod
    def from_optimum(cls, optimum: Optimum, *, ax: Axes | None = None) -> Self:
        return cls(optimum).plot(ax)

    def _draw(self, ax: Axes) -> None:
        front, x = self.optimum.front, self.optimum.x
        chosen = front.loc[[(front[x.index] == x).sum(axis=1).idxmax()]]
        for panel, (across, up) in zip(self._panels(len(self.pairs), 3), self.pairs, strict=True):
            bars = panel.errorbar(
                front[across], front[up], self._margins(up), self._margins(across), "o", color=BLUE,
                ms=4, ecolor=GREY + "40", elinewidth=0.8,
            )  # fmt: skip
            (star,) = panel.plot(chosen[across], chosen[up], "*", color=ORANGE, ms=15, zorder=3)
            panel.set(xlabel=self._label(across), ylabel=self._label(up))
        unsure = any(self._margins(name) is not None for name in self.optimum.goals)
        dots = "settings, with 90% intervals" if unsure else "settings"
        self._legend_below([bars, star], [dots, "the most even compromise"])

    def _margins(self, name: str) -> Any:
        front, sides = self.optimum.front, [f"lower_90_{name}", f"upper_90_{name}"]
        return front[sides].sub(front[name], axis=0).abs().T if sides[0] in front else None

    def _label(self, name: str) -> str:
        aim = self.optimum.goals[name]
        return f"{literal(name)} ({_AIMS[aim] if isinstance(aim, str) else f'aim: {aim:g}'})"
