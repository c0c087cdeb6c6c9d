"""Loss against size."""

from collections.abc import Sequence
from typing import Any, Self

from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from evonet.plotting.display import BLUE, ORANGE, Display, members_of


class ParetoDisplay(Display):
    """The least training loss that the search met at each size, and the network it chose."""

    def __init__(self, front: Sequence[tuple[int, float]], chosen: tuple[int, float]) -> None:
        self.front, self.chosen = front, chosen

    @classmethod
    def from_estimator(cls, estimator: Any, *, ax: Axes | None = None) -> Self:
        member = members_of(estimator)[0]
        return cls(member.pareto_front_, (member.hidden_size_, member.loss_)).plot(ax)

    def _draw(self, ax: Axes) -> None:
        sizes, losses = zip(*self.front, strict=True)
        ax.plot(sizes, losses, "o-", color=BLUE, label="least loss met")
        ax.plot(*self.chosen, "*", color=ORANGE, markersize=14, label="chosen")
        ax.set(xlabel="Hidden units", ylabel="Training loss")
        ax.set_yscale("log" if max(losses) > 20 * min(losses) > 0 else "linear")
        ax.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
        ax.legend(fontsize="small")
