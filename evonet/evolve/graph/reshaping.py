"""Mutations that put one part of a graph in another's place. The child starts near its parent."""

import numpy as np

from evonet.core.structure import BIAS
from evonet.evolve.graph.screening import N_CANDIDATES, Parent, Proposal, moments, pick
from evonet.evolve.graph.shapes import Shapes, random_kind

_LEAST_CORRELATION = 0.5  # of a source that may replace another
_MOST_REPLACEMENTS = 4


def change_kind(parent: Parent, rng: np.random.Generator) -> Proposal | None:
    """Give a unit another kind, in the shape that is most like its own."""
    if not parent.summing:
        return None
    unit, kind = pick(parent.summing, rng), random_kind(parent, rng)
    if kind == parent.draft.kinds[unit] or not parent.tries("kind", unit, kind):
        return None
    shapes = Shapes.random(parent, kind, np.tile(parent.sums(unit), (N_CANDIDATES, 1)), rng)
    means, deviations = moments(shapes.values, parent.shares)
    covariances = shapes.values @ (parent.shares * (parent.values[unit] - parent.means[unit]))
    best = int(np.abs(covariances / deviations).argmax())
    gain, draft = float(covariances[best] / deviations[best] ** 2), parent.draft.copy()
    draft.kinds[unit], draft.links[unit] = kind, shapes.links(best, draft.links[unit])
    draft.replace(unit, unit, gain, float(parent.means[unit] - gain * means[best]))
    return Proposal(draft, 0.0)


def rewire(parent: Parent, rng: np.random.Generator) -> Proposal | None:
    """Move a link to a source that is much like its own, as log x is like x."""
    unit = pick(list(parent.draft.links), rng)
    if not (sources := [source for source in parent.draft.links[unit] if source != BIAS]):
        return None
    old, count = pick(sources, rng), parent.n_sources(unit)
    centred = parent.shares * (parent.values[old] - parent.means[old])
    gains = parent.values[:count] @ centred / parent.deviations[:count] ** 2
    correlations = np.abs(gains) * parent.deviations[:count] / parent.deviations[old]
    correlations[[BIAS, old]] = 0
    for new in np.argsort(-correlations)[:_MOST_REPLACEMENTS].tolist():
        if correlations[new] > _LEAST_CORRELATION and parent.tries("rewire", old, new, unit):
            draft, gain = parent.draft.copy(), float(gains[new])
            if draft.kinds[unit] == "product":
                draft.add_weight(new, unit, draft.links[unit].pop(old))
                if draft.links[unit] in parent.draft.links.values():
                    continue  # the graph has that product already
            else:
                draft.move_link(old, unit, new, gain, parent.means[old] - gain * parent.means[new])
            return Proposal(draft, 0.0)
    return None


def change_likelihood(parent: Parent, rng: np.random.Generator) -> Proposal | None:
    """The same graph, under another model of the noise."""
    now = parent.posterior.hyper.likelihood
    others = [other for other in parent.problem.likelihoods if type(other) is not type(now)]
    if not others or not parent.tries("likelihood", (new := pick(others, rng)).name):
        return None
    # The sums keep their shape, and take on the mean and the size of the targets' new scale.
    draft, (output, *_) = parent.draft.copy(), parent.draft.outputs
    scaled = new.scaling.apply(parent.problem.rows.targets)
    centre, spread = np.median(scaled), min(scaled.std(), 1.0)
    gain = spread / max(parent.deviations[output], 0.1)
    draft.links[output] = {source: gain * w for source, w in draft.links[output].items()}
    draft.add_weight(BIAS, output, centre - gain * parent.means[output])
    return Proposal(draft, 0.0, new)
