"""The model's one formula, written step by step in any dialect."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from evonet.estimators.classifier import LEAST_OUTPUT
from evonet.model import Model
from evonet.network.network import Network
from evonet.network.scaling import Warp
from evonet.tables.encoder import Input

_MOST_TERMS = 100  # in one step: Excel limits a formula's length, and Python a sum's depth


class Dialect:
    """How a language writes each part of the formula. The defaults read as plain mathematics."""

    templates = {
        "tanh": "tanh({0})",
        "logistic": "logistic({0})",
        "relu": "max({0}, 0)",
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
    features = [text for i, item in enumerate(model.inputs) for text in writer.features(i, item)]
    members = []
    for number, network in enumerate(model.networks):
        writer.member = (number + 1,) if len(model.networks) > 1 else ()
        outputs = writer.network(network, features)
        members.append(writer.probabilities(network, outputs) if model.classes else outputs)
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

    def linear(self, constant: float, weights: Sequence[float], values: Sequence[str]) -> str:
        pairs = zip(weights, values, strict=True)
        terms = [self.call("times", self.number(weight), value) for weight, value in pairs]
        return self.sum([self.number(constant), *terms])

    def shifted(self, value: str, origin: float, unit: float) -> str:
        return self.call("over", self.sum([value, self.number(-origin)]), self.number(unit))

    def mean(self, values: Sequence[str]) -> str:
        return self.call("over", self.sum([f"({value})" for value in values]), str(len(values)))

    def features(self, index: int, item: Input) -> list[str]:
        filled = None if item.fill is None else self.dialect.filled(index, item)
        value = self.let("v", index, filled) if filled else self.dialect.raw(index)
        return [self.dialect.is_level(value, item, i) for i in range(len(item.levels))] or [value]

    def network(self, network: Network, features: list[str]) -> list[str]:
        architecture, layers = network.architecture, network.layers
        inputs, targets = network.inputs, network.targets
        scaled = []
        for i, value in enumerate(features):
            if warp := inputs.warps.get(i):
                value = self.call("asinh", self.shifted(value, warp.origin, warp.width))
            scaled.append(self.let("u", i, self.shifted(value, inputs.centre[i], inputs.scale[i])))
        hidden = [
            self.let("h", j, self.call(architecture.activation, self.linear(bias, weights, scaled)))
            for j, (bias, weights) in enumerate(
                zip(layers.hidden_biases, layers.input_weights.T, strict=True)
            )
        ]
        outputs = []
        for k, weights in enumerate(layers.output_weights.T):
            value = self.linear(layers.output_biases[k], weights, hidden)
            if architecture.output_activation == "logistic":
                value = self.call("logistic", value)
            value = self.let("z", k, value)
            if (targets.centre[k], targets.scale[k]) != (0, 1):
                value = self.linear(targets.centre[k], [targets.scale[k]], [value])
            if warp := targets.warps.get(k):
                value = self.unwarped(k, warp, self.let("w", k, value))
            outputs.append(value)
        return outputs

    def unwarped(self, index: int, warp: Warp, value: str) -> str:
        above = self.call("max", value, self.number(-warp.reach))
        inside = self.let("c", index, self.call("min", above, self.number(warp.reach)))
        weights = warp.gain * warp.width * np.array([1, np.cosh(warp.reach)])
        beyond = f"({self.sum([value, f'-{inside}'])})"
        return self.linear(warp.origin, weights.tolist(), [self.call("sinh", inside), beyond])

    def probabilities(self, network: Network, outputs: list[str]) -> list[str]:
        if len(outputs) == 1:
            return [self.sum(["1", f"-{outputs[0]}"]), outputs[0]]
        if network.architecture.output_activation == "softmax":
            top = outputs[0]
            for k, output in enumerate(outputs[1:]):
                top = self.let("m", k, self.call("max", top, output))
            shares = [self.call("exp", self.sum([output, f"-{top}"])) for output in outputs]
        else:
            shares = [self.call("max", output, self.number(LEAST_OUTPUT)) for output in outputs]
        shares = [self.let("e", k, share) for k, share in enumerate(shares)]
        total = self.let("t", 0, self.sum(shares))
        return [self.call("over", share, total) for share in shares]
