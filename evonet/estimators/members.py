"""The searches of an ensemble. Each is a job for joblib, so a Dask cluster can run them."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from itertools import chain, cycle
from typing import Any

import numpy as np
from joblib import Parallel, delayed, effective_n_jobs
from joblib.parallel import get_active_backend

from evonet.core.threads import using_threads
from evonet.estimators.results import Fit, Tested
from evonet.estimators.single import fit_network
from evonet.evolve.config import Config
from evonet.evolve.problem import Problem

# In a blend, the first member is the default fit. The others are there for their different errors,
# and cheap ones serve for that. Each has its share of a whole search, and perhaps its own founder.
_WHOLE_SEARCH, _SHORT_SEARCH = (1.0, None), (1 / 8, None)
_FURTHER_MEMBERS = (0.0, "layer"), _SHORT_SEARCH, (0.0, "soft_layer"), _SHORT_SEARCH


def fit_members(
    problem: Problem, config: Config, rng: np.random.Generator, earlier: list[Fit]
) -> list[Tested]:
    """After Ctrl-C, those that are done."""
    seeds = [int(rng.integers(2**32)) for _ in range(config.n_members)]
    rounds = -(-config.n_members // effective_n_jobs(config.n_jobs))
    roles = chain([_WHOLE_SEARCH], cycle(_FURTHER_MEMBERS if config.blend else [_WHOLE_SEARCH]))
    jobs = [
        delayed(_fit_member)(
            problem.revised(first_founder=founder),
            config._replace(effort=effort),
            config.seconds_left / rounds,
            seed,
            earlier[index] if index < len(earlier) else None,
        )
        for index, (seed, (effort, founder)) in enumerate(zip(seeds, roles, strict=False))
    ]
    members: list[Tested] = []
    with suppress(KeyboardInterrupt):
        for member in _as_they_finish(jobs, config.n_jobs):
            members.append(member)
            if member.fit.interrupted:
                break
    if not members:
        raise KeyboardInterrupt
    return members


def _fit_member(
    problem: Problem, config: Config, seconds: float, seed: int, earlier: Fit | None
) -> Tested:
    """Its time starts here, on the clock of the machine that runs it."""
    with using_threads(None):
        fit, held = fit_network(
            problem, config.within(seconds), np.random.default_rng(seed), earlier
        )
    return Tested(replace(fit, seed=seed), held)


def _as_they_finish(jobs: list[Any], n_jobs: int | None) -> Iterable[Tested]:
    """One by one, in their order, where joblib's backend can do that."""
    one_by_one = getattr(get_active_backend()[0], "supports_return_generator", False)
    return Parallel(n_jobs, return_as="generator" if one_by_one else "list")(jobs)
