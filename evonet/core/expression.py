"""A formula as a graph of elementary operations. The kernels and every export walk these."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

# An argument is an expression or a number. An array of numbers makes one value for each of them,
# until "dot" adds those up.
type Value = Expression | float | np.ndarray


@dataclass(frozen=True, eq=False)
class Expression:
    operation: str
    arguments: tuple[Any, ...] = ()

    __array_ufunc__ = None  # NumPy then leaves its operators to those below

    def __add__(self, other: Value) -> Expression:
        return apply("add", self, other)

    def __radd__(self, other: Value) -> Expression:
        return apply("add", other, self)

    def __sub__(self, other: Value) -> Expression:
        return apply("subtract", self, other)

    def __rsub__(self, other: Value) -> Expression:
        return apply("subtract", other, self)

    def __mul__(self, other: Value) -> Expression:
        return apply("multiply", self, other)

    def __rmul__(self, other: Value) -> Expression:
        return apply("multiply", other, self)

    def __truediv__(self, other: Value) -> Expression:
        return apply("divide", self, other)

    def __rtruediv__(self, other: Value) -> Expression:
        return apply("divide", other, self)


def apply(operation: str, *arguments: Any) -> Expression:
    return Expression(operation, arguments)


def linear(bias: float, weights: Iterable[float], values: Sequence[Value]) -> Expression:
    """bias + Σ weight·value."""
    return apply("linear", bias, tuple(weights), *values)


_OF_NUMBERS: dict[str, Callable[..., Any]] = {
    "exp": np.exp, "log": np.log, "sin": np.sin, "tanh": np.tanh, "asinh": np.arcsinh,
    "abs": np.abs, "max": np.maximum, "min": np.minimum, "above": lambda a, b: 1.0 * (a > b),
}  # fmt: skip


def _call(operation: str, *arguments: Any) -> Any:
    """An expression of expressions, and a number of numbers: so one formula serves for both."""
    symbolic = any(isinstance(argument, Expression) for argument in arguments)
    return apply(operation, *arguments) if symbolic else _OF_NUMBERS[operation](*arguments)


exp, log, sin, tanh, asinh, absolute, maximum, minimum, above = (
    partial(_call, operation) for operation in _OF_NUMBERS
)
