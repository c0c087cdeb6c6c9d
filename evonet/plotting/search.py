"""What one search recorded: its losses, its sizes, and an ant colony's pheromone."""

from typing import Any, Self

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import CenteredNorm

from evonet.estimators import EvoMLP
from evonet.evolve.bounds import Bounds
from evonet.plotting.display import BLUE, ORANGE, Display, members_of, scale_for, whole_ticks


class _OfSearch(Display):
    def __init__(self, member: EvoMLP) -> None:
        self.member = member

    @classmethod
    def from_estimator(cls, estimator: Any, *, ax: Axes | None = None) -> Self:
        return cls(members_of(estimator)[0]).plot(ax)


class LossCurveDisplay(_OfSearch):
    """The best network's training loss: through the generations, then the last refinement."""

    def _draw(self, ax: Axes) -> None:
        end, losses = self.member.n_generations_, self.member.loss_curve_
        ax.plot(range(end), losses[:end], ".-", color=BLUE, label="search: generations")
        if len(losses) > end:
            steps = range(end - 1, len(losses))
            ax.plot(steps, losses[end - 1 :], color=ORANGE, label="refinement: steps")
        ax.set(xlabel="Generations, then steps", ylabel="Training loss", yscale=scale_for(losses))
        ax.legend(fontsize="small")


class ParetoDisplay(_OfSearch):
    """The least training loss that the search met at each size, and the network it chose."""

    def _draw(self, ax: Axes) -> None:
        sizes, losses = zip(*self.member.pareto_front_, strict=True)
        chosen = self.member.hidden_size_, self.member.loss_
        ax.plot(sizes, losses, "o-", color=BLUE, label="least loss met")
        ax.plot(*chosen, "*", color=ORANGE, markersize=14, label="chosen")
        ax.set(xlabel="Hidden units", ylabel="Training loss", yscale=scale_for(losses))
        whole_ticks(ax.xaxis)
        ax.legend(fontsize="small")


class PheromoneDisplay(_OfSearch):
    """Each bit's share of pheromone on the value 1: one column for each weight."""

    size = (7.0, 3.2)

    def __init__(self, member: EvoMLP) -> None:
        if not hasattr(member, "pheromone_"):
            raise ValueError("Only a fit with algorithm='aco' has pheromone.")
        bounds = Bounds.checked(
            "layers", member.n_features_in_, member.network_.structure.n_outputs,
            member.hidden_size, member.activation, member.n_layers, member.max_weights,
        )  # fmt: skip
        n_bits = getattr(member.algorithm, "n_bits", 12)
        trails = member.pheromone_[:, -n_bits * bounds.layers.length(bounds.sizes[1]) :]
        self.shares = (trails[1] / trails.sum(axis=0)).reshape(-1, n_bits).T

    def _draw(self, ax: Axes) -> None:
        norm = CenteredNorm(0.5, halfrange=max(np.abs(self.shares - 0.5).max(), 0.01))
        image = ax.imshow(self.shares, "RdBu", norm, aspect="auto", interpolation="nearest")
        ax.set(xlabel="Weight", ylabel="Bit, most significant first")
        ax.figure.colorbar(image, ax=ax, label="Share of pheromone on 1")
