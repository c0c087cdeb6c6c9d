"""A whole fit, from a problem to the predictor."""

from contextlib import suppress
from dataclasses import replace

import numpy as np

from evonet.ensemble.blend import Blend
from evonet.estimators.blending import blend_of
from evonet.estimators.members import fit_members
from evonet.estimators.predictor import Predictor
from evonet.estimators.results import Fit, Tested
from evonet.estimators.robust import clipped_fit
from evonet.estimators.single import fit_network
from evonet.evolve.config import Config
from evonet.evolve.problem import Problem


def fit_predictor(
    problem: Problem, config: Config, rng: np.random.Generator, earlier: list[Fit]
) -> Predictor:
    """``earlier`` holds the fits that a warm start goes on from."""
    outliers = np.empty(0, np.intp)
    if config.robust:
        first = clipped_fit(problem, config, rng)
        if first.interrupted:
            return Predictor.of([first], None, problem)
        outliers, problem = first.suspects, problem.without(first.suspects)
    if config.n_members == 1:
        members = [fit_network(problem, config, rng, earlier[0] if earlier else None)]
    else:
        members = fit_members(problem, config, rng, earlier)
    blend = _blend(problem, members, config) if config.blends else None
    return Predictor.of([replace(fit, outliers=outliers) for fit, _ in members], blend, problem)


def _blend(problem: Problem, members: list[Tested], config: Config) -> Blend | None:
    """After Ctrl-C there is none, and the members that are done are averaged."""
    last = members[-1].fit
    if len(members) == config.n_members and not last.interrupted:
        with suppress(KeyboardInterrupt):
            return blend_of(problem, members, config.max_time)
        last.outcome.stop_reason = "interrupt"
    return None
