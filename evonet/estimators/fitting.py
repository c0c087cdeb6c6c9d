"""A whole fit, from a problem to the predictor."""

from contextlib import suppress
from dataclasses import replace

import numpy as np

from evonet.calibration.domain import Domain
from evonet.core.network import Network
from evonet.ensemble.blend import Blend
from evonet.estimators.blending import blend_of
from evonet.estimators.members import fit_members
from evonet.estimators.predictor import Predictor
from evonet.estimators.projection.classes import projected
from evonet.estimators.results import Fit, Tested
from evonet.estimators.single import fit_network
from evonet.evolve.config import Config
from evonet.evolve.problem import Problem

_SEARCH_SHARE = 0.7  # of max_time, where a projection follows


def fit_predictor(
    problem: Problem, config: Config, rng: np.random.Generator, earlier: list[Fit]
) -> Predictor:
    """``earlier`` holds the fits that a warm start goes on from."""
    if config.n_members == 1:
        members = [_single(problem, config, rng, earlier[0] if earlier else None)]
    else:
        members = fit_members(problem, config, rng, earlier)
    problem = _mended(problem, members[0].fit)
    blend = _blend(problem, members, config) if config.blend else None
    predictor = Predictor([fit for fit, _ in members], None, blend)
    if np.ptp(factors := problem.class_factors) > 0:
        predictor = _with_odds(predictor, np.log(np.maximum(factors / factors.max(), 1e-12)))
    return predictor._replace(
        domain=Domain.of(problem.rows, predictor.relevances(problem.n_inputs))
    )


def _single(
    problem: Problem, config: Config, rng: np.random.Generator, earlier: Fit | None
) -> Tested:
    projects = problem.topology == "graph" and problem.loss == "log_loss"
    share = _SEARCH_SHARE if projects else 1
    tested = fit_network(problem, config.with_share_of_time(share), rng, earlier)
    log = tested.fit.log
    # A fitness of the user's own leaves no other formulas.
    if projects and len(tested.fit.formulas) > 1 and not log.ended_by_user:
        try:
            return tested._replace(fit=projected(problem, config, tested, rng))
        except KeyboardInterrupt:
            log.stop_reason = "interrupt"
    return tested


def _mended(problem: Problem, fit: Fit) -> Problem:
    """With the network's predictions in the place of the targets that it has left out."""
    if not (wrong := np.isin(problem.row_numbers, fit.outliers)).any():
        return problem
    targets = problem.rows.targets.copy()
    targets[wrong] = fit.outputs(problem.rows.inputs[wrong])
    return problem.revised(rows=problem.rows._replace(targets=targets))


def _blend(problem: Problem, members: list[Tested], config: Config) -> Blend | None:
    """After Ctrl-C there is none, and the members that are done are averaged."""
    last = members[-1].fit
    if len(members) == config.n_members and not last.interrupted:
        with suppress(KeyboardInterrupt):
            return blend_of(problem, members, config)[0]
        last.log.stop_reason = "interrupt"
    return None


def _with_odds(predictor: Predictor, logs: np.ndarray) -> Predictor:
    """By Bayes's rule, weighting the classes multiplies each one's odds by its weight."""
    logs = logs - logs.mean()

    def shifted(network: Network) -> Network:
        return network.rescored(1.0, np.diff(logs) if network.structure.n_outputs == 1 else logs)

    fits = [
        replace(
            fit,
            network=shifted(fit.network),
            formulas=[one._replace(network=shifted(one.network)) for one in fit.formulas],
        )
        for fit in predictor.fits
    ]
    blend = predictor.blend and replace(predictor.blend, biases=(1 - predictor.blend.gains) * logs)
    return Predictor(fits, None, blend)
