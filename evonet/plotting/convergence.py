"""How a search converged."""

from collections.abc import Mapping, Sequence
from typing import Any, Self

import numpy as np
from deap import tools
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator
from sklearn.base import clone

from evonet.plotting.display import BLUE, ORANGE, Display, members_of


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
        members = members_of(estimator)
        numbered = [f"{name or 'member'} {i + 1}" for i in range(len(members))]
        names = numbered if len(members) > 1 else [name]
        return cls({n: member.history_ for n, member in zip(names, members, strict=True)}).plot(ax)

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
            fits[name] = (
                clone(search.estimator).set_params(**clone(parameters, safe=False)).fit(X, y)
            )
        return cls.from_estimators(fits, ax=ax)

    def _draw(self, ax: Axes) -> None:
        self.lines_ = []
        for name, history in self.histories.items():
            generations, best, mean, sizes = map(
                np.array, history.select("gen", "best", "mean", "hidden_size")
            )
            marker = "o" if len(history) < 30 else ""
            label = f"{name} (size {sizes[-1]})".replace("$", r"\$") if name else "best"
            (line,) = ax.plot(generations, best, marker=marker, markersize=4, label=label)
            colour = line.get_color()
            ax.plot(
                generations, mean, "--", color=colour, alpha=0.55, label="_" if name else "mean"
            )
            self.lines_.append(line)
            if len(self.histories) == 1:
                _mark_sizes(ax, generations, best, sizes, colour)
        values = np.concatenate([line.get_ydata() for line in ax.lines])
        values = values[np.isfinite(values)]
        wide = len(values) and values.min() > 0 and values.max() > 20 * values.min()
        ax.set_yscale("log" if wide else "linear")
        ax.set(xlabel="Generation", ylabel="Fitness (lower is better)")
        ax.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
        named = any(self.histories)
        ax.legend(
            title="best (solid), mean (dashed)" if named else None,
            fontsize="small",
            title_fontsize="small",
        )


def _mark_sizes(
    ax: Axes, generations: np.ndarray, best: np.ndarray, sizes: np.ndarray, colour: Any
) -> None:
    """Write the size where it changes, as far as there is room."""
    changes, last = np.flatnonzero(np.diff(sizes, prepend=-1)), np.inf
    for index in changes[::-1]:
        if last - index >= len(sizes) / 8:
            text = f"{sizes[index]} unit{'s' * int(sizes[index] != 1)}"
            point = generations[index], best[index]
            ax.annotate(
                text, point, (4, 5), textcoords="offset points", fontsize="small", color=colour
            )
            last = index


class LossCurveDisplay(Display):
    """The best network's training loss: through the generations, then the last refinement."""

    def __init__(self, losses: Sequence[float], n_generations: int) -> None:
        self.losses, self.n_generations = losses, n_generations

    @classmethod
    def from_estimator(cls, estimator: Any, *, ax: Axes | None = None) -> Self:
        member = members_of(estimator)[0]
        return cls(member.loss_curve_, member.n_generations_).plot(ax)

    def _draw(self, ax: Axes) -> None:
        end, losses = self.n_generations, self.losses
        ax.plot(range(end), losses[:end], ".-", color=BLUE, label="search: generations")
        if len(losses) > end:
            ax.plot(
                range(end - 1, len(losses)),
                losses[end - 1 :],
                color=ORANGE,
                label="refinement: steps",
            )
        ax.set(xlabel="Generations, then steps", ylabel="Training loss")
        ax.set_yscale("log" if max(losses) > 20 * min(losses) > 0 else "linear")
        ax.legend(fontsize="small")
