"""An ant colony's pheromone."""

from typing import Any, Self

import numpy as np
from matplotlib.axes import Axes

from evonet.evolve.bounds import Bounds
from evonet.plotting.display import Display, members_of


class PheromoneDisplay(Display):
    """Each bit's share of pheromone on the value 1: one column for each weight."""

    size = (7.0, 3.2)

    def __init__(self, pheromone: np.ndarray, n_bits: int, n_weights: int) -> None:
        self.pheromone, self.n_bits, self.n_weights = pheromone, n_bits, n_weights

    @classmethod
    def from_estimator(cls, estimator: Any, *, ax: Axes | None = None) -> Self:
        member = members_of(estimator)[0]
        if not hasattr(member, "pheromone_"):
            raise ValueError("Only a fit with algorithm='aco' has pheromone.")
        n_bits = getattr(member.algorithm, "n_bits", 12)
        bounds = Bounds.checked(
            "layers", member.n_features_in_, member.network_.structure.n_outputs,
            member.hidden_size, member.activation, member.n_layers, member.max_weights,
        )  # fmt: skip
        return cls(member.pheromone_, n_bits, bounds.layers.length(bounds.sizes[1])).plot(ax)

    def _draw(self, ax: Axes) -> None:
        trails = self.pheromone[:, -self.n_bits * self.n_weights :]
        shares = (trails[1] / trails.sum(axis=0)).reshape(self.n_weights, self.n_bits).T
        reach = max(np.abs(shares - 0.5).max(), 0.01)
        image = ax.imshow(
            shares,
            aspect="auto",
            cmap="RdBu",
            vmin=0.5 - reach,
            vmax=0.5 + reach,
            interpolation="nearest",
        )
        ax.set(xlabel="Weight", ylabel="Bit, most significant first")
        ax.figure.colorbar(image, ax=ax, label="Share of pheromone on 1")
