"""A model's prediction as one expression in the user's inputs. Every exact export walks it."""

from collections.abc import Sequence
from functools import reduce
from operator import mul
from typing import Any

from evonet.core.expression import Expression, absolute, apply, exp, linear, log, maximum, minimum
from evonet.core.network import Network
from evonet.core.scaling import Scaling
from evonet.core.structure import BIAS
from evonet.core.units import UNITS
from evonet.ensemble.radial import RadialLayer
from evonet.estimators.results import Fit
from evonet.model import Model

type Values = Sequence[Expression]


def expressions(model: Model) -> Values:
    """One for each target, or for each class's probability.

    The leaves are ("input", i), with its gap filled; ("level", that, i, k); and ("missing", i).
    """
    features: list[Expression] = []
    for index, item in enumerate(model.inputs):
        value = apply("input", index)
        features += [apply("level", value, index, k) for k in range(len(item.levels))] or [value]
    features += [apply("missing", index) for index in model.marked]
    predictor, blend = model.predictor, model.predictor.blend
    members = [_outputs(fit, features) for fit in predictor.fits]
    if len(members) == 1 and blend is None:
        return members[0]
    means = [linear(0, predictor.shares, values) for values in zip(*members, strict=True)]
    if blend is None:
        return means
    pairs = zip(blend.biases, blend.gains, map(log, means) if model.classes else means, strict=True)
    sums = [linear(bias, [gain], [mean]) for bias, gain, mean in pairs]
    if blend.radial:
        sums = [*map(Expression.__add__, sums, _radial(blend.radial, features), strict=False)]
    return _floored(_softmax(sums), predictor.fits[0]) if model.classes else sums


def _outputs(fit: Fit, features: Values) -> Values:
    network = fit.network.compact
    outputs, targets = _sums(network, features), network.targets
    if network.output_activation == "softmax":
        outputs = _softmax(outputs)
    elif network.output_activation == "logistic":
        outputs = [*map(UNITS["logistic"].value, outputs)]
    if fit.classifies:
        return _floored([1 - outputs[0], outputs[0]] if len(outputs) == 1 else outputs, fit)
    outputs = [linear(targets.centre[k], [targets.scale[k]], [z]) for k, z in enumerate(outputs)]
    links = targets.transforms
    return [links[k].undo(value) if k in links else value for k, value in enumerate(outputs)]


def _sums(network: Network, features: Values) -> Values:
    structure = network.structure
    nodes: list[Any] = [None, *_scaled(network.inputs, features)]
    for index, (_, (kind, sources), weights) in enumerate(structure.walk(network.weights)):
        if kind == "product":
            value = reduce(mul, [nodes[source] for source in sources])
        else:
            links = dict(zip(sources, weights.tolist(), strict=True))
            bias = links.pop(BIAS, 0.0)
            value = linear(bias, list(links.values()), [nodes[source] for source in links])
        if index in network.limits:
            value = minimum(maximum(value, network.limits[index][0]), network.limits[index][1])
        nodes.append(UNITS[kind].value(value) if kind in UNITS else value)
    return nodes[structure.first_output :]


def _scaled(scaling: Scaling, features: Values) -> Values:
    values = [features[column] for column in scaling.columns.tolist()]
    for index, transform in scaling.transforms.items():
        values[index] = transform.apply(values[index])
    return [(v - c) / s for v, c, s in zip(values, scaling.centre, scaling.scale, strict=True)]


def _radial(layer: RadialLayer, features: Values) -> Values:
    inputs, caps = layer.distance.inputs, layer.distance.caps.tolist()
    pairs = zip(_scaled(inputs, features), inputs.apply(layer.centres).T, strict=True)
    gaps = [absolute(value - centres) for value, centres in pairs]
    terms = [
        minimum(gap, cap) if cap < float("inf") else gap
        for gap, cap in zip(gaps, caps, strict=True)
    ]
    units, outputs = 1 / apply("sum", 1.0, *terms), []
    for weights, bias, slopes in zip(layer.weights.T, layer.biases, layer.slopes.T, strict=True):
        trend = linear(bias, slopes[slopes != 0], [features[j] for j in slopes.nonzero()[0]])
        outputs.append(apply("dot", units, weights) + trend)
    return outputs


def _softmax(scores: Values) -> Values:
    top = reduce(maximum, scores)
    return _shares([exp(score - top) for score in scores])


def _floored(chances: Values, fit: Fit) -> Values:
    return _shares([maximum(chance, fit.least_probability) for chance in chances])


def _shares(parts: Values) -> Values:
    total = apply("sum", *parts)
    return [part / total for part in parts]
