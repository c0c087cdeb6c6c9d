"""The network's diagram."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection

from evonet.model import Model
from evonet.network.network import Network
from evonet.plotting.display import BLUE, GREY, ORANGE, Display
from evonet.plotting.text import literal
from evonet.tables.encoder import feature_names

_MOST_NODES = 20


class NetworkDisplay(Display):
    """Blue weights are positive and orange ones negative; wider is larger, on scaled inputs."""

    size = (6.4, 4.4)

    def __init__(self, network: Network, inputs: Sequence[str], outputs: Sequence[str]) -> None:
        self.network, self.inputs, self.outputs = network, inputs, outputs

    @classmethod
    def from_estimator(cls, estimator: Any, *, member: int = 0, ax: Axes | None = None) -> Self:
        model = Model.of(estimator)
        network = model.networks[member]
        outputs = model.output_names[-network.architecture.n_outputs :]
        return cls(network, feature_names(model.inputs), outputs).plot(ax)

    def _draw(self, ax: Axes) -> None:
        first, _, second, _ = self.network.layers
        shown = np.sort(np.argsort(-np.abs(first) @ np.abs(second).sum(axis=1))[:_MOST_NODES])
        first, second = first[shown], second[:, :_MOST_NODES]
        counts = len(first), *second.shape
        heights = [-(np.arange(count) + 0.5) / count for count in counts]
        for layer, weights in enumerate([first, second]):
            strength = np.abs(weights).ravel() / (np.abs(weights).max() or 1)
            ends = [
                [(layer, a), (layer + 1, b)] for a in heights[layer] for b in heights[layer + 1]
            ]
            colours = np.where(weights.ravel() > 0, BLUE, ORANGE).tolist()
            ax.add_collection(
                LineCollection(
                    ends, colors=colours, linewidths=0.2 + 3 * strength, alpha=0.2 + 0.7 * strength
                )
            )
        for layer, ys in enumerate(heights):
            ax.scatter(
                [layer] * len(ys), ys, min(160, 1600 / len(ys)), "white", edgecolors=GREY, zorder=3
            )
        sides = (0, [self.inputs[i] for i in shown], -10, "right"), (2, self.outputs, 10, "left")
        for layer, names, offset, alignment in sides:
            for name, y in zip(names, heights[layer], strict=False):
                ax.annotate(
                    literal(name),
                    (layer, y),
                    (offset, 0),
                    textcoords="offset points",
                    ha=alignment,
                    va="center",
                    fontsize="small",
                )
        title = f"{self.network.shape}, {self.network.architecture.activation}"
        if len(shown) < len(self.inputs):
            title += f" (the {len(shown)} strongest inputs)"
        ax.set(xlim=(-0.08, 2.08), ylim=(-1, 0), title=title)
        ax.set_axis_off()
