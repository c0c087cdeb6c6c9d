"""The model's one formula, written step by step in any dialect."""

import math
from collections.abc import Sequence
from functools import partial, reduce
from typing import Any, NamedTuple

import numpy as np

from evonet.core.network import Network
from evonet.core.scaling import Log, LogTarget, Scaling, Transform, Warp
from evonet.ensemble.radial import RadialLayer
from evonet.estimators.predictor import Predictor
from evonet.estimators.results import Fit
from evonet.model import Model
from evonet.tables.encoder import Input

_MOST_TERMS = 100  # in one step: Excel limits a formula's length, and Python a sum's depth


class Dialect:
    """How a language writes each part of the formula. The defaults read as plain mathematics."""

    templates = {
        "tanh": "tanh({0})",
        "logistic": "logistic({0})",
        "relu": "max({0}, 0)",
        "softplus": "max({0}, 0) + log(1 + exp(-abs({0})))",
        "gaussian": "exp(-{0} * {0})",
        "square": "{0} * {0}",
        "sin": "sin({0})",
        "closeness": "1 / (1 + {0})",
        "abs": "abs({0})",
        "log": "log({0})",
        "above": "({0} > {1})",
        "asinh": "asinh({0})",
        "sinh": "sinh({0})",
        "exp": "exp({0})",
        "max": "max({0}, {1})",
        "min": "min({0}, {1})",
        "times": "{0} * {1}",
        "over": "({0}) / {1}",
    }

    def number(self, value: float) -> str:
        return repr(float(value))

    def variable(self, letter: str, indices: tuple[int, ...]) -> str:
        return letter + "_".join(map(str, indices))

    def raw(self, index: int) -> str:
        """The user's input with this index."""
        return self.variable("x", (index + 1,))

    def filled(self, index: int, item: Input) -> str | None:
        """The input with its stand-in for a missing value, in a language that has those."""
        return None

    def is_level(self, value: str, item: Input, level: int) -> str:
        """1 if the input is this category, and else 0."""
        return f"[{value} is {item.levels[level]!r}]"

    def sum(self, terms: Sequence[str]) -> str:
        return terms[0] + "".join(f" - {t[1:]}" if t[0] == "-" else f" + {t}" for t in terms[1:])


class Formula(NamedTuple):
    steps: list[tuple[str, str]]  # each variable, and what it equals
    outputs: list[str]  # the variables that hold the targets, or the classes' probabilities


def write_formula(model: Model, dialect: Dialect) -> Formula:
    writer, predictor = _Writer(dialect), model.predictor
    scalings = [network.compact.inputs for network in model.networks]
    scalings += [predictor.radial.distance.inputs] if predictor.radial else []
    used = {column for scaling in scalings for column in scaling.columns.tolist()}
    features: dict[int, str] = {}
    for index, (item, span) in enumerate(zip(model.inputs, model.spans, strict=True)):
        if used.intersection(range(span.start, span.stop)):
            features.update(enumerate(writer.features(index, item), span.start))
    if len(predictor.fits) == 1:
        outputs = writer.outputs(predictor.fits[0], features)
    else:
        outputs = writer.ensemble(predictor, features)
    writer.member = ()
    return Formula(writer.steps, [writer.let("y", k, text) for k, text in enumerate(outputs)])


