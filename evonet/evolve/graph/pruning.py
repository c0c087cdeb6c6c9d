"""Mutations that take from a graph, by the optimal brain surgeon (Hassibi and Stork 1993).

Setting a weight to zero, while the others make up for it, costs w²/2A⁻¹ᵢᵢ in log evidence.
"""

import numpy as np

from evonet.core.draft import Draft
from evonet.core.structure import BIAS
from evonet.evolve.graph.screening import Parent, Proposal

_MOST_COST = 2.0  # of a link that is pruned together with others
_SAVING = 5.0  # the most that the criterion gives back for one link fewer


def prune_link(parent: Parent, rng: np.random.Generator) -> Proposal | None:
    """The link that would be missed least."""
    costs = np.where(_needed(parent), np.inf, _costs(parent))
    for place in np.argsort(costs).tolist():
        if costs[place] < np.inf and parent.tries("prune", place):
            return _without(parent, [place])
    return None


def prune_links(parent: Parent, rng: np.random.Generator) -> Proposal | None:
    """Several links that would hardly be missed, each judged with the earlier ones gone."""
    root, weights, needed = parent.posterior.root, parent.posterior.weights.copy(), _needed(parent)
    covariance, places = root @ root.T, []
    for _ in range(2 + int(rng.random() * len(weights) / 2)):
        costs = np.where(needed, np.inf, weights**2 / (2 * np.abs(covariance.diagonal()) + 1e-300))
        place = int(costs.argmin())
        if not costs[place] < _MOST_COST:
            break
        places.append(place)
        needed[place] = True
        shares = covariance[:, place] / covariance[place, place]
        weights -= shares * weights[place]
        covariance -= shares[:, None] * covariance[place]
    return _without(parent, places) if len(places) > 1 and parent.tries("prune", *places) else None


def drop_node(parent: Parent, rng: np.random.Generator) -> Proposal | None:
    """Every link from the unit or the input that would be missed least."""
    sources = parent.structure.link_sources
    totals = np.bincount(sources, _costs(parent), len(parent.values))
    for node in sorted(parent.used, key=totals.__getitem__):
        if totals[node] and parent.tries("drop", node):
            return _without(parent, np.flatnonzero(sources == node).tolist())
    return None


def make_room(parent: Parent, proposal: Proposal, rng: np.random.Generator) -> Proposal:
    """Under ``max_weights``, new links take the places of some that would be missed little."""
    structure, draft, most = parent.structure, proposal.draft, parent.problem.bounds.most_weights
    if most == np.inf:
        return proposal
    costs = np.where(_needed(parent), np.inf, _costs(parent))
    for place in np.argsort(costs * rng.lognormal(size=len(costs))).tolist():
        if costs[place] == np.inf or draft.finish()[0].n_weights <= most:
            break
        source = int(structure.link_sources[place])
        unit = structure.first_unit + int(structure.link_units[place])
        if source in draft.links[unit] and draft.links[unit].keys() - {BIAS, source}:
            draft.move_link(source, unit, None, 0.0, float(parent.means[source]))
    return proposal


def _costs(parent: Parent) -> np.ndarray:
    return parent.posterior.weights**2 / (2 * parent.posterior.variances)


def _needed(parent: Parent) -> np.ndarray:
    """The only source of a hidden unit, and the biases.

    In the user's units a sum has a constant anyway. Only exp can hand it on, as a factor.
    """
    structure = parent.structure
    is_bias, units = structure.link_sources == BIAS, structure.link_units
    is_exp = np.array([unit.kind == "exp" for unit in structure.units])
    hidden = units < structure.n_hidden
    return np.where(is_bias, ~is_exp[units], hidden & (np.bincount(units, ~is_bias)[units] < 2))


def _without(parent: Parent, places: list[int]) -> Proposal | None:
    posterior, structure = parent.posterior, parent.structure
    rows, pruned = posterior.root[places], posterior.weights[places]
    pulls = (
        np.linalg.lstsq(rows @ rows.T, pruned)[0] if len(places) > 1 else pruned / (rows @ rows[0])
    )
    made_up, bare = posterior.weights - posterior.root @ (pulls @ rows), posterior.weights.copy()
    made_up[places] = bare[places] = 0
    # Making up for a large weight can go beyond where the curvature holds.
    weights = min(made_up, bare, key=lambda w: posterior.objective.error_and_gradient(w)[0])
    draft = Draft.of(structure, weights)
    for place in places:
        unit = structure.first_unit + int(structure.link_units[place])
        del draft.links[unit][int(structure.link_sources[place])]
    for unit in parent.summing:  # a unit that has lost its sources is a constant
        if not any(draft.links[unit]):
            draft.replace(unit, None, 0.0, float(parent.means[unit]))
    sources = (source for links in draft.links.values() for source in links)
    stranded = any(not any(draft.links[source]) for source in sources if source in parent.summing)
    if stranded or not all(draft.links[output] for output in draft.outputs):
        return None
    return Proposal(draft, _SAVING * len(places) - pulls @ pruned / 2)
