"""The formula for people to read: in their units and names, with no needless digits."""

import math
import textwrap
from collections import Counter
from itertools import count, groupby
from typing import Any, NamedTuple

import numpy as np

from evonet.core.network import Network
from evonet.core.scaling import Log, LogLink, Ramp, Rectifier, Step, Warp, WarpLink
from evonet.core.structure import BIAS, Unit
from evonet.core.units import UNITS
from evonet.estimators.precision import Precision, noise_of, rounded
from evonet.estimators.predictor import Predictor
from evonet.estimators.results import Fit

_WIDTH = 88
_LONGEST_INLINE = 64  # a longer term gets a name and a line of its own
_MOST_FOLDED_EXPONENT = 60
_LEGEND = {
    **{f"{name}(": kind.legend for name, kind in UNITS.items() if kind.legend},
    "log(": "log is the natural logarithm.",
    "[": "A condition in [ ] is 1 if it holds, and else 0.",
}


class Labels(NamedTuple):
    """What the user calls things."""

    # For each feature, its input's name, and the level that it marks; or True if it marks a gap.
    features: list[tuple[str, str | bool | None]]
    targets: list[str]
    classes: list[Any]
    ranges: np.ndarray  # (2, features)
    fills: dict[str, Any] = {}  # what a missing value counts as, where a feature marks those


def to_text(predictor: Predictor, labels: Labels) -> str:
    fits, lines = predictor.fits, _ensemble_heading(predictor, labels)
    for number, (fit, share) in enumerate(zip(fits, predictor.shares, strict=True), 1):
        if share:
            lines += [f"# Network {number}, with a share of {share:.3g}:"] * (len(fits) > 1)
            precision = Precision.of(fit.network.compact, noise_of(fit), labels.ranges)
            lines += Writer(fit.network, precision, labels).lines()
    notes = _probabilities(fits[0], labels) if labels.classes else []
    notes += [note for sign, note in _LEGEND.items() if any(sign in line for line in lines)]
    notes += [
        f"Where {_name(name)} is missing, it counts as {_name(fill)}."
        for name, fill in labels.fills.items()
        if any(f"[{_name(name)} is missing]" in line for line in lines)
    ]
    return "\n".join([*lines, *(f"# {note}" for note in notes)]) + "\n"


