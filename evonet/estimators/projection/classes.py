"""Projection for classes. A label says little, so a search on labels alone stops short.

The reference is the winner, blended with a radial layer. Networks of several lengths are fitted to
its probabilities.
"""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from scipy.special import rel_entr

from evonet.core.draft import Draft
from evonet.core.network import Network
from evonet.core.prior import Hyperparameters
from evonet.core.refiners import LM, Descent
from evonet.core.rows import Rows, each_class
from evonet.core.structure import BIAS, Structure
from evonet.estimators.blending import blend_of
from evonet.estimators.predictor import Predictor
from evonet.estimators.projection.made_up import between_neighbours
from evonet.estimators.results import Fit, Formula, Tested
from evonet.evolve.config import Config
from evonet.evolve.graph.founders import Plans
from evonet.evolve.problem import Problem

_MOST_CENTRES = 2048
_N_MADE_UP, _N_CHECKS = 24_000, 1000
_MOST_CELLS = 2**23  # of the made-up rows, so that a wide table does not fill the memory
_KEPT_SHARE, _LEAST_DOUBT = 0.25, 0.15  # of the rows; and of the mean doubt
_ROW_WEIGHT = 2.0  # of a probability, against a label
_STUDENTS = (12, "tanh"), (48, "gaussian")  # each is one dense layer
_STEPS = 90
_STANDARD_ERRORS = 0.5  # by which a shorter network may be worse than the best
_LEAST_GAIN = 0.03  # of the log-loss; a smaller one is not worth a longer formula


def projected(problem: Problem, config: Config, tested: Tested, rng: np.random.Generator) -> Fit:
    """The shortest network that is not measurably worse than the best. It may be the winner."""
    if not (students := list(_students(problem, rng))):
        return tested.fit
    fit, (blend, held_outputs) = tested.fit, blend_of(problem, [tested], config, _MOST_CENTRES)
    if blend.radial is None:
        return fit
    held = problem.rows.take(tested.held.rows[: len(held_outputs)])
    ours, theirs = (
        -np.log((each_class(held.targets) * fit.finished(side[: len(held_outputs)])).sum(axis=1))
        for side in (tested.outputs, held_outputs)
    )
    lead = float(np.average(ours - theirs, weights=held.sample_weight))
    tolerance = _STANDARD_ERRORS * np.std(ours - theirs) / np.sqrt(len(ours))
    tolerance, lead = max(tolerance, _LEAST_GAIN * ours.mean()), lead + tested.held.optimism
    if lead <= tolerance:
        return fit

    real = problem.rows.inputs[: 2 * _MOST_CENTRES]
    count = _N_CHECKS + min(_N_MADE_UP, _MOST_CELLS // problem.n_inputs)
    X = np.vstack([between_neighbours(real, blend.radial, count, rng), real])
    chances = Predictor([fit], None, blend).outputs(X)

    def divergence(network: Network) -> float:
        """From the reference, on rows that the network has not been fitted to."""
        outputs = fit.finished(network.predict(X[:_N_CHECKS]))
        return float(rel_entr(chances[:_N_CHECKS], outputs).sum()) + 1e-12

    lessons = _lessons(problem, X[_N_CHECKS:], chances[_N_CHECKS:], rng)
    winner, whole_way = next(one for one in fit.formulas if one.chosen), divergence(fit.network)
    candidates = [winner._replace(chosen=False)]
    for structure, start in students:
        network = _trained(lessons, structure, start, config)
        # It gains as much of the reference's lead as it has come of the way there.
        gain = lead * (1 - divergence(network) / whole_way)
        candidates.append(Formula(network, max(winner.error - gain, 0.0)))
    least = min(one.error for one in candidates)
    good = (one for one in candidates if one.error <= least + tolerance)
    best = min(good, key=lambda one: (one.n_weights, one.error))
    return fit.with_formulas(best, candidates)


def _lessons(
    problem: Problem, X: np.ndarray, chances: np.ndarray, rng: np.random.Generator
) -> Problem:
    """Rows near a border teach the most, so more of them are kept. Weights undo half of that."""
    doubt = np.sqrt(1 - np.square(chances).sum(axis=1))
    doubt += _LEAST_DOUBT * doubt.mean()
    rates = np.minimum(_KEPT_SHARE * doubt / doubt.mean(), 1)
    rows = Rows(X, chances[:, -problem.n_outputs :], _ROW_WEIGHT / np.sqrt(rates))
    return problem.revised(rows=rows.take(np.flatnonzero(rng.random(len(X)) < rates)))


def _students(problem: Problem, rng: np.random.Generator) -> Iterator[tuple[Structure, np.ndarray]]:
    plans = Plans(problem)
    for size, kind in _STUDENTS:
        plans.draft = Draft(len(problem.input_scaling.centre))
        units = [plans.unit([BIAS, *plans.logs], kind) for _ in range(size)]
        for _ in range(problem.n_outputs):
            plans.draft.add_output(dict.fromkeys([BIAS, *units], 0.0))
        structure, _ = plans.draft.finish()
        if problem.bounds.allow(structure):
            yield structure, structure.initial_deviations * rng.standard_normal(structure.n_weights)


def _trained(lessons: Problem, structure: Structure, start: np.ndarray, config: Config) -> Network:
    likelihood = replace(lessons.likelihoods[0], dependence=None)
    descent = Descent(
        lessons.objective(structure, likelihood), start, Hyperparameters.first(likelihood), _STEPS,
        out_of_time=lambda: config.seconds_left < 0, wide=True,
    )  # fmt: skip
    LM().refine(descent)
    return lessons.network(descent.weights, structure)
