"""What a trained network would have scored on rows that it had not seen."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import pandas as pd

from evonet.calibration.folds import N_FOLDS, Fold, make_folds
from evonet.core.likelihoods.dependence import GroupEffects
from evonet.core.objective import Objective
from evonet.core.posterior import ExactPosterior
from evonet.core.prior import Hyperparameters
from evonet.core.refiners import LM, Descent
from evonet.core.rows import Rows
from evonet.core.terms import MOST_PLANNED_RUNS
from evonet.evolve.config import Config, Outcome
from evonet.evolve.problem import Problem

MOST_ROWS = 4096  # to assess
_MOST_JACOBIAN = 2**24  # outputs × units × rows
_MOST_WEIGHTS, _MOST_EXACT_WEIGHTS = 1000, 420  # to leave one row out; and for whole LM steps
_MOST_TRAINING_ROWS = 32_768
_FOLD_STEPS = 36
# The share of the description length that a search wins back by chance, as measured on new rows.
_OPTIMISM, _CLASS_OPTIMISM = 1.3, 0.2
_UNCHOSEN = 3.0  # the nats that any formula costs, however little choice there was


type Search = Callable[[Problem, Config, np.random.Generator], Outcome]


class HeldOut(NamedTuple):
    rows: np.ndarray  # their places in the table
    scores: np.ndarray  # the outputs' sums for each row, of a network fitted without it
    optimism: float  # in nats for each row: how much better these scores are than those of new rows
    clusters: np.ndarray | None = None  # a number for each row; those of one number err together
    folds: list[Fold] = []  # that they were held out in; none if each was left out alone
    by_leverage: bool = False  # whether each residual is the fit's own, over 1 − its leverage


def held_out(
    problem: Problem, config: Config, outcome: Outcome, rng: np.random.Generator, search: Search
) -> HeldOut:
    """By leaving out each row; or each fold, where rows depend on each other or the user asks."""
    structure, groups = outcome.best.structure, problem.rows.groups
    count = len(np.unique(problem.rows.group_numbers)) if problem.replicated else None
    chance = optimism(problem, outcome.description_length, count)
    if _are_blocks(problem, outcome) and config.calibration == "auto":
        return _new_blocks(problem, outcome, chance)
    grouped = groups is not None and outcome.left_out is None
    asked = isinstance(config.calibration, int) or (grouped and config.calibration)
    large = structure.n_weights > _MOST_WEIGHTS and problem.n_rows >= N_FOLDS
    if not (asked or large) or (asked and outcome.log.stop_reason == "interrupt"):
        scores, chance = outcome.left_out or (_left_out(problem, outcome), chance)
        rows = np.arange(len(scores))
        clusters = groups if groups is None else groups[rows]
        return HeldOut(rows, scores, chance, clusters, by_leverage=outcome.left_out is None)

    n_folds = config.calibration if isinstance(config.calibration, int) else None
    folds = _folds(problem, n_folds or N_FOLDS)
    if not asked:  # half as many rows will do, where the refits are slow
        folds = folds[: -(-MOST_ROWS // 2 // len(folds[0].test))]
    if n_folds:
        scores, chance = _searched_again(problem, config, outcome, folds, rng, search), 0.0
    else:
        scores = np.vstack([_refitted(problem, outcome, fold, rng) for fold in folds])
    rows = np.concatenate([fold.test for fold in folds])
    clusters = groups if groups is None else groups[rows]
    if problem.forward:  # a drift moves all that follows it
        clusters = np.repeat(np.arange(len(folds)), [len(fold.test) for fold in folds])
    return HeldOut(rows, scores, chance, clusters, folds if asked else [])


def optimism(problem: Problem, description_length: float, count: float | None = None) -> float:
    """The rows have helped to choose the structure: the more so, the longer its description."""
    share = _OPTIMISM if problem.loss == "squared_error" else _CLASS_OPTIMISM
    return min(
        share
        * max(description_length - _UNCHOSEN, 0)
        / (count or problem.rows.sample_weight.sum()),
        1.0,
    )


def skill(table: Rows, held: Rows, outputs: np.ndarray, classifies: bool) -> np.ndarray:
    """The share of a constant's loss that the outputs remove, on the held-out rows of a table.

    This is the R² of each target. Classes have a column each, and one skill by their log-loss.
    """
    actual, sample_weight = held.targets, held.sample_weight
    guesses = outputs, np.average(table.targets, axis=0, weights=table.sample_weight)
    if classifies:
        chances = (np.sum(actual * guess, axis=1, keepdims=True) for guess in guesses)
        ours, constant = (-sample_weight @ np.log(chance + 1e-12) for chance in chances)
    else:
        unit = np.ptp(np.vstack([actual, *guesses]), axis=0) + 1e-300  # so no square overflows
        ours, constant = (sample_weight @ np.square((actual - guess) / unit) for guess in guesses)
    varies = np.ptp(table.targets, axis=0)[: len(ours)] > 0  # a constant is predicted perfectly
    return np.where(varies, 1 - ours / np.maximum(constant, 1e-20), 1.0)


def _are_blocks(problem: Problem, outcome: Outcome) -> bool:
    """Whether the groups are parts of one design, so that the formula needs every one of them."""
    grouped = isinstance(outcome.hyper.likelihood.dependence, GroupEffects)
    if not grouped or problem.classes is not None or problem.n_rows > MOST_PLANNED_RUNS:
        return False
    others = problem.n_rows - int(np.bincount(problem.rows.group_numbers).max())
    return not (problem.forward or problem.replicated) and others < 3 * len(outcome.best.weights)


def _new_blocks(problem: Problem, outcome: Outcome, chance: float) -> HeldOut:
    """Each row is left out alone. Its block's offset is taken as from the other blocks' mean."""
    scores, blocks = _left_out(problem, outcome), problem.rows.group_numbers
    targets = outcome.hyper.likelihood.scaling.apply(problem.rows.targets)
    offsets = pd.DataFrame(targets - scores).groupby(blocks).transform("mean").to_numpy()
    scores = scores - offsets / (len(np.unique(blocks)) - 1)
    return HeldOut(np.arange(len(scores)), scores, chance, blocks)


def _left_out(problem: Problem, outcome: Outcome) -> np.ndarray:
    """The first rows, each by one Newton step."""
    posterior = posterior_of(problem, outcome)
    return posterior.left_out.T[: posterior.objective.data.n_rows]


def posterior_of(problem: Problem, outcome: Outcome) -> ExactPosterior:
    """Of the result's weights, given all the rows; but it holds only the first rows."""
    (structure, weights, learnt), hyper = outcome.best, outcome.hyper
    whole = problem.objective(structure, hyper.likelihood)
    most = _MOST_JACOBIAN // (structure.n_outputs * len(structure.units))
    sample = whole.sample(min(MOST_ROWS, most))
    for _ in range(
        0 if learnt and not outcome.left_out else 3
    ):  # to those under which these weights would be the best
        hyper = ExactPosterior(sample, weights, hyper).best_hyper
    derivatives = Objective(sample.data, sample.structure, hyper.likelihood).derivatives(weights)
    # The sample stands for the whole table, whose curvature is so many times larger.
    factor = whole.data.total_weight / sample.data.total_weight
    derivatives = derivatives._replace(curvature=factor * derivatives.curvature)
    return ExactPosterior(sample, weights, hyper, derivatives)


