"""Mutations that add to a graph. Each screens many candidates, and proposes the best.

A new link starts with no weight, so the child begins as good as its parent.
"""

import numpy as np

from evonet.core.draft import Draft
from evonet.core.kernels.activations import activated
from evonet.core.structure import BIAS
from evonet.evolve.graph.screening import N_CANDIDATES, Parent, Proposal, pick
from evonet.evolve.graph.shapes import Shapes, random_kind

LINK_COST = 1.5  # in nats; a rough stand-in for the criterion's, which needs the whole child
_TARGETS_PER_LINK = 5
_SURE_GAIN = 2.5  # of a link that is added together with a better one
_POOL = 16  # the sources that one batch of new units draws on
_ALL_OUTPUTS_SHARE = 0.8  # of the links into one output, those that go to every output
_GATED_SHARE = 0.15  # of the new units, those that are multiplied by an existing node
_MOST_FACTORS = 8
_STEEPNESS = 6.0, 1.0, 0.15  # of a step, over the gap between the rows on either side


def attach(draft: Draft, source: int, unit: int, rng: np.random.Generator) -> Draft:
    """Link the source to the unit. What helps to tell one class usually helps with the others."""
    to_all = unit in draft.outputs and rng.random() < _ALL_OUTPUTS_SHARE
    for node in draft.outputs if to_all else [unit]:
        draft.add_weight(source, node, 0.0)
    return draft


def add_link(parent: Parent, rng: np.random.Generator) -> Proposal | None:
    """The best new link into each of a few units, where more than one is sure to pay."""
    options = []
    for unit in {parent.random_target(rng) for _ in range(_TARGETS_PER_LINK)}:
        links, nodes = parent.draft.links[unit], range(parent.n_sources(unit))
        if len(nodes) > N_CANDIDATES + len(links):  # too many to screen, so take the steepest
            steepness = np.abs(parent.values[: len(nodes)] @ parent.slope(unit))
            nodes = np.argsort(-steepness)[: N_CANDIDATES + len(links)].tolist()
        if free := [s for s in nodes if s not in links and parent.is_new("link", s, unit)]:
            gains = parent.gains(unit, parent.values[free])
            options.append((gains.max(), free[gains.argmax()], unit))
    if not options:
        return None
    options.sort(reverse=True)
    draft = parent.draft.copy()
    for gain, source, unit in options:
        if gain == options[0][0] or gain > _SURE_GAIN:
            parent.tries("link", source, unit)
            attach(draft, source, unit, rng)
    return Proposal(draft, options[0][0] - LINK_COST)