def _ensemble_heading(predictor: Predictor, labels: Labels) -> list[str]:
    blend, mean = predictor.blend, "the mean of these networks, weighted by their shares"
    if blend is None:
        return [f"# The prediction is {mean}."] * (len(predictor.fits) > 1)
    gains = ", ".join(f"{gain:.3g}" for gain in blend.gains[: 1 if labels.classes else None])
    text = (
        f"A class's final score is {gains} times the logarithm of its probability under {mean}."
        if labels.classes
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


class Writer:
    """After ``lines``, ``constants`` has a name and the value of each fitted number in them."""

    def __init__(self, network: Network, precision: Precision, labels: Labels) -> None:
        self.network, self.labels, self.letter = network.compact, labels, _unused_letter(labels)
        self.precision = precision
        self.nodes = [_Node("1"), *map(self._input, range(self.network.structure.n_inputs))]
        self.definitions: list[str] = []
        self.constants: list[tuple[str, float]] = []

    def lines(self) -> list[str]:
        structure, results, classes = self.network.structure, [], self.labels.classes
        scores = [f"score({_name(label)})" for label in classes[-structure.n_outputs :]]
        names = scores or [*map(_name, self.labels.targets)]
        uses = Counter(source for unit in structure.units for source in set(unit.sources))
        for index, (node, unit, weights) in enumerate(structure.walk(self.network.weights)):
            if index >= structure.n_hidden:
                results += self._output(index, unit, weights, names[index - structure.n_hidden])
                continue
            product = unit.kind == "product"
            made = self._product(index, unit) if product else self._hidden(index, unit, weights)
            if limits := self.network.limits.get(index):
                top = (limits[1] if product else UNITS[unit.kind].value(limits[1])) / made.factor
                text = f"min({made.text}, {top:.6g})"
                made = made._replace(text=f"max({text}, {-top:.6g})" if product else text)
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
        name, level = self.labels.features[inputs.columns[index]]
        state = "is missing" if level is True else f"= {_name(level)}"
        text, base = _name(name) if level is None else f"[{_name(name)} {state}]", ""
        transform = inputs.transforms.get(index)
        if isinstance(transform, Log):
            text, base = f"log({text})", text
        elif isinstance(transform, Step):
            text = f"[{text} > {transform.threshold:.12g}]"
        elif isinstance(transform, Ramp):
            rise = _number(float(f"{transform.end - transform.start:.12g}"))
            text = f"min(max({_less(text, transform.start)} / {rise}, 0), 1)"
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
                step = self.precision.step(index, self.precision.values[source])
                terms.append((rounded(weight * node.factor, gain * node.factor * step), node))
                constant -= terms[-1][0] * node.centre
        return constant, terms

    def _hidden(self, index: int, unit: Unit, weights: np.ndarray) -> _Node:
        (constant, terms), step = self._sum(index, unit, weights), self.precision.step(index)
        earlier = sum(other.kind == unit.kind for other in self.network.structure.units[:index])
        template, place = UNITS[unit.kind].printed, f"{unit.kind} {earlier + 1}: "
        if unit.kind == "exp" and abs(constant) < _MOST_FOLDED_EXPONENT:
            alone = self.network.structure.n_hidden == 1 and all(node.base for _, node in terms)
            self._note("" if alone else place, terms, powers=True)
            return _Node(_exponential(terms), math.exp(constant))
        if len(terms) != 1:
            self._note(place, terms, intercept=constant)
            return _Node(template.format(_written(rounded(constant, step, 0), terms)))
        ((gain, node),) = terms
        offset = _less(node.text, rounded(-constant / gain, step / abs(gain), 0))
        self._note(place, terms * (unit.kind != "square"), centre=-constant / gain)
        if unit.kind == "square":
            bare = offset == node.text and not offset.isidentifier()
            return _Node(f"({offset})^2" if bare else f"{offset}^2", gain**2)
        return _Node(template.format(f"{_number(gain)} * {offset}"))

    def _note(
        self, place: str, terms: list[tuple[float, _Node]], powers: bool = False, **others: float
    ) -> None:
        """A term's constant is named by what it multiplies."""
        self.constants += [(place + name, value) for name, value in others.items()]
        for weight, node in terms:
            name = f"exponent of {node.base}" if powers and node.base else node.text
            self.constants.append((place + name.replace("\t", " "), weight))

    def _product(self, index: int, unit: Unit) -> _Node:
        texts, factor = [], 1.0
        for source, repeats in groupby(unit.sources):
            node, power, others = self.nodes[source], len(list(repeats)), list(unit.sources)
            others.remove(source)
            slope = power * node.factor * self.precision.values[others].prod(axis=0)
            text = _less(node.text, rounded(node.centre, self.precision.step(index, slope), 0))
            if power > 1:
                bare = text == node.text and not text.isidentifier()
                text = f"({text})^{power}" if bare else f"{text}^{power}"
            texts.append(text)
            factor *= node.factor**power
        return _Node(" * ".join(texts), factor)

    def _output(self, index: int, unit: Unit, weights: np.ndarray, name: str) -> list[str]:
        network, k = self.network, index - self.network.structure.n_hidden
        scale, centre = network.targets.scale[k], network.targets.centre[k]
        squashed = network.output_activation == "logistic" and not self.labels.classes
        gain, offset = (1.0, 0.0) if squashed else (scale, centre)
        constant, terms = self._sum(index, unit, weights, gain, offset)
        step, link = gain * self.precision.step(index), network.targets.transforms.get(k)
        text = _written(rounded(constant, step, 0 if terms else 3), terms)
        if squashed:
            text = _written(centre, [(scale, _Node(f"logistic({self._define(text)})"))])
        folds = isinstance(link, LogLink) and abs(constant) < _MOST_FOLDED_EXPONENT
        first = {"factor": math.exp(constant)} if folds else {"intercept": constant}
        if not (folds or BIAS in unit.sources or constant):
            first = {}
        self._note(f"{name}: " * (network.structure.n_outputs > 1), terms, folds, **first)
        match link:
            case LogLink(ceiling):
                text = f"exp({text})"
                if folds:
                    factor = math.exp(constant)
                    text = _number(rounded(factor, step * factor, 1 if terms else 3))
                    text += f" * {_exponential(terms)}" if terms else ""
                sums = self.precision.values[k - network.structure.n_outputs]
                if sums.max() * scale + centre > ceiling:
                    text = f"min({text}, {math.exp(ceiling):.6g})"
            case Rectifier(floor, 0):
                text = f"max({text}, {_number(floor)})"
            case Rectifier(_, width):
                text = f"{_number(width)} * softplus(({text}) / {_number(width)})"
            case WarpLink(origin, width, _, factor):
                text = _written(origin, [(factor * width, _Node(f"sinh({self._define(text)})"))])
        return [_wrapped(f"{name} = {text}")]


def _probabilities(fit: Fit, labels: Labels) -> list[str]:
    if fit.network.output_activation == "softmax":
        rule = "The probability of a class is exp(its score), over the sum of that for all classes."
    elif fit.network.structure.n_outputs == 1:
        score = f"score({_name(labels.classes[1])})"
        rule = f"The probability of that class is 1 / (1 + exp(-{score}))."
    else:
        return ["The class with the highest score is predicted."]
    return [
        rule,
        f"A probability below {fit.least_probability:.3g} is raised to that, "
        "and all are scaled to add up to 1.",
    ]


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


def _unused_letter(labels: Labels) -> str:
    """To name the hidden units with."""
    stems = {str(name).rstrip("0123456789") for name in [*dict(labels.features), *labels.targets]}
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