class _Writer:
    def __init__(self, dialect: Dialect) -> None:
        self.dialect, self.number = dialect, dialect.number
        self.steps: list[tuple[str, str]] = []
        self.member: tuple[int, ...] = ()

    def let(self, letter: str, index: int, text: str) -> str:
        name = self.dialect.variable(letter, (*self.member, index + 1))
        self.steps.append((name, text))
        return name

    def call(self, function: str, *arguments: str) -> str:
        return self.dialect.templates[function].format(*arguments)

    def sum(self, terms: Sequence[str]) -> str:
        if len(terms) <= _MOST_TERMS:
            return self.dialect.sum(terms)
        parts = (terms[i : i + _MOST_TERMS] for i in range(0, len(terms), _MOST_TERMS))
        return self.sum([self.let("s", len(self.steps), self.sum(part)) for part in parts])

    def linear(self, weights: Sequence[float], values: Sequence[str | None]) -> str:
        """A value of None stands for the bias."""
        return self.sum(
            [
                self.call("times", self.number(weight), value) if value else self.number(weight)
                for weight, value in zip(weights, values, strict=True)
            ]
        )

    def shifted(self, value: str, origin: float, unit: float) -> str:
        return self.call("over", self.sum([value, self.number(-origin)]), self.number(unit))

    def features(self, index: int, item: Input) -> list[str]:
        filled = None if item.fill is None else self.dialect.filled(index, item)
        value = self.let("v", index, filled) if filled else self.dialect.raw(index)
        return [self.dialect.is_level(value, item, i) for i in range(len(item.levels))] or [value]

    def ensemble(self, predictor: Predictor, features: dict[int, str]) -> list[str]:
        members = []
        for number, fit in enumerate(predictor.fits, 1):
            self.member = (number,)
            members.append(
                [self.let("o", *pair) for pair in enumerate(self.outputs(fit, features))]
            )
        means = [self.linear(predictor.shares.tolist(), own) for own in zip(*members, strict=True)]
        if predictor.blend is None:
            return means
        self.member, first = (len(members) + 1,), predictor.fits[0]
        means = [self.let("g", *pair) for pair in enumerate(means)]
        means = means if first.spreads else [self.call("log", mean) for mean in means]
        gains = map(self.number, predictor.blend.gains)
        parts = [[self.call("times", *pair) for pair in zip(gains, means, strict=True)]]
        parts += [self.radial(predictor.radial, features)] if predictor.radial else []
        outputs = [
            self.let("z", k, self.sum(own)) for k, own in enumerate(zip(*parts, strict=True))
        ]
        return outputs if first.spreads else self.floored(self.softmax(outputs), first)

    def radial(self, layer: RadialLayer, features: dict[int, str]) -> list[str]:
        """Each output of the layer."""
        inputs, caps = self.scaled(layer.distance.inputs, features), layer.distance.caps.tolist()

        def term(value: str, centre: float, cap: float) -> str:
            gap = self.call("abs", self.sum([value, self.number(-centre)]))
            return gap if cap == math.inf else self.call("min", gap, self.number(cap))

        units: list[str | None] = [None]
        for j, centre in enumerate(layer.distance.inputs.apply(layer.centres).tolist()):
            distance = self.sum([*map(term, inputs, centre, caps, strict=False)])
            units.append(self.let("h", j, self.call("closeness", distance)))
        weights = np.vstack([layer.biases, layer.weights]).T.tolist()
        return [self.let("r", k, self.linear(own, units)) for k, own in enumerate(weights)]

    def outputs(self, fit: Fit, features: dict[int, str]) -> list[str]:
        """The targets, or each class's probability."""
        outputs = self.network(fit.network.compact, features)
        if fit.spreads:
            return outputs
        if len(outputs) == 1:
            outputs = [self.sum(["1", f"-{outputs[0]}"]), outputs[0]]
        elif fit.network.output_activation == "softmax":
            outputs = self.softmax(outputs)
        return self.floored(outputs, fit)

    def scaled(self, inputs: Scaling, features: dict[int, str]) -> list[str]:
        values = (
            self.transformed(features[column], inputs.transforms.get(i))
            for i, column in enumerate(inputs.columns.tolist())
        )
        texts = map(self.shifted, values, inputs.centre, inputs.scale, strict=False)
        return [self.let("u", i, text) for i, text in enumerate(texts)]

    def network(self, network: Network, features: dict[int, str]) -> list[str]:
        structure, targets = network.structure, network.targets
        nodes: list[Any] = [None, *self.scaled(network.inputs, features)]  # each node's variable
        outputs = []
        for j, (_, unit, weights) in enumerate(structure.walk(network.weights)):
            sources = [nodes[source] for source in unit.sources]
            if unit.kind == "product":
                value = reduce(partial(self.call, "times"), sources)
            else:
                value = self.linear(weights.tolist(), sources)
            if j < structure.n_hidden:
                nodes.append(self.hidden(j, unit.kind, value, network.limits.get(j)))
            else:
                outputs.append(value)
        for k, value in enumerate(outputs):
            if network.output_activation == "logistic":
                value = self.call("logistic", value)
            value = self.let("z", k, value)
            if (targets.centre[k], targets.scale[k]) != (0, 1):
                value = self.linear([targets.centre[k], targets.scale[k]], [None, value])
            if isinstance(transform := targets.transforms.get(k), LogTarget):
                value = self.call("exp", self.call("min", value, self.number(transform.ceiling)))
            elif transform:
                value = self.unwarped(k, transform, self.let("w", k, value))
            outputs[k] = value
        return outputs

    def transformed(self, value: str, transform: Transform | None) -> str:
        if isinstance(transform, Warp):
            return self.call("asinh", self.shifted(value, transform.origin, transform.width))
        if isinstance(transform, Log):
            return self.call("log", self.call("max", value, self.number(transform.floor)))
        return self.call("above", value, self.number(transform.threshold)) if transform else value

    def hidden(self, index: int, kind: str, value: str, limits: tuple[float, float] | None) -> str:
        for function, limit in zip(("max", "min"), limits or (), strict=False):
            if math.isfinite(limit):
                value = self.call(function, value, self.number(limit))
        if kind != "product":
            if self.dialect.templates[kind].count("{0}") > 1:
                value = self.let("a", index, value)
            value = self.call(kind, value)
        return self.let("h", index, value)

    def unwarped(self, index: int, warp: Warp, value: str) -> str:
        above = self.call("max", value, self.number(-warp.reach))
        inside = self.let("c", index, self.call("min", above, self.number(warp.reach)))
        weights = warp.gain * warp.width * np.array([1, np.cosh(warp.reach)])
        beyond = f"({self.sum([value, f'-{inside}'])})"
        return self.linear([warp.origin, *weights], [None, self.call("sinh", inside), beyond])

    def softmax(self, scores: list[str]) -> list[str]:
        top = scores[0]
        for k, score in enumerate(scores[1:]):
            top = self.let("m", k, self.call("max", top, score))
        gaps = [self.sum([score, f"-{top}"]) for score in scores]
        return self.shares("e", "t", [self.call("exp", gap) for gap in gaps])

    def floored(self, outputs: list[str], fit: Fit) -> list[str]:
        least = self.number(fit.least_probability)
        return self.shares("p", "q", [self.call("max", output, least) for output in outputs])

    def shares(self, letter: str, total_letter: str, texts: list[str]) -> list[str]:
        """Each over the sum of all."""
        parts = [self.let(letter, k, text) for k, text in enumerate(texts)]
        total = self.let(total_letter, 0, self.sum(parts))
        return [self.call("over", part, total) for part in parts]