def add_product(parent: Parent, rng: np.random.Generator) -> Proposal | None:
    unit = parent.random_target(rng)
    pool = parent.random_sources(unit, 2 * _POOL, rng)
    if "product" not in parent.kinds or not len(pool):
        return None
    # Two matrix products give every pair's slope and curvature, which is enough for a shortlist.
    values = parent.values[pool]
    slopes, squares = (values * parent.slope(unit)) @ values.T, np.square(values)
    merits = np.square(slopes) / ((squares * parent.curvature(unit)) @ squares.T + 1e-12)
    merits *= rng.random(merits.shape)  # so that the shortlist differs each time
    a, b = np.divmod(np.argsort(-np.triu(merits), axis=None)[: N_CANDIDATES // 2], len(pool))
    factors, lines = np.sort([pool[a], pool[b]], axis=0).T.tolist(), values[a] * values[b]
    # No pair hints at an interaction of many switches, such as parity, so some are tried blind.
    columns = pool[pool <= parent.n_columns][:_MOST_FACTORS]
    if len(columns) > 2:
        factors += [sorted(columns[:count].tolist()) for count in range(3, len(columns) + 1)]
        lines = np.vstack([lines, np.cumprod(parent.values[columns], axis=0)[2:]])
    promises = parent.gains(unit, lines) - LINK_COST * np.array([1 + len(f) for f in factors])
    for index in np.argsort(-promises).tolist():
        if parent.tries("product", *factors[index], unit):
            draft = parent.draft.copy()
            return Proposal(
                attach(draft, draft.add_product(factors[index]), unit, rng), promises[index]
            )
    return None


def add_unit(parent: Parent, rng: np.random.Generator) -> Proposal | None:
    """A unit of a random kind, on one to three sources."""
    unit, kind = parent.random_target(rng), random_kind(parent, rng)
    if not len(sources := parent.random_sources(unit, _POOL, rng)):
        return None
    ranks = rng.random((N_CANDIDATES, len(sources))).argsort(axis=1)
    kept = ranks < np.resize([1, 1, 2, 3], (N_CANDIDATES, 1))
    weights = rng.standard_normal(kept.shape) * kept / parent.deviations[sources]
    shapes = Shapes.random(parent, kind, weights @ parent.values[sources], rng)
    lines, n_links = shapes.values, kept.sum(axis=1) + 1
    gates = [node for node in parent.used if node < unit]
    if gated := gates and "product" in parent.kinds and rng.random() < _GATED_SHARE:
        gates = [pick(gates, rng) for _ in lines]
        lines, n_links = lines * parent.values[gates], n_links + 1
    promises = parent.gains(unit, lines) - LINK_COST * n_links
    best, draft = int(promises.argmax()), parent.draft.copy()
    direction = zip(sources[kept[best]].tolist(), weights[best, kept[best]].tolist(), strict=True)
    links = shapes.links(best, dict(direction))
    if kind == "exp" and abs(links[BIAS]) < 1:  # the weight that leaves the unit does the same
        del links[BIAS]
    node = draft.add_unit(kind, links)
    node = draft.add_product([node, gates[best]]) if gated else node
    return Proposal(attach(draft, node, unit, rng), promises[best])


def add_bump(parent: Parent, rng: np.random.Generator) -> Proposal | None:
    """A product of Gaussians in a few inputs, around a row that is fitted badly."""
    unit = pick(parent.draft.outputs, rng)
    pool = parent.random_sources(unit, _POOL, rng)
    pool = pool[pool <= parent.n_columns]
    if len(pool) < 2 or "product" not in parent.kinds:
        return None
    count = pick((2, 2, 2, 3, 4), rng)
    axes = pool[rng.random((N_CANDIDATES, len(pool))).argsort(axis=1)[:, :count]]
    residuals = np.abs(parent.slope(unit)).cumsum()
    place, sharpness = rng.random((2, N_CANDIDATES, 1))
    centres = parent.values[axes, residuals.searchsorted(place * residuals[-1])]
    gains = 0.5 * 5**sharpness
    offsets = parent.values[axes] - centres[:, :, None]
    lines = activated("exp", np.einsum("ijr,ijr->ir", offsets, offsets) * -np.square(gains))
    promises = parent.gains(unit, lines) - 2 * LINK_COST * axes.shape[1]
    best, draft = int(promises.argmax()), parent.draft.copy()
    gain, pairs = gains[best].item(), zip(axes[best].tolist(), centres[best].tolist(), strict=True)
    factors = [draft.add_unit("gaussian", {BIAS: -gain * at, axis: gain}) for axis, at in pairs]
    return Proposal(attach(draft, draft.add_product(factors), unit, rng), promises[best])


def add_step(parent: Parent, rng: np.random.Generator) -> Proposal | None:
    """A steep tanh where a tree would split. Refinement alone is slow to make a unit so steep."""
    unit = parent.random_target(rng)
    sources = parent.random_sources(unit, _POOL // 2, rng)
    if not len(sources) or "tanh" not in parent.kinds or parent.n_rows < 2:
        return None
    values = parent.values[sources, : parent.n_rows]
    order, each = values.argsort(axis=1), np.arange(len(sources))
    values = np.take_along_axis(values, order, axis=1)
    slopes = parent.slope(unit)[order].cumsum(axis=1)
    curvatures = parent.curvature(unit)[order].cumsum(axis=1)
    gaps, sides = np.diff(values), curvatures[:, :-1] * (curvatures[:, -1:] - curvatures[:, :-1])
    cuts = (np.square(slopes[:, :-1]) / (sides + 1e-12) * (gaps > 1e-9)).argmax(axis=1)
    gaps = np.maximum(gaps[each, cuts], parent.deviations[sources] / parent.n_rows)
    middles = np.tile(values[each, cuts] + gaps / 2, len(_STEEPNESS))
    gains, sources = np.outer(_STEEPNESS, 1 / gaps).ravel(), np.tile(sources, len(_STEEPNESS))
    lines = activated("tanh", (parent.values[sources] - middles[:, None]) * gains[:, None])
    promises = parent.gains(unit, lines) - 2 * LINK_COST - 2 * np.log1p(gains)
    best, draft = int(promises.argmax()), parent.draft.copy()
    source, gain = int(sources[best]), float(gains[best])
    if not parent.tries("step", source, unit):
        return None
    node = draft.add_unit("tanh", {BIAS: -gain * float(middles[best]), source: gain})
    return Proposal(attach(draft, node, unit, rng), promises[best])
