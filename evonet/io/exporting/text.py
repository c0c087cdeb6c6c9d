"""The formula for people to read: in their units and names, with no needless digits."""

import math
import textwrap
from collections import Counter
from itertools import count, groupby
from typing import NamedTuple

import numpy as np

from evonet.core.scaling import Log, LogTarget, Step, Warp
from evonet.core.structure import BIAS, Unit
from evonet.estimators.results import Fit
from evonet.io.exporting.precision import Precision, rounded
from evonet.model import Model

_WIDTH = 88
_LONGEST_INLINE = 64  # a longer term gets a name and a line of its own
_MOST_FOLDED_EXPONENT = 60
_TEMPLATES = {"gaussian": "exp(-({0})^2)", "square": "({0})^2", "relu": "max({0}, 0)"}
_LEGEND = {
    "softplus(": "softplus(z) is log(1 + exp(z)).",
    "logistic(": "logistic(z) is 1 / (1 + exp(-z)).",
    "log(": "log is the natural logarithm.",
    "[": "A condition in [ ] is 1 if it holds, and else 0.",
}


def to_text(model: Model) -> str:
    fits, letter = model.predictor.fits, _unused_letter(model)
    fit, n_outputs = fits[0], model.networks[0].structure.n_outputs
    if model.classes:
        names = [f"score({_name(label)})" for label in model.classes[-n_outputs:]]
    else:
        names = [_name(name) for name in model.target_names]
    lines = _ensemble_heading(model) if len(fits) > 1 else []
    for number, (member, share) in enumerate(zip(fits, model.predictor.shares, strict=True), 1):
        lines += [f"# Network {number}, with a share of {share:.3g}:"] * (len(fits) > 1)
        lines += _Writer(model, member, letter).lines(names)
    notes = [note for sign, note in _LEGEND.items() if any(sign in line for line in lines)]
    if model.classes:
        notes.insert(0, _probabilities(fit, names))
    if any(network.limits or network.targets.transforms for network in model.networks):
        notes.append("Far outside the training rows, the model limits its powers and products.")
    return "\n".join([*lines, *(f"# {note}" for note in notes)]) + "\n"


def _ensemble_heading(model: Model) -> list[str]:
    blend, mean = model.predictor.blend, "the mean of these networks, weighted by their shares"
    if blend is None:
        return [f"# The prediction is {mean}."]
    gains = ", ".join(f"{gain:.3g}" for gain in blend.gains[: 1 if model.classes else None])
    text = (
        f"A class's final score is {gains} times the logarithm of its probability under {mean}."
        if model.classes
        else f"The prediction is {gains} times {mean}."
    )
    if blend.radial:
        text += (
            f" A layer of {len(blend.radial.centres):,} radial units is added to that. It is too "
            "long to read, and is left out here; every other format of export includes it."
        )
    return [f"# {line}" for line in textwrap.wrap(text, _WIDTH - 2)]


class _Node(NamedTuple):
    """A node's value in the network is factor·(what the text says − centre)."""

    text: str
    factor: float = 1.0
    centre: float = 0.0
    base: str = ""  # what the text is the logarithm of, if it is one


