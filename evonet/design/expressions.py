"""A user's formulas over the inputs and outputs. They are parsed, and never run as code."""

import ast
import operator
import re
from collections.abc import Callable
from functools import reduce
from typing import Any, NamedTuple, NoReturn

import numpy as np

from evonet.design.intervals import chosen_interval
from evonet.model import Model
from evonet.tables.columns import listed, named
from evonet.tables.values import is_number

Formula = Callable[[np.ndarray], np.ndarray]  # of a table with the inputs, and then the outputs
_NUMBER = re.compile(r"(?:\d+\.?\d*|\.\d+)(?:[eE][+-]?\d+)?", re.ASCII)
_SIGN = re.compile(r"\*\*|[<>=!]=|[-+*/^(),<>=≤≥≠×−]|(?:abs|min|max|log|exp|sqrt)(?=\s*\()")
_BOUND = re.compile(r"(lower|upper)_(\d\d?(?:\.\d+)?)\s*\(\s*", re.ASCII)
_QUOTED = re.compile(r"`([^`]*)`|'([^']*)'|\"([^\"]*)\"")
_SPELLINGS = {"^": "**", "=": "==", "≤": "<=", "≥": ">=", "≠": "!=", "×": "*", "−": "-"}
_OPERATORS: dict[type, Callable[..., Any]] = {
    ast.Add: np.add, ast.Sub: np.subtract, ast.Mult: np.multiply, ast.Div: np.divide,
    ast.Pow: np.power, ast.USub: np.negative, ast.UAdd: np.positive,
}  # fmt: skip
_FUNCTIONS = {"abs": np.abs, "log": np.log, "exp": np.exp, "sqrt": np.sqrt}
_EXTREMES = {"min": np.minimum, "max": np.maximum}
_SIGNS = {ast.Lt: "<", ast.LtE: "<=", ast.Gt: ">", ast.GtE: ">=", ast.Eq: "==", ast.NotEq: "!="}
_LONGEST = 2000


class Comparison(NamedTuple):
    text: str  # of the whole requirement
    left: Formula
    sign: str
    right: Formula
    on_outputs: bool

    def gaps(self, table: np.ndarray) -> np.ndarray:
        return self.left(table) - self.right(table)


def comparisons(text: str, model: Model) -> list[Comparison]:
    """Those of one requirement: "15 <= slump <= 25" has two."""
    parser = _Parser(text, model)
    tree = parser.tree
    if isinstance(tree, ast.Name) and parser.is_condition:
        return [Comparison(text, parser.formula(tree), ">=", _constant(1.0), False)]
    if not isinstance(tree, ast.Compare):
        parser.refuse("it compares nothing. Write it as, for example, a + b <= 10")
    sides = [parser.formula(side) for side in [tree.left, *tree.comparators]]
    return [
        Comparison(text, left, _SIGNS[type(sign)], right, parser.on_outputs)
        for left, sign, right in zip(sides, tree.ops, sides[1:], strict=False)
    ]


def quantity(text: str, model: Model) -> Formula:
    parser = _Parser(text, model)
    return parser.formula(parser.tree)


