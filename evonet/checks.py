"""Checks of parameters, whose messages name the parameter, its value and what is allowed."""

import math
from collections.abc import Collection
from numbers import Integral, Real
from typing import Any


def require(name: str, value: Any, holds: bool, allowed: str) -> None:
    if not holds:
        raise ValueError(f"{name} must be {allowed}; got {value!r}.")


def is_integer(value: Any) -> bool:
    return isinstance(value, Integral) and not isinstance(value, bool)


def is_among(value: Any, options: Collection[str | None]) -> bool:
    return (value is None or isinstance(value, str)) and value in options


def check_choice(name: str, value: Any, options: Collection[str | None]) -> None:
    require(name, value, is_among(value, options), "one of " + ", ".join(map(repr, options)))


def check_number(
    name: str,
    value: Any,
    low: float,
    high: float = math.inf,
    *,
    whole: bool = False,
    above: bool = False,
    also: Collection[str | None] = (),
) -> None:
    """Check for a finite number from ``low`` (or ``above`` it) to ``high``, or one of ``also``."""
    if is_among(value, also):
        return
    number = is_integer(value) if whole else isinstance(value, Real) and not isinstance(value, bool)
    holds = number and low <= value <= high and value < math.inf and not (above and value == low)
    allowed = f"{'an integer' if whole else 'a number'} {'above' if above else 'of at least'} {low}"
    if high < math.inf:
        allowed += f" and at most {high}"
    require(name, value, holds, ", or ".join([allowed, *map(repr, also)]))


def check_flag(name: str, value: Any) -> None:
    require(name, value, not isinstance(value, str) and value in (True, False), "True or False")


def check_level(level: Any) -> None:
    holds = isinstance(level, Real) and 0 < float(level) < 1
    require("level", level, holds, "between 0 and 1, such as 0.9")
