"""The model's one formula, written step by step in any dialect."""

import math
from collections.abc import Sequence
from functools import partial, reduce
from typing import Any, NamedTuple

import numpy as np

from evonet.estimators.fit import Fit
from evonet.model import Model
from evonet.network.network import Network
from evonet.network.scaling import Log, LogTarget, Transform, Warp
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
    writer = _Writer(dialect)
    used = {
        column for network in model.networks for column in network.compact.inputs.columns.tolist()
    }
    features: dict[int, str] = {}
    for index, (item, span) in enumerate(zip(model.inputs, model.spans, strict=True)):
        if used.intersection(range(span.start, span.stop)):
            features.update(enumerate(writer.features(index, item), span.start))
    members = []
    for number, member in enumerate(model.estimator.members):
        writer.member, fit = (number + 1,) if len(model.networks) > 1 else (), member.fit_
        outputs = writer.network(fit.network.compact, features)
        outputs = writer.probabilities(fit, outputs) if model.classes else outputs
        members.append(
            [writer.let("o", *pair) for pair in enumerate(outputs)] if writer.member else outputs
        )
    if writer.member:
        members = [[writer.mean(column) for column in zip(*members, strict=True)]]
    writer.member = ()
    outputs = [writer.let("y", k, text) for k, text in enumerate(members[0])]
    return Formula(writer.steps, outputs)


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

    def mean(self, values: Sequence[str]) -> str:
        return self.call("over", self.sum(values), str(len(values)))

    def features(self, index: int, item: Input) -> list[str]:
        filled = None if item.fill is None else self.dialect.filled(index, item)
        value = self.let("v", index, filled) if filled else self.dialect.raw(index)
        return [self.dialect.is_level(value, item, i) for i in range(len(item.levels))] or [value]

    def network(self, network: Network, features: dict[int, str]) -> list[str]:
        structure, inputs, targets = network.structure, network.inputs, network.targets
        nodes: list[Any] = [None]  # each node's variable
        for i, column in enumerate(inputs.columns.tolist()):
            value = self.transformed(features[column], inputs.transforms.get(i))
            nodes.append(self.let("u", i, self.shifted(value, inputs.centre[i], inputs.scale[i])))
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

    def probabilities(self, fit: Fit, outputs: list[str]) -> list[str]:
        if len(outputs) == 1:
            outputs = [self.sum(["1", f"-{outputs[0]}"]), outputs[0]]
        elif fit.network.output_activation == "softmax":
            top = outputs[0]
            for k, output in enumerate(outputs[1:]):
                top = self.let("m", k, self.call("max", top, output))
            gaps = [self.sum([output, f"-{top}"]) for output in outputs]
            outputs = self.shares("e", "t", [self.call("exp", gap) for gap in gaps])
        least = self.number(fit.least_probability)
        return self.shares("p", "q", [self.call("max", output, least) for output in outputs])

    def shares(self, letter: str, total_letter: str, texts: list[str]) -> list[str]:
        """Each over the sum of all."""
        parts = [self.let(letter, k, text) for k, text in enumerate(texts)]
        total = self.let(total_letter, 0, self.sum(parts))
        return [self.call("over", part, total) for part in parts]
