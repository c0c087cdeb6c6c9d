"""The kinds of hidden unit. The kernels, the search, the text and the exports read this table."""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

from evonet.core.expression import above, absolute, exp, log, maximum, minimum, sin, tanh

EXP_REACH = 41.0  # far past saturation, and it keeps products clear of slow subnormal numbers


class Kind(NamedTuple):
    """A function of z, the weighted sum of a unit's sources."""

    value: Callable[[Any], Any]
    slope: Callable[[Any, Any], Any]  # of z and the value
    printed: str
    gains: tuple[float, float]  # the least and the greatest deviation of z, in a new unit
    frequency: int  # how often a graph tries it, unless it is named
    legend: str = ""  # what the printed name means, if a reader may not know
    steepness: float = 1.0  # how much larger than tanh's its weights are, for the same curve


UNITS = {
    "tanh": Kind(tanh, lambda z, v: 1 - v * v, "tanh({})", (0.5, 8.0), 4),
    "logistic": Kind(
        lambda z: 0.5 * tanh(0.5 * z) + 0.5,
        lambda z, v: v * (1 - v),
        "logistic({})", (1.0, 16.0), 0, "logistic(z) is 1 / (1 + exp(-z)).", 2.0,
    ),
    "relu": Kind(lambda z: maximum(z, 0), lambda z, v: above(z, 0), "max({}, 0)", (1.0, 1.0), 0),
    "softplus": Kind(
        lambda z: maximum(z, 0) + log(1 + exp(0 - absolute(z))),
        lambda z, v: exp(z - v),
        "softplus({})", (1.0, 12.0), 3, "softplus(z) is log(1 + exp(z)).",
    ),
    "gaussian": Kind(
        lambda z: exp(0 - z * z), lambda z, v: -2 * z * v, "exp(-({})^2)", (0.4, 4.0), 2
    ),
    "exp": Kind(lambda z: exp(minimum(z, EXP_REACH)), lambda z, v: v, "exp({})", (0.2, 1.5), 2),
    "square": Kind(lambda z: z * z, lambda z, v: 2 * z, "({})^2", (0.7, 0.7), 1),
    "sin": Kind(sin, lambda z, v: sin(z + math.pi / 2), "sin({})", (0.7, 5.0), 2),
}  # fmt: skip

# The kernels know a kind by its number. An output is a plain sum, and a product has no weights.
CODES = {name: code for code, name in enumerate(["identity", "product", *UNITS])}
IDENTITY, PRODUCT = CODES["identity"], CODES["product"]
