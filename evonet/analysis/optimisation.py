"""The inputs for which a model predicts the most, the least, or a given value."""

import math
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from deap import base

from evonet.checks import check_number, is_among, is_integer, require
from evonet.model import Model
from evonet.search import crossover, mutation, selection
from evonet.search.batching import Batched, batch_map
from evonet.search.ga import breed
from evonet.search.individual import Individual, ranked
from evonet.search.run import Run
from evonet.tables.columns import listed, named
from evonet.tables.encoder import Input
from evonet.tables.values import label

_POPULATION = 100
_REACH = 1.1  # genes run past ±1 and are clipped, so that a bound can be met exactly


@dataclass(frozen=True)
class Optimum:
    """
    Attributes
    ----------
    x : Series
        Every input, in training order.
    prediction : float
        The target there or, for a classifier, the class's probability.
    std : float or None
        A regressor's predictive standard deviation there.
    outside : list of str
        The inputs that lie outside their training range.
    """

    x: pd.Series
    prediction: float
    std: float | None
    outside: list[str]


@dataclass(frozen=True)
class _Axis:
    """The values that one input may take; for a category, positions in ``levels``."""

    item: Input
    low: float
    high: float
    whole: bool
    levels: tuple[str, ...] = ()

    def values(self, genes: np.ndarray) -> np.ndarray:
        share = (np.clip(genes, -1, 1) + 1) / 2
        if self.whole:
            return np.minimum(np.floor(self.low + share * (self.high + 1 - self.low)), self.high)
        return np.clip(self.low * (1 - share) + self.high * share, self.low, self.high)

    def features(self, genes: np.ndarray) -> np.ndarray:
        if not self.levels:
            return self.values(genes)
        codes = np.array([self.item.levels.index(level) for level in self.levels])
        return codes[self.values(genes).astype(int), None] == np.arange(self.item.width)


def optimize_inputs(
    model: Any,
    goal: str | float = "max",
    bounds: Mapping[Any, Any] | None = None,
    fixed: Mapping[Any, Any] | None = None,
    *,
    integers: Collection[Any] | None = None,
    output: Any = None,
    random_state: Any = 0,
) -> Optimum:
    """Search a model's inputs with the genetic algorithm.

    Parameters
    ----------
    goal : "max", "min" or the value to hit
    bounds : dict
        (low, high) for a number, or the allowed levels of a category. By default, what the
        training rows held. Keys, here and below, are names or indices from 0.
    fixed : dict
        The value of each input that is not to be searched.
    integers : list
        The inputs that take whole numbers. By default, those that did in training.
    output
        The target, or the class whose probability is meant, where there is a choice.
    """
    view = Model.of(model)
    if not is_among(goal, ["max", "min"]):
        check_number("goal", goal, -math.inf, above=True, also=["max", "min"])
    column, axes = view.output_index(output), _axes(view, bounds or {}, fixed or {}, integers)

    def features(genes: np.ndarray) -> np.ndarray:
        parts = [axis.features(genes[:, j]) for j, axis in enumerate(axes)]
        return np.column_stack(parts).astype(np.float64)

    def costs(genes: np.ndarray) -> np.ndarray:
        values = view.outputs(features(genes))[:, column]
        return -values if goal == "max" else values if goal == "min" else np.abs(values - goal)

    genes = _search(costs, len(axes), np.random.default_rng(random_state))
    values = [axis.values(gene).item() for axis, gene in zip(axes, genes, strict=True)]
    x = [axis.levels[int(v)] if axis.levels else v for axis, v in zip(axes, values, strict=True)]
    point, best = features(genes[None]), pd.Series(x, view.input_names)
    doubt = view.predictor.doubt(point)
    std = None if view.classes else float(view.predictor.std(point, doubt)[0, column])
    outside = [name for name, (low, high) in view.ranges.items() if not low <= best[name] <= high]
    return Optimum(best, float(view.outputs(point)[0, column]), std, outside)


def _search(
    costs: Callable[[np.ndarray], np.ndarray], n_genes: int, rng: np.random.Generator
) -> np.ndarray:
    run = Run(rng, _POPULATION, n_generations=min(100 + 5 * n_genes, 400))
    toolbox, chance = base.Toolbox(), min(0.5, 2 / n_genes)
    toolbox.space = run
    starts = rng.uniform(-_REACH, _REACH, (20 * _POPULATION, n_genes))
    starts = starts[np.argsort(costs(starts))]
    toolbox.register("population", lambda n: [Individual(genes) for genes in starts[:n]])
    toolbox.register("map", batch_map)
    toolbox.register("clone", Individual.clone)
    toolbox.register("select", selection.tournament, size=2, rng=rng)
    toolbox.register(
        "mate", Batched(crossover.two_point if n_genes > 2 else crossover.arithmetic, space=run)
    )
    mutate = Batched(mutation.non_uniform, probability=chance, bound=_REACH, power=3, space=run)
    toolbox.register("mutate", mutate)
    while run.generation < run.n_generations:
        population = breed(toolbox, crossover_prob=0.9, n_elites=2)
        values = costs(np.array([individual.genes for individual in population]))
        for individual, value in zip(population, values.tolist(), strict=True):
            individual.fitness.values = (value,)
        run.advance(population)
    return ranked(run.population)[0].genes


def _axes(
    model: Model,
    bounds: Mapping[Any, Any],
    fixed: Mapping[Any, Any],
    integers: Collection[Any] | None,
) -> list[_Axis]:
    limits = {_name(model, key): value for key, value in bounds.items()}
    values = {_name(model, key): value for key, value in fixed.items()}
    if both := sorted(set(limits) & set(values)):
        raise ValueError(f"{listed(both)} cannot be both fixed and bounded.")
    asked = None if integers is None else {_name(model, key) for key in integers}
    axes = []
    for item, span in zip(model.inputs, model.spans, strict=True):
        name = item.name
        if item.levels:
            given = [values[name]] if name in values else limits.get(name, item.levels)
            levels = tuple(map(label, given))
            holds = bool(levels) and set(levels) <= set(item.levels)
            require(f"Category {name!r}", given, holds, f"among {listed(item.levels)}")
            axes.append(_Axis(item, 0, len(levels) - 1, True, levels))
            continue
        low, high = _interval(
            name, [values[name]] * 2 if name in values else limits.get(name, model.ranges[name])
        )
        has_whole = math.ceil(low) <= high
        whole = (
            has_whole and model.estimator.whole_inputs_[span.start]
            if asked is None
            else name in asked
        )
        require(
            f"The range of {name!r}",
            (low, high),
            has_whole or not whole,
            "wide enough for a whole number",
        )
        axes.append(
            _Axis(item, math.ceil(low), math.floor(high), True)
            if whole
            else _Axis(item, low, high, False)
        )
    return axes


def _interval(name: str, pair: Any) -> tuple[float, float]:
    try:
        low, high = map(float, pair)
    except (TypeError, ValueError):
        low = high = math.nan
    holds = -math.inf < low <= high < math.inf
    require(f"The value or bounds of {name!r}", pair, holds, "finite numbers, the lower first")
    return low, high


def _name(model: Model, key: Any) -> str:
    names = model.input_names
    name = names[key] if is_integer(key) and 0 <= key < len(names) else named(names, str(key))
    if name is None:
        raise ValueError(f"The model has no input {key!r}; its inputs are {listed(names)}.")
    return name
