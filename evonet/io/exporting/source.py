"""The model's expression, written step by step in any language."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np

from evonet.core.expression import Expression
from evonet.io.exporting.formula import expressions
from evonet.model import Model
from evonet.tables.encoder import Input

_MOST_TERMS = 100  # in one step: Excel limits a formula's length, and Python a sum's depth
_SUM, _PRODUCT, _ATOM = range(3)  # how tightly a text holds together
_BINDINGS = {"add": _SUM, "subtract": _SUM, "multiply": _PRODUCT, "divide": _PRODUCT}


class Dialect:
    """How a language writes each operation. The defaults read as plain mathematics.

    An input's ``cell`` is read by the template "raw"; or, with its ``fill`` for a missing value,
    by "number" or "category". Every dialect adds "missing" and "level", which give 1 or 0.
    """

    templates = {
        **{name: name + "({0})" for name in ("exp", "log", "sin", "tanh", "asinh", "abs")},
        "max": "max({0}, {1})",
        "min": "min({0}, {1})",
        "above": "({0} > {1})",
        "add": "{0} + {1}",
        "subtract": "{0} - {1}",
        "multiply": "{0} * {1}",
        "divide": "{0} / {1}",
        **dict.fromkeys(["raw", "number", "category"], "{0}"),
    }

    def number(self, value: float) -> str:
        return repr(float(value))

    def variable(self, letter: str, index: int) -> str:
        return f"{letter}{index}"

    def cell(self, index: int) -> str:
        """The user's input with this index."""
        return self.variable("x", index + 1)

    def literal(self, value: Any) -> str:
        """A name, a class, a level or a fill."""
        return str(value)

    def fill(self, item: Input) -> str:
        return self.literal(item.fill)

    def level(self, item: Input, place: int) -> str:
        return self.literal(item.levels[place])

    def sum(self, terms: Sequence[str]) -> str:
        return terms[0] + "".join(f" - {t[1:]}" if t[0] == "-" else f" + {t}" for t in terms[1:])


def write_source(model: Model, dialect: Dialect) -> tuple[list[tuple[str, str]], list[str]]:
    """Each variable with what it equals; and those that hold the targets or the probabilities."""
    writer = _Writer(model, dialect, outputs := expressions(model))
    texts = [writer.text(output) for output in outputs]
    return writer.steps, [writer.let("y", text) for text in texts]


class _Writer:
    """A value gets a variable if it is used twice, or is a term of a weighted sum."""

    def __init__(self, model: Model, dialect: Dialect, outputs: Sequence[Expression]) -> None:
        self.inputs, self.dialect = model.inputs, dialect
        self.steps: list[tuple[str, str]] = []
        self.uses: Counter[Expression] = Counter()
        self.counts: Counter[str] = Counter()
        self.arrays: set[Expression] = set()  # those that have a value for each place
        self.names: dict[tuple[Expression, int], str] = {}
        for output in outputs:
            self._survey(output)

    def let(self, letter: str, text: str) -> str:
        self.counts[letter] += 1
        self.steps.append((self.dialect.variable(letter, self.counts[letter]), text))
        return self.steps[-1][0]

    def text(self, node: Any, place: int = 0, binding: int = _SUM, named: bool = False) -> str:
        """In brackets, if it holds together less tightly than ``binding``."""
        if not isinstance(node, Expression):
            text = self.dialect.number(node[place] if np.ndim(node) else node)
            return f"({text})" if binding and text[0] == "-" else text
        if (key := (node, place * (node in self.arrays))) not in self.names:
            text, tightness = self._written(node, place)
            if not (named or self.uses[node] > 1 or node.operation == "input"):
                return f"({text})" if tightness < binding else text
            self.names[key] = self.let("v" if node.operation == "input" else "h", text)
        return self.names[key]

    def _written(self, node: Expression, place: int) -> tuple[str, int]:
        dialect, templates = self.dialect, self.dialect.templates
        match node.operation, node.arguments:
            case "input", [index] if self.inputs[index].fill is None:
                return templates["raw"].format(dialect.cell(index)), _SUM
            case "input", [index]:
                template = templates["category" if self.inputs[index].levels else "number"]
                return template.format(dialect.cell(index), dialect.fill(self.inputs[index])), _SUM
            case "missing", [index]:
                return templates["missing"].format(dialect.cell(index)), _ATOM
            case "level", [value, index, level]:
                text = dialect.level(self.inputs[index], level)
                return templates["level"].format(self.text(value), text), _ATOM
            case "sum", terms:
                return self._sum([self.text(term, place, _PRODUCT) for term in terms]), _SUM
            case "linear", [bias, weights, *values]:
                values = [self.text(value, named=True) for value in values]
                return self._weighted(bias, weights, values), _SUM
            case "dot", [array, weights]:
                values = [self.text(array, j, named=True) for j in range(len(weights))]
                return self._weighted(0, weights, values), _SUM
        tightness = _BINDINGS.get(node.operation, _ATOM)
        bindings = (tightness, tightness + 1) if tightness < _ATOM else (_SUM, _SUM)
        parts = [self.text(a, place, b) for a, b in zip(node.arguments, bindings, strict=False)]
        return templates[node.operation].format(*parts), tightness

    def _weighted(self, bias: float, weights: Sequence[float], values: list[str]) -> str:
        number, times = self.dialect.number, self.dialect.templates["multiply"].format
        terms = [number(bias)] * bool(bias or not values)
        return self._sum([*terms, *map(times, map(number, weights), values, strict=False)])

    def _sum(self, terms: Sequence[str]) -> str:
        if len(terms) <= _MOST_TERMS:
            return self.dialect.sum(terms)
        parts = (terms[i : i + _MOST_TERMS] for i in range(0, len(terms), _MOST_TERMS))
        return self._sum([self.let("s", self._sum(part)) for part in parts])

    def _survey(self, node: Expression) -> None:
        self.uses[node] += 1
        for argument in node.arguments if self.uses[node] == 1 else ():
            if expression := isinstance(argument, Expression):
                self._survey(argument)
            varies = argument in self.arrays if expression else isinstance(argument, np.ndarray)
            if varies and node.operation != "dot":
                self.arrays.add(node)