class _Parser:
    """Each name and number becomes a placeholder, so that Python's grammar can do the rest."""

    def __init__(self, text: str, model: Model) -> None:
        self.text, self.model = text, model
        self.names = [*model.input_names, *model.output_names]
        self.leaves: list[Formula] = []
        self.on_outputs = self.is_condition = False
        if not isinstance(text, str) or len(text) > _LONGEST:
            self.refuse(f"it must be text, of at most {_LONGEST} characters")
        tokens, rest = [], text.strip()
        while rest:
            token, rest = self._token(rest)
            tokens.append(token)
        try:
            self.tree = ast.parse(" ".join(tokens), mode="eval").body
        except SyntaxError, RecursionError, MemoryError:
            self.refuse("a sign or a bracket is missing, or out of place")

    def refuse(self, reason: str) -> NoReturn:
        raise ValueError(f"Cannot read {self.text!r}: {reason}.")

    def formula(self, node: ast.expr, depth: int = 0) -> Formula:
        function: Any = None
        match node:
            case ast.Name(name) if name.startswith("_"):
                return self.leaves[int(name[1:])]
            case ast.BinOp(left, sign, right):
                function, parts = _OPERATORS.get(type(sign)), [left, right]
            case ast.UnaryOp(sign, operand):
                function, parts = _OPERATORS.get(type(sign)), [operand]
            case ast.Call(ast.Name(name), [argument], []) if name in _FUNCTIONS:
                function, parts = _FUNCTIONS[name], [argument]
            case ast.Call(ast.Name(name), [_, *_] as parts, []) if name in _EXTREMES:
                function = lambda *values: reduce(_EXTREMES[name], values)  # noqa: E731
        if function is None or depth > _LONGEST // 10:
            self.refuse("it may hold only + - * / ^, abs, min, max, log, exp and sqrt")
        inner = [self.formula(part, depth + 1) for part in parts]
        return lambda table: function(*(part(table) for part in inner))

    def _token(self, text: str) -> tuple[str, str]:
        """The next token, and the text after it."""
        name, rest = _leading(text, self.names)
        if name is not None:
            return self._variable(self.names.index(name), rest)
        if found := _BOUND.match(text):
            return self._bound(found[1] == "upper", float(found[2]) / 100, text[found.end() :])
        if found := _NUMBER.match(text):
            return self._leaf(_constant(float(found[0]))), text[found.end() :].lstrip()
        if not (found := _SIGN.match(text)):
            word = re.split(r"\s*[-+*/<>=!,]", text)[0] or text[0]
            self.refuse(f"there is no column {word!r}; the columns are {listed(self.names)}")
        return _SPELLINGS.get(found[0], found[0]), text[found.end() :].lstrip()

    def _variable(self, index: int, rest: str) -> tuple[str, str]:
        """A category stands only in a condition, which is 1 where it holds, and else 0."""
        inputs = self.model.inputs
        self.on_outputs |= index >= len(inputs)
        if index >= len(inputs) or not (levels := inputs[index].levels):
            return self._leaf(lambda table: table[:, index]), rest
        sign = re.match(r"(==?|!=|≠)\s*", rest)
        level, rest = _leading(rest[sign.end() :], [*levels], True) if sign else (None, rest)
        if sign is None or level is None:
            self.refuse(f"{inputs[index].name!r} must be == or != one of {listed(levels)}")
        self.is_condition, place = True, levels.index(level)
        test = operator.eq if sign[1][0] == "=" else operator.ne
        return self._leaf(lambda table: 1.0 * test(table[:, index], place)), rest

    def _bound(self, upper: bool, level: float, text: str) -> tuple[str, str]:
        """An end of a target's interval, such as lower_90(strength)."""
        model, (name, rest) = self.model, _leading(text, self.model.output_names)
        if model.classes or name is None or not rest.startswith(")") or not level:
            targets = "a regressor's target" if model.classes else listed(model.target_names)
            self.refuse(f"a bound is written as lower_90(name) or upper_95(name), for {targets}")
        self.on_outputs, target = True, model.output_names.index(name)

        def formula(table: np.ndarray) -> np.ndarray:
            return chosen_interval(model, table[:, : len(model.inputs)], level)[
                int(upper), :, target
            ]

        return self._leaf(formula), rest[1:].lstrip()

    def _leaf(self, formula: Formula) -> str:
        self.leaves.append(formula)
        return f"_{len(self.leaves) - 1}"


def _constant(value: float) -> Formula:
    return lambda table: np.full(len(table), value)


def _leading(text: str, names: list[str], numbers: bool = False) -> tuple[str | None, str]:
    """The longest name at the start, and the rest. A name that is a number needs quotes."""
    for name in sorted(names, key=lambda name: (-len(name), not text.startswith(name))):
        found = re.match(rf"{re.escape(name)}(?!(?<=\w)[\w.])", text, re.I)
        if found and (numbers or not is_number(name)):
            return name, text[found.end() :].lstrip()
    if quoted := _QUOTED.match(text):
        return named(names, "".join(quoted.groups(""))), text[quoted.end() :].lstrip()
    return None, text
