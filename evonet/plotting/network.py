"""The network's diagram."""

from functools import partial
from typing import Any, Self

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection

from evonet.core.scaling import Log, Ramp, Step
from evonet.core.structure import BIAS, Structure
from evonet.model import Model
from evonet.plotting.display import BLUE, GREY, ORANGE, Display
from evonet.plotting.text import literal
from evonet.tables.encoder import feature_names

_MOST_INPUTS, _MOST_OUTPUTS = 24, 20
_MOST_LABELLED = 22  # units in a column
_SIGNS = {"product": "×", "square": "z²", "gaussian": "gauss"}
_BOX = {"boxstyle": "round,pad=0.25", "facecolor": "white", "edgecolor": GREY}
_ALONG = np.linspace(0, 1, 24)[:, None]


class NetworkDisplay(Display):
    """Each unit stands to the right of its sources.

    Blue weights are positive and orange ones negative; wider is larger, on scaled inputs. Grey
    links are the factors of a product. Biases, and inputs that are not used, are left out.
    """

    size = (9.0, 5.0)

    def __init__(self, model: Model, member: int = 0) -> None:
        self.network, self.inputs = model.networks[member].compact, feature_names(model.inputs)
        self.outputs = model.output_names[-self.network.structure.n_outputs :]

    @classmethod
    def from_estimator(cls, estimator: Any, *, member: int = 0, ax: Axes | None = None) -> Self:
        return cls(Model.of(estimator), member).plot(ax)

    def _draw(self, ax: Axes) -> None:
        structure = self.network.structure
        relevances = structure.relevances(self.network.weights)[1 : structure.first_unit]
        strongest = np.argsort(-relevances, kind="stable")[:_MOST_INPUTS].tolist()
        shown = sorted(strongest, key=lambda index: (self.network.inputs.columns[index], index))
        columns = _columns(structure, [index + 1 for index in shown])
        places = _places(structure, columns)
        self._draw_links(ax, places)
        for column in columns:
            for node in column:
                self._draw_node(ax, node, places[node], len(column))
        title = f"Hidden units: {structure.n_hidden}. Weights: {structure.n_weights}."
        if len(shown) < structure.n_inputs:
            title += f" The {len(shown)} strongest inputs are shown."
        ax.set_title(title, fontsize="medium")
        ax.set(xlim=(-0.05, len(columns) - 0.95), ylim=(-1, 0))
        ax.set_axis_off()

    def _draw_links(self, ax: Axes, places: dict[int, np.ndarray]) -> None:
        curves, weights = [], []
        for node, unit, incoming in self.network.structure.walk(self.network.weights):
            values = incoming if len(incoming) else [np.nan] * len(unit.sources)
            for source, weight in zip(unit.sources, values, strict=True):
                if source in places and node in places:
                    # An S-curve leaves and arrives level, so that links stay apart near the nodes.
                    shares = np.hstack([_ALONG, _ALONG**2 * (3 - 2 * _ALONG)])
                    curves.append(places[source] + shares * (places[node] - places[source]))
                    weights.append(weight)
        if not curves:
            return
        factor, sizes = np.isnan(weights), np.nan_to_num(np.abs(weights))
        sizes = np.where(factor, 0.4, np.minimum(sizes / (np.quantile(sizes, 0.9) or 1), 1))
        colours = np.where(factor, GREY, np.where(np.array(weights) > 0, BLUE, ORANGE)).tolist()
        widest = 2.6 if len(curves) < 80 else 1.4
        widths, alphas = 0.4 + widest * sizes, 0.35 + 0.5 * sizes
        ax.add_collection(LineCollection(curves, colors=colours, linewidths=widths, alpha=alphas))

    def _draw_node(self, ax: Axes, node: int, place: np.ndarray, n_in_column: int) -> None:
        structure = self.network.structure
        label = partial(
            ax.annotate, xy=tuple(place), textcoords="offset points", va="center", fontsize="small"
        )
        if node < structure.first_unit:
            label(self._input_name(node - 1), xytext=(-9, 0), ha="right")
        elif node >= structure.first_output:
            label(literal(self.outputs[node - structure.first_output]), xytext=(9, 0))
        elif n_in_column <= _MOST_LABELLED:
            kind = structure.units[node - structure.first_unit].kind
            label(_SIGNS.get(kind, kind), xytext=(0, 0), ha="center", bbox=_BOX)
            return
        ax.plot(*place, "o", color="white", mec=GREY, ms=min(8, 160 / n_in_column), clip_on=False)

    def _input_name(self, index: int) -> str:
        inputs = self.network.inputs
        name, transform = literal(self.inputs[inputs.columns[index]]), inputs.transforms.get(index)
        if isinstance(transform, Step):
            return f"{name} > {transform.threshold:.6g}"
        if isinstance(transform, Ramp):
            return f"{name}, {transform.start:.6g} to {transform.end:.6g}"
        return f"{'log' if isinstance(transform, Log) else 'asinh'}({name})" if transform else name


def _columns(structure: Structure, inputs: list[int]) -> list[list[int]]:
    """The inputs, the hidden units at each depth, and the outputs."""
    depths = [0] * structure.first_unit
    for unit in structure.hidden:
        depths.append(1 + max(depths[source] for source in unit.sources))
    hidden = [np.flatnonzero(np.equal(depths, d + 1)).tolist() for d in range(max(depths))]
    return [inputs, *hidden, list(range(structure.first_output, structure.n_nodes))[:_MOST_OUTPUTS]]


def _places(structure: Structure, columns: list[list[int]]) -> dict[int, np.ndarray]:
    """Hidden units are ordered by the mean height of their sources, so that few links cross."""
    places: dict[int, np.ndarray] = {}

    def height(node: int) -> float:
        sources = structure.units[node - structure.first_unit].sources
        return float(np.mean([places[s][1] for s in sources if s != BIAS and s in places] or [0]))

    for depth, column in enumerate(columns):
        hidden = 0 < depth < len(columns) - 1
        # Alternate columns are shifted a little, or a link would run behind a unit on its way.
        shift = 0.5 + (0.2 if depth % 2 else -0.2) * (hidden and len(columns) > 3)
        for rank, node in enumerate(sorted(column, key=height, reverse=True) if hidden else column):
            places[node] = np.array([depth, -(rank + shift) / len(column)])
    return places
