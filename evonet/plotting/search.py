"""What a search recorded: its fitness, losses and sizes, and an ant colony's pheromone."""

from collections.abc import Mapping, Sequence
from typing import Any, Self

import numpy as np
from deap import tools
from matplotlib.axes import Axes
from matplotlib.colors import CenteredNorm
from sklearn.base import clone

from evonet.estimators import EvoMLP
from evonet.evolve.bounds import Bounds
from evonet.plotting.display import BLUE, ORANGE, Display, members_of, scale_for, whole_ticks


class ConvergenceDisplay(Display):
    """Best (solid) and mean (dashed) fitness by generation, with the best's hidden size.

    Parameters
    ----------
    histories : dict
        A DEAP ``Logbook`` for each run's name.
    """

    def __init__(self, histories: Mapping[str, tools.Logbook]) -> None:
        self.histories = histories

    @classmethod
    def from_estimator(cls, estimator: Any, *, name: str = "", ax: Axes | None = None) -> Self:
        """One run, or an ensemble's members. Pass the same ``ax`` again to add another run."""
        return cls.of(estimator, name).plot(ax)

    @classmethod
    def of(cls, estimator: Any, name: str = "") -> Self:
        """Not yet drawn."""
        histories = [member.history_ for member in members_of(estimator)]
        numbered = {f"{name or 'member'} {i}": history for i, history in enumerate(histories, 1)}
        return cls(numbered if len(histories) > 1 else {name: histories[0]})

    @classmethod
    def from_estimators(
        cls, estimators: Mapping[str, Any] | Sequence[Any], *, ax: Axes | None = None
    ) -> Self:
        """Several runs on one axes, named by their keys."""
        if not isinstance(estimators, Mapping):
            estimators = {f"run {i + 1}": estimator for i, estimator in enumerate(estimators)}
        return cls({name: members_of(fit)[0].history_ for name, fit in estimators.items()}).plot(ax)

    @classmethod
    def from_search(
        cls, search: Any, X: Any, y: Any, *, top: int = 8, ax: Axes | None = None
    ) -> Self:
        """A grid search's best candidates. It keeps no fits, so they are fitted again on X, y."""
        results, fits = search.cv_results_, {}
        ranks = results.get("rank_test_score", results.get(f"rank_test_{search.refit}"))
        for index in np.argsort(ranks, kind="stable")[:top]:
            parameters = results["params"][index]
            name = ", ".join(f"{key.split('__')[-1]}={value}" for key, value in parameters.items())
            candidate = clone(search.estimator).set_params(**clone(parameters, safe=False))
            fits[name] = candidate.fit(X, y)
        return cls.from_estimators(fits, ax=ax)

    def _draw(self, ax: Axes) -> None:
        for name, history in self.histories.items():
            generations, best, mean, sizes = history.select("gen", "best", "mean", "hidden_size")
            marker = "o" if len(history) < 30 else ""
            label = f"{name} (size {sizes[-1]})".replace("$", r"\$") if name else "best"
            (line,) = ax.plot(generations, best, marker=marker, markersize=4, label=label)
            label = "_" if name else "mean"
            ax.plot(generations, mean, "--", color=line.get_color(), alpha=0.55, label=label)
            if len(self.histories) == 1:
                _mark_sizes(ax, line, sizes)
        ax.set_yscale(scale_for(np.concatenate([line.get_ydata() for line in ax.lines])))
        ax.set(xlabel="Generation", ylabel="Fitness (lower is better)")
        whole_ticks(ax.xaxis)
        title = "best (solid), mean (dashed)" if any(self.histories) else None
        ax.legend(title=title, fontsize="small", title_fontsize="small")


def _mark_sizes(ax: Axes, line: Any, sizes: list[int]) -> None:
    """Write the size where it changes, as far as there is room."""
    changes, last = np.flatnonzero(np.diff(sizes, prepend=-1)), np.inf
    style = {"textcoords": "offset points", "fontsize": "small", "color": line.get_color()}
    for index in changes[::-1]:
        if last - index >= len(sizes) / 8:
            text = f"{sizes[index]} unit{'s' * int(sizes[index] != 1)}"
            ax.annotate(text, line.get_xydata()[index], (4, 5), **style)
            last = index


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