def _folds(problem: Problem, n_folds: int) -> list[Fold]:
    rows = problem.rows
    if rows.groups is None:  # the rows are in random order, and the first are held out first
        places = np.arange(problem.n_rows)
        tests = np.array_split(places[:MOST_ROWS], min(n_folds, problem.n_rows))
        return [Fold(np.delete(places, test), test) for test in tests]
    classes = (
        None if problem.classes is None else rows.targets @ np.arange(problem.n_outputs + 1)[1:]
    )
    folds = make_folds(rows.groups, classes, problem.forward, n_folds=n_folds)
    return [fold._replace(test=fold.test[: MOST_ROWS // len(folds)]) for fold in folds]


def _refitted(
    problem: Problem, outcome: Outcome, fold: Fold, rng: np.random.Generator
) -> np.ndarray:
    """The same structure. A dense one starts afresh, because its weights would remember."""
    (structure, weights, _), hyper = outcome.best, outcome.hyper
    data = problem.objective(structure, hyper.likelihood).data
    wide = len(weights) > _MOST_EXACT_WEIGHTS
    if wide or problem.topology == "layers":
        weights = structure.initial_deviations * rng.standard_normal(structure.n_weights)
        hyper = Hyperparameters.first(data.likelihood)
    training = Objective(data.take(fold.train[:_MOST_TRAINING_ROWS]), structure.compact)
    LM().refine(descent := Descent(training, weights, hyper, _FOLD_STEPS, wide=wide))
    network = problem.network(descent.weights, structure)
    return network.predict_scores(problem.rows.inputs[fold.test])


def _searched_again(
    problem: Problem,
    config: Config,
    outcome: Outcome,
    folds: list[Fold],
    rng: np.random.Generator,
    search: Search,
) -> np.ndarray:
    budget, kind = config.stated_budget, type(outcome.hyper.likelihood)
    if config.callback:  # it may be what ends a search
        budget = budget | {"n_generations": len(outcome.log.history)}
    quiet, scores = config._replace(callback=None, verbose=0, stated_budget=budget), []
    likelihoods = [one for one in problem.likelihoods if type(one) is kind]
    for index, (train, test) in enumerate(folds):
        part = problem.revised(rows=problem.rows.take(train), likelihoods=likelihoods)
        refit = search(part, quiet.with_share_of_time(1 / (len(folds) - index)), rng)
        if refit.log.stop_reason == "interrupt":
            raise KeyboardInterrupt
        network = part.network(refit.best.weights, refit.best.structure)
        scores.append(network.predict_scores(problem.rows.inputs[test]))
    return np.vstack(scores)
