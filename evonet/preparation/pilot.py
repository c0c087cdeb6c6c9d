"""A small, quick fit that says how well the table can be modelled under some scalings."""

import math
from typing import NamedTuple

import numpy as np

from evonet.network.network import Network
from evonet.network.prior import Prior
from evonet.refinement import LM, Descent
from evonet.refinement.evidence import first_prior
from evonet.refinement.wide import is_wide
from evonet.search import Problem

PILOT_ROWS = 768
_SIZE = 4


class Pilot(NamedTuple):
    problem: Problem
    network: Network
    prior: Prior
    log_evidence: float  # of the targets in the user's units, so comparable between scalings


def fit_pilot(problem: Problem, seed: int, earlier: Pilot | None = None, steps: int = 24) -> Pilot:
    """Train on a sample; from ``earlier``'s weights, or else from those that the seed gives."""
    sample = problem.sample(PILOT_ROWS)
    objective, architecture = sample.objective, problem.architecture
    if earlier:
        start, prior = earlier.network.genome, earlier.prior
    else:
        start = architecture.random_genome(_SIZE, np.random.default_rng(seed))
        prior = first_prior(objective)
    descent = Descent(objective, start, prior, steps, wide=is_wide(architecture, _SIZE))
    LM().refine(descent)

    scaling, (_, targets, weights) = problem.target_scaling, sample.rows
    log_stretch = np.log(scaling.scale).sum() * weights.sum()
    for column, warp in scaling.warps.items():
        log_stretch += weights @ np.log(warp.stretch(targets[:, column]))
    log_evidence = -math.inf if descent.log_evidence is None else descent.log_evidence
    return Pilot(
        problem, problem.network(descent.weights), descent.prior, log_evidence - log_stretch
    )
