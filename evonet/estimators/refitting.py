"""The whole search again, on parts of the table, where no shortcut can be trusted.

A network's own left-out predictions come almost free. But its structure has seen every row, and
each row is left out alone, so that its twins and its batch still speak for it.
"""

from functools import cached_property

import numpy as np

from evonet.calibration.folds import LEAST_SETTINGS, N_FOLDS, make_folds, settings
from evonet.calibration.held_out import MOST_ROWS, HeldOut
from evonet.evolve.config import Config, Outcome
from evonet.evolve.finishing import network_of
from evonet.evolve.problem import Problem
from evonet.evolve.train import train

_LEAST_ROWS = 10
_ROWS_PER_INPUT = 2  # with fewer, some input fits the noise by chance
_STRETCHES_PER_FOLD = 4  # of time, whose errors are taken to be independent
_ENOUGH_ROWS = 200  # held out, if they are independent


class Refits:
    """Cross-validation, if the config or the table calls for it."""

    def __init__(self, problem: Problem, config: Config) -> None:
        self.problem, self.config = problem, config

    def plan_for_all_rows(self) -> Config:
        """It leaves half of ``max_time`` to the refits."""
        return self.config.with_share_of_time(0.5) if self._needed else self.config

    def held_out(self, outcome: Outcome, rng: np.random.Generator) -> HeldOut | None:
        """None if there is no need, or if Ctrl-C has been pressed."""
        if not self._needed or outcome.stop_reason == "interrupt":
            return None
        problem, config = self.problem, self.config._replace(callback=None, verbose=0)
        if self.config.callback:  # it may be what ends a search
            budget = config.stated_budget | {"n_generations": len(outcome.history)}
            config = config._replace(stated_budget=budget)
        forward, groups = config.calibration == "forward", self._groups()
        codes = problem.rows.targets @ np.arange(1, problem.n_outputs + 1)
        classes = None if problem.classes is None else codes
        n_folds = config.calibration if isinstance(config.calibration, int) else N_FOLDS
        folds = make_folds(groups, classes, forward, n_folds=n_folds)
        if config.calibration == "auto" and config.groups is None:
            folds = folds[: -(-_ENOUGH_ROWS // len(folds[0].test))]
        folds = [fold._replace(test=fold.test[: MOST_ROWS // len(folds)]) for fold in folds]
        scores = []
        for index, fold in enumerate(folds):
            part = problem.revised(rows=problem.rows.take(fold.train))
            refit = train(part, config.with_share_of_time(1 / (len(folds) - index)), rng)
            if refit.stop_reason == "interrupt":
                outcome.stop_reason = "interrupt"
                return None
            network = network_of(part, refit.best)
            scores.append(network.scores(network.values(problem.rows.inputs[fold.test])))
        rows = np.concatenate([fold.test for fold in folds])
        count = len(np.unique(groups[rows]))
        count = min(count, _STRETCHES_PER_FOLD * len(folds)) if forward else count
        # A few groups say little of how much the next one may differ.
        return HeldOut(rows, np.vstack(scores), 1 / count, count, folds)

    @cached_property
    def _needed(self) -> bool:
        problem, config = self.problem, self.config
        if config.calibration != "auto" or config.groups is not None:
            return config.calibration is not None
        if problem.n_rows < _LEAST_ROWS:
            return False
        twins = problem.rows.count_repeated_settings() >= LEAST_SETTINGS
        return twins or problem.n_rows < _ROWS_PER_INPUT * problem.n_inputs

    def _groups(self) -> np.ndarray:
        problem, config = self.problem, self.config
        if config.groups is not None:
            return config.groups[problem.row_numbers]
        return (
            problem.row_numbers
            if config.calibration == "forward"
            else settings(problem.rows.inputs)
        )
