"""The toolbox's ``mutate`` and ``mate`` for graphs. Both change the individuals in place."""

from bisect import bisect
from collections.abc import Callable
from itertools import accumulate

import numpy as np

from evonet.core.threads import thread_map
from evonet.evolve.graph import growth, pruning, reshaping
from evonet.evolve.graph.screening import Parent, Proposal, pick
from evonet.evolve.graph.space import GraphSpace
from evonet.evolve.individual import Individual

# Each mutation, and how often it is tried.
MUTATIONS: dict[Callable[[Parent, np.random.Generator], Proposal | None], float] = {
    growth.add_link: 6,
    growth.add_product: 4,
    growth.add_unit: 6,
    growth.add_bump: 1.5,
    growth.add_step: 1.5,
    pruning.prune_link: 2,
    pruning.prune_links: 3,
    pruning.drop_node: 1.5,
    reshaping.change_kind: 2,
    reshaping.rewire: 2,
    reshaping.change_likelihood: 0.6,
}
_LEAST_PROMISE = -1.0  # in nats; refinement often finds more than screening foresees
_ATTEMPTS = 3  # after these, the most promising so far is taken
_MOST_ATTEMPTS = 12
_MOST_STEP = 0.15  # of a mutated weight, as a deviation


def mutate(
    individuals: list[Individual], *, space: GraphSpace, topology_prob: float, mutation_prob: float
) -> None:
    """Change each structure once, with ``topology_prob``; and each weight with ``mutation_prob``.

    The structure of a graph that is too wide to screen stays as it is.
    """
    # Each child has its own random numbers and its own view of its parent, so that threads cannot
    # change the result.
    thread_map(space.parent, list({id(one.posterior): one for one in individuals}.values()))
    parents = [space.parent(individual) for individual in individuals]
    jobs = [
        (individual, parent, parent.view(), space.child_rng(index))
        for index, (individual, parent) in enumerate(zip(individuals, parents, strict=True))
        if parent and space.rng.random() < topology_prob
    ]
    thread_map(lambda job: _mutate(job[0], *job[2:], space), jobs)
    for _, parent, view, _ in jobs:
        parent.tried |= view.tried
    for individual in individuals if mutation_prob else ():
        chosen = space.rng.random(len(individual)) < mutation_prob
        # A step of the noise's size shakes the fit, and is no more than refinement can undo.
        scale = min(space.hyper(individual).beta ** -0.5, _MOST_STEP)
        individual.genes = individual.genes + chosen * space.rng.normal(0, scale, len(chosen))


def _mutate(
    individual: Individual, parent: Parent, rng: np.random.Generator, space: GraphSpace
) -> None:
    mutations, ends, proposals = list(MUTATIONS), list(accumulate(MUTATIONS.values())), []
    for attempt in range(_MOST_ATTEMPTS):
        if proposal := mutations[bisect(ends, rng.random() * ends[-1])](parent, rng):
            proposals.append(proposal)
        proposals.sort(key=lambda proposal: proposal.promise)
        ready = proposals and (proposals[-1].promise > _LEAST_PROMISE or attempt >= _ATTEMPTS)
        if ready and space.adopt(
            individual, parent, pruning.make_room(parent, proposals.pop(), rng)
        ):
            return


def mate(firsts: list[Individual], seconds: list[Individual], *, space: GraphSpace) -> None:
    """Each gets the other's most useful unit, with the whole subgraph that feeds it."""
    for first, second in zip(firsts, seconds, strict=True):
        one, other = space.parent(first), space.parent(second)
        if one and other and one is not other:
            for child, parent, donor in (first, one, other), (second, other, one):
                if proposal := _graft(parent, donor, space.rng):
                    space.adopt(child, parent, proposal)


def _graft(parent: Parent, donor: Parent, rng: np.random.Generator) -> Proposal | None:
    first, output = donor.structure.first_unit, pick(parent.draft.outputs, rng)
    promises = parent.gains(output, donor.values[first : donor.structure.first_output])
    promises -= growth.LINK_COST
    for index in np.argsort(-promises).tolist():
        if promises[index] > 0 and parent.tries("graft", donor.structure.units[index], output):
            draft = parent.draft.copy()
            node = draft.graft(donor.draft, first + index)
            return Proposal(growth.attach(draft, node, output, rng), promises[index])
    return None