class _Writer:
    def __init__(self, model: Model, fit: Fit, letter: str) -> None:
        self.model, self.network, self.letter = model, fit.network.compact, letter
        self.precision = Precision.of(fit, model.estimator.input_range_)
        self.nodes = [_Node("1"), *map(self._input, range(self.network.structure.n_inputs))]
        self.definitions: list[str] = []

    def lines(self, names: list[str]) -> list[str]:
        structure, results = self.network.structure, []
        uses = Counter(source for unit in structure.units for source in set(unit.sources))
        for index, (node, unit, weights) in enumerate(structure.walk(self.network.weights)):
            if index >= structure.n_hidden:
                results += self._output(index, unit, weights, names[index - structure.n_hidden])
                continue
            made = (
                self._product(index, unit)
                if unit.kind == "product"
                else self._hidden(index, unit, weights)
            )
            if uses[node] > 1 or len(made.text) > _LONGEST_INLINE:
                made = made._replace(text=self._define(made.text))
            self.nodes.append(made)
        return self.definitions + results

    def _define(self, text: str) -> str:
        name = f"{self.letter}{len(self.definitions) + 1}"
        self.definitions.append(_wrapped(f"{name} = {text}"))
        return name

    def _input(self, index: int) -> _Node:
        inputs = self.network.inputs
        name, level = self.model.feature_labels[inputs.columns[index]]
        text, base = _name(name) if level is None else f"[{_name(name)} = {_name(level)}]", ""
        transform = inputs.transforms.get(index)
        if isinstance(transform, Log):
            text, base = f"log({text})", text
        elif isinstance(transform, Step):
            text = f"[{text} > {transform.threshold:.12g}]"
        elif isinstance(transform, Warp):
            text = f"asinh({_less(text, transform.origin)} / {_number(transform.width)})"
        return _Node(text, 1 / inputs.scale[index], inputs.centre[index], base)

    def _sum(
        self, index: int, unit: Unit, weights: np.ndarray, gain: float = 1.0, offset: float = 0.0
    ) -> tuple[float, list[tuple[float, _Node]]]:
        """offset + gain·sum, as a constant and rounded terms. The constant makes up for those."""
        constant, terms = offset, []
        for source, weight in zip(unit.sources, (gain * weights).tolist(), strict=True):
            if source == BIAS:
                constant += weight
            elif weight:
                node = self.nodes[source]
                step = (
                    gain * node.factor * self.precision.step(index, self.precision.values[source])
                )
                terms.append((rounded(weight * node.factor, step), node))
                constant -= terms[-1][0] * node.centre
        return constant, terms

    def _hidden(self, index: int, unit: Unit, weights: np.ndarray) -> _Node:
        (constant, terms), step = self._sum(index, unit, weights), self.precision.step(index)
        if unit.kind == "exp" and abs(constant) < _MOST_FOLDED_EXPONENT:
            return _Node(_exponential(terms), math.exp(constant))
        template = _TEMPLATES.get(unit.kind, unit.kind + "({0})")
        if len(terms) != 1:
            return _Node(template.format(_written(rounded(constant, step, 0), terms)))
        ((gain, node),) = terms
        offset = _less(node.text, rounded(-constant / gain, step / abs(gain), 0))
        if unit.kind == "square" and offset != node.text:
            return _Node(f"{offset}^2", gain**2)
        return _Node(template.format(f"{_number(gain)} * {offset}"))

    def _product(self, index: int, unit: Unit) -> _Node:
        texts, factor = [], 1.0
        for source, repeats in groupby(unit.sources):
            node, power, others = self.nodes[source], len(list(repeats)), list(unit.sources)
            others.remove(source)
            slope = power * node.factor * self.precision.values[others].prod(axis=0)
            text = _less(node.text, rounded(node.centre, self.precision.step(index, slope), 0))
            if power > 1:
                text = (
                    f"({text})^{power}"
                    if text == node.text and not text.isidentifier()
                    else f"{text}^{power}"
                )
            texts.append(text)
            factor *= node.factor**power
        return _Node(" * ".join(texts), factor)

    def _output(self, index: int, unit: Unit, weights: np.ndarray, name: str) -> list[str]:
        network, k = self.network, index - self.network.structure.n_hidden
        scale, centre = network.targets.scale[k], network.targets.centre[k]
        squashed = network.output_activation == "logistic" and not self.model.classes
        gain, offset = (1.0, 0.0) if squashed else (scale, centre)
        constant, terms = self._sum(index, unit, weights, gain, offset)
        step, transform = gain * self.precision.step(index), network.targets.transforms.get(k)
        if isinstance(transform, LogTarget) and abs(constant) < _MOST_FOLDED_EXPONENT:
            factor = rounded(math.exp(constant), step * math.exp(constant), 1 if terms else 3)
            rest = f" * {_exponential(terms)}" if terms else ""
            return [_wrapped(f"{name} = {_number(factor)}{rest}")]
        text = _written(rounded(constant, step, 0 if terms else 3), terms)
        if squashed:
            text = _written(centre, [(scale, _Node(f"logistic({self._define(text)})"))])
        if isinstance(transform, LogTarget):
            text = f"exp({text})"
        elif warp := transform:
            text = _written(
                warp.origin, [(warp.gain * warp.width, _Node(f"sinh({self._define(text)})"))]
            )
        return [_wrapped(f"{name} = {text}")]


def _probabilities(fit: Fit, names: list[str]) -> str:
    if fit.network.output_activation == "softmax":
        return "The probability of a class is exp(its score), over the sum of that for all classes."
    if len(names) == 1:
        return f"The probability of that class is 1 / (1 + exp(-{names[0]}))."
    return "The class with the highest score is predicted."


def _exponential(terms: list[tuple[float, _Node]]) -> str:
    """exp of their sum, in which each logarithm becomes a power."""
    factors = [
        node.base + f"^{_number(power)}" * (power != 1) for power, node in terms if node.base
    ]
    others = [(weight, node) for weight, node in terms if not node.base]
    factors += [f"exp({_written(0, others)})"] * bool(others or not factors)
    return " * ".join(factors)


def _written(constant: float, terms: list[tuple[float, _Node]]) -> str:
    """A tab marks each place where a line may break."""
    parts = [_number(constant)] * bool(constant or not terms)
    parts += [f"{_number(weight)} * {node.text}" for weight, node in terms]
    return parts[0] + "".join(f"\t- {p[1:]}" if p[0] == "-" else f"\t+ {p}" for p in parts[1:])


def _less(text: str, number: float) -> str:
    return f"({text} {'-' if number > 0 else '+'} {_number(abs(number))})" if number else text


def _number(value: float) -> str:
    if value and not 1e-4 <= abs(value) < 1e7:
        return np.format_float_scientific(value, 14, trim="-", exp_digits=1).replace("+", "")
    return f"{value:.15g}"


def _name(name: object) -> str:
    """Backticks keep any name apart from the formula's own signs."""
    text = str(name)
    if text.isidentifier() or not isinstance(name, str):
        return text
    return "`" + "".join(c if c.isprintable() and c != "`" else "?" for c in text) + "`"


def _unused_letter(model: Model) -> str:
    """To name the hidden units with."""
    stems = {str(name).rstrip("0123456789") for name in [*model.input_names, *model.target_names]}
    return next(letter for n in count(1) if (letter := "h" * n) not in stems)


def _wrapped(line: str) -> str:
    """Break between terms, and inside a term's brackets only if it is longer than a line."""
    terms: list[str] = []
    for part in line.split("\t"):
        inside = terms and terms[-1].count("(") > terms[-1].count(")")
        if inside and len(terms[-1]) + len(part) < _WIDTH:
            terms[-1] += f" {part}"
        else:
            terms.append(part)
    lines = terms[:1]
    for term in terms[1:]:
        if len(lines[-1]) + len(term) < _WIDTH:
            lines[-1] += f" {term}"
        else:
            lines.append(f"    {term}")
    return "\n".join(lines)
