"""Projection for a short table, whose rows show more than they can pay for term by term."""

from dataclasses import replace

import numpy as np

from evonet.calibration.held_out import optimism
from evonet.core.likelihoods.base import Likelihood
from evonet.core.rows import Rows, count_levels
from evonet.estimators.projection import made_up
from evonet.estimators.projection.reference import Reference
from evonet.evolve.config import Config, Outcome
from evonet.evolve.problem import Problem
from evonet.evolve.search import evolve

_LEAST_ROWS, _MOST_ROWS, _MOST_INPUTS = 8, 100, 64
_N_AROUND, _N_BEYOND = 320, 80
_RUNAWAY = 2.0  # in ranges of the target: so far from the reference, just beyond the rows
# The lead over the processes, in nats, that such a formula needs; and that a design's surface does.
_RUNAWAY_LEAD, _SURFACE_LEAD = 6.0, -2.0
# These set the formula's length: how many real rows the made-up ones count as; and the variance of
# their noise, as a share of the reference's own.
_EVIDENCE, _EVIDENCE_PER_ROW, _NOISE_SHARE = 50.0, 2.8, 0.3
_MOST_EMPHASIS = 100.0  # on a replicated run, over a made-up one
_UNTAMED = "exp", "sin"  # kinds of unit that would invent things where there is no made-up row


def projects(problem: Problem, config: Config) -> bool:
    """A Gaussian process here takes the rows as independent, and none as a gross error."""
    X, targets, _, groups = problem.rows
    if problem.topology != "graph" or problem.classes is not None or config.effort < 1:
        return False
    if not (_LEAST_ROWS <= problem.n_rows <= _MOST_ROWS and problem.n_inputs <= _MOST_INPUTS):
        return False
    # With under two rows for each number, it would choose among the inputs by chance.
    n_levels = count_levels(X)
    enough = n_levels.max() > 1 and 2 * np.count_nonzero(n_levels > 2) <= problem.n_rows
    plain = not problem.robust and (groups is None or problem.replicated)
    return bool(enough and plain and np.ptp(targets))


def projected(
    problem: Problem, config: Config, outcome: Outcome, rng: np.random.Generator
) -> Outcome:
    """The search's own result stands, if it is likelier than a Gaussian process."""
    real, measured, sample_weight, groups = problem.rows
    reference = Reference(problem, outcome, rng)
    far = made_up.beyond(real, _N_BEYOND, rng)
    if reference.graphs_lead >= _needed_lead(reference, outcome, far):
        return outcome

    likelihood = replace(reference.likelihood, dependence=None)
    X = np.vstack([real, made_up.around(real, _N_AROUND, rng), far])
    scaled = likelihood.scaling.apply
    taught, actual = scaled(reference.predict(X)), scaled(measured)
    left_out = scaled(reference.left_out(groups))
    variance, emphases = np.mean(np.square(left_out - actual)), np.ones(len(X))
    if problem.replicated:  # the reference is much surer at the runs than between them
        surety = variance / np.mean(np.square(taught[: len(real)] - actual))
        emphases[: len(real)] = np.clip(surety, 1, _MOST_EMPHASIS)
    lessons = _lessons(problem, likelihood, Rows(X, taught, emphases), variance)
    student = evolve(lessons, config._replace(callback=None, verbose=0), rng)
    if student.log.stop_reason == "interrupt":
        raise KeyboardInterrupt

    # It errs as the reference does on left-out rows, and by as much again as the two differ.
    network = problem.network(student.best.weights, student.best.structure, likelihood)
    excess = np.log1p(np.mean(np.square(scaled(network.predict(X)) - taught)) / variance) / 2
    excess += reference.graphs_share * optimism(problem, outcome.description_length)
    squares = np.square(scaled(network.predict(real)) - actual)
    outcome.log.end_at(float(np.average(squares[:, 0], weights=sample_weight)))
    return outcome._replace(best=student.best, hyper=student.hyper, left_out=(left_out, excess))


def _needed_lead(reference: Reference, outcome: Outcome, far: np.ndarray) -> float:
    problem, (structure, weights, _) = reference.problem, outcome.best
    if not len(far):
        return _SURFACE_LEAD * all(unit.kind == "product" for unit in structure.hidden)
    winner = problem.network(weights, structure, outcome.hyper.likelihood)
    gap = np.abs(winner.predict(far) - reference.predict(far)).max()
    return _RUNAWAY_LEAD * bool(gap > _RUNAWAY * np.ptp(problem.rows.targets))


def _lessons(problem: Problem, likelihood: Likelihood, taught: Rows, variance: float) -> Problem:
    """Each row comes twice, as far above as below. That limits the detail, and biases nothing."""
    X, scores, emphases, _ = taught
    noise = np.sqrt(_NOISE_SHARE * variance / emphases)[:, None]
    targets = likelihood.scaling.undo(np.vstack([scores - noise, scores + noise]))
    evidence = _EVIDENCE + _EVIDENCE_PER_ROW * problem.n_rows
    sample_weight = np.tile(emphases, 2) * evidence / len(targets)
    kinds = tuple(kind for kind in problem.bounds.kinds if kind not in _UNTAMED)
    return problem.revised(
        rows=Rows(np.vstack([X, X]), targets, sample_weight),
        likelihoods=[likelihood],
        bounds=problem.bounds._replace(kinds=kinds or problem.bounds.kinds),
    )
