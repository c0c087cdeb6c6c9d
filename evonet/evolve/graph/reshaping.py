"""Mutations that put one part of a graph in another's place. The child starts near its parent."""

import math

import numpy as np

from evonet.core.structure import BIAS
from evonet.evolve.graph.screening import N_CANDIDATES, Parent, Proposal, pick
from evonet.evolve.graph.shapes import Shapes, random_kind

_LEAST_CORRELATION = 0.5  # of a source that may replace another
_MOST_REPLACEMENTS = 4
_SATURATED = 0.9  # the mean size of a tanh that is nearly a step already
_STEEPNESS = 6.0  # over the gap between the rows on either side of the edge


def change_kind(parent: Parent, rng: np.random.Generator) -> Proposal | None:
    """Give a unit another kind, in the shape that is most like its own."""
    if not parent.summing:
        return None
    unit, kind = pick(parent.summing, rng), random_kind(parent, rng)
    if kind == parent.draft.kinds[unit] or not parent.tries("kind", unit, kind):
        return None
    links, gain, offset = _imitation(parent, unit, kind, parent.values[unit], parent.shares, rng)
    draft = parent.draft.copy()
    draft.kinds[unit], draft.links[unit] = kind, links
    draft.replace(unit, unit, gain, offset)
    return Proposal(draft, 0.0)


def deepen(parent: Parent, rng: np.random.Generator) -> Proposal | None:
    """Pass a sum through a new unit. On an output, an exp unit is a target on a log scale."""
    unit, kind = parent.random_target(rng), random_kind(parent, rng)
    if len(parent.draft.links[unit]) < 3 or not parent.tries("deepen", unit, kind):
        return None
    curvature = parent.curvature(unit)
    curvature += 0.01 * curvature.sum() * parent.shares + 1e-300
    wanted = parent.sums(unit) - parent.slope(unit) / curvature  # a Newton step for each row
    links, gain, offset = _imitation(parent, unit, kind, wanted, curvature / curvature.sum(), rng)
    draft = parent.draft.copy()
    draft.links[unit] = {BIAS: offset, draft.add_unit(kind, links): gain}
    return Proposal(draft, 0.0)


def steepen(parent: Parent, rng: np.random.Generator) -> Proposal | None:
    """Make a tanh unit a steep step in its main source. Its other links may only have stood in."""
    units = [unit for unit in parent.summing if parent.draft.kinds[unit] == "tanh"]
    if not units or not parent.tries("steepen", unit := pick(units, rng)):
        return None
    links, signs = parent.draft.links[unit], np.sign(parent.values[unit])
    sources, weights = np.array([*links]), np.array([*links.values()])
    source = int(sources.take(np.argmax(np.abs(weights * parent.deviations.take(sources)))))
    if np.abs(parent.values[unit]) @ parent.shares < _SATURATED or source == BIAS:
        return None
    # The edge stays where it parts the rows as the unit does now.
    values = np.sort(parent.values[source, : parent.n_rows])
    below = int(np.count_nonzero(signs[: parent.n_rows] * links[source] < 0))
    low, high = values[max(below - 1, 0)], values[min(below, parent.n_rows - 1)]
    gain = math.copysign(
        _STEEPNESS / max(high - low, parent.deviations[source] / parent.n_rows), links[source]
    )
    draft = parent.draft.copy()
    draft.links[unit] = {BIAS: -gain * float(low + high) / 2, source: gain}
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


def _imitation(
    parent: Parent,
    unit: int,
    kind: str,
    wanted: np.ndarray,
    shares: np.ndarray,
    rng: np.random.Generator,
) -> tuple[dict[int, float], float, float]:
    """The links of a new unit on this unit's sum, such that offset + gain·value is as wanted."""
    shapes = Shapes.random(parent, kind, np.tile(parent.sums(unit), (N_CANDIDATES, 1)), rng)
    means, mean = shapes.values @ shares, wanted @ shares
    covariances = shapes.values @ (shares * (wanted - mean))
    gains = covariances / np.maximum(np.square(shapes.values) @ shares - means**2, 1e-9)
    best = int((gains * covariances).argmax())
    gain = float(gains[best])
    return shapes.links(best, parent.draft.links[unit]), gain, float(mean - gain * means[best])
