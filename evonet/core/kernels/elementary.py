"""Elementary functions of a vector, as exact as its precision. numba has them for numbers only."""

import math
from collections.abc import Sequence
from typing import Any

from llvmlite import ir
from numba.core.cgutils import get_or_insert_function

from evonet.core.expression import Expression
from evonet.core.kernels.simd import COMPARISONS, FUSE, VectorType, intrinsic
from evonet.core.units import EXP_REACH

# tanh x ≈ x·P(x²)/Q(x²): a minimax fit on ±7, within 3e-6 everywhere once x is clipped to that.
_TANH_REACH = 7.0
_TANH_P = 0.999995687, 0.123021673, 0.00227697504, 3.92994718e-06
_TANH_Q = 1.0, 0.456340156, 0.021072115, 0.000142349338
_ARITHMETIC = {"add": "fadd", "subtract": "fsub", "multiply": "fmul", "divide": "fdiv"}


class Writer:
    """Writes the instructions for one kind of vector."""

    def __init__(self, builder: Any, vector: VectorType) -> None:
        self.builder, self.vector, self.constant = builder, vector, vector.constant
        self.mantissa, self.bias = (23, 127) if vector.single else (52, 1023)

    def write(self, node: Any, known: dict[Expression, Any]) -> Any:
        """An expression or a number. ``known`` has the values that are written already."""
        if not isinstance(node, Expression):
            return self.constant(float(node))
        if node not in known:
            name, parts = (
                node.operation,
                [self.write(argument, known) for argument in node.arguments],
            )
            if name in _ARITHMETIC:
                known[node] = getattr(self.builder, _ARITHMETIC[name])(*parts, flags=FUSE)
            elif name in COMPARISONS:
                known[node] = COMPARISONS[name](self.builder, *parts)
            else:
                known[node] = getattr(self, name)(*parts)
        return known[node]

    def abs(self, x: Any) -> Any:
        return COMPARISONS["max"](self.builder, x, self.builder.fneg(x))

    def exp(self, x: Any) -> Any:
        builder, vector = self.builder, self.vector
        octaves = builder.fmul(self._clip(x, EXP_REACH), self.constant(math.log2(math.e)))
        # Adding this rounds to a whole number, and leaves its biased exponent in the low bits.
        rounder = self.constant(1.5 * 2.0**self.mantissa + self.bias)
        shifted = builder.fadd(octaves, rounder)
        fraction = builder.fsub(octaves, builder.fsub(shifted, rounder))
        power = builder.shl(builder.bitcast(shifted, vector.integers), self.constant(self.mantissa))
        series = [math.log(2) ** k / math.factorial(k) for k in range(7 if vector.single else 13)]
        remainder = self._polynomial(fraction, series)
        return builder.fmul(builder.bitcast(power, vector.floats), remainder, flags=FUSE)

    def log(self, x: Any) -> Any:
        """For x > 0: x = 2^e·m with m within a factor √2 of 1; log m = 2·atanh((m − 1)/(m + 1))."""
        builder, vector = self.builder, self.vector
        shift, one = self.constant(self.mantissa), self.constant(1.0)
        raised = builder.bitcast(builder.fmul(x, self.constant(math.sqrt(2))), vector.integers)
        e = builder.sub(builder.lshr(raised, shift), self.constant(self.bias))
        bits = builder.sub(builder.bitcast(x, vector.integers), builder.shl(e, shift))
        m = builder.bitcast(bits, vector.floats)
        s = builder.fdiv(builder.fsub(m, one), builder.fadd(m, one))
        series = [2 / (2 * k + 1) for k in range(4 if vector.single else 10)]
        log_m = builder.fmul(s, self._polynomial(builder.fmul(s, s), series))
        octaves = builder.fmul(builder.sitofp(e, vector.floats), self.constant(math.log(2)))
        return builder.fadd(octaves, log_m)

    def tanh(self, x: Any) -> Any:
        builder, one = self.builder, self.constant(1.0)
        if not self.vector.single:
            growth = self.exp(builder.fadd(x, x))
            return builder.fdiv(builder.fsub(growth, one), builder.fadd(growth, one))
        x = self._clip(x, _TANH_REACH)
        # As x·(c + R/Q) with Q monic, which trades two multiplications for additions.
        quotient = _TANH_P[-1] / _TANH_Q[-1]
        remainder = [p - quotient * q for p, q in zip(_TANH_P[:-1], _TANH_Q, strict=False)]
        square = builder.fmul(x, x)
        above, below = (
            self._polynomial(square, [term / _TANH_Q[-1] for term in terms])
            for terms in (remainder, _TANH_Q)
        )
        ratio = builder.fadd(builder.fdiv(above, below), self.constant(quotient))
        return builder.fmul(x, ratio)

    def sin(self, x: Any) -> Any:
        """sin x = (−1)^k·sin(x − k·π), for the whole k that is nearest to x/π."""
        builder, vector = self.builder, self.vector
        turns = builder.fmul(x, self.constant(1 / math.pi))
        rounder = self.constant(1.5 * 2.0**self.mantissa)  # leaves k in the low bits, as in exp
        shifted = builder.fadd(turns, rounder)
        fraction = builder.fsub(turns, builder.fsub(shifted, rounder))
        powers = range(1, 13 if vector.single else 21, 2)
        series = [(-1) ** (k // 2) * math.pi**k / math.factorial(k) for k in powers]
        value = builder.fmul(fraction, self._polynomial(builder.fmul(fraction, fraction), series))
        sign_bit = self.constant(vector.dtype.bitwidth - 1)
        sign = builder.shl(builder.bitcast(shifted, vector.integers), sign_bit)
        signed = builder.xor(builder.bitcast(value, vector.integers), sign)
        return builder.bitcast(signed, vector.floats)

    def sqrt(self, x: Any) -> Any:
        vector = self.vector
        name = f"llvm.sqrt.v{vector.lanes}f{vector.dtype.bitwidth}"
        kind = ir.FunctionType(vector.floats, [vector.floats])
        return self.builder.call(get_or_insert_function(self.builder.module, kind, name), [x])

    def _clip(self, x: Any, reach: float) -> Any:
        for comparison, bound in ("<", self.constant(-reach)), (">", self.constant(reach)):
            x = self.builder.select(self.builder.fcmp_ordered(comparison, x, bound), bound, x)
        return x

    def _polynomial(self, x: Any, coefficients: Sequence[float]) -> Any:
        result = self.constant(coefficients[-1])
        for coefficient in reversed(coefficients[:-1]):
            product = self.builder.fmul(result, x, flags=FUSE)
            result = self.builder.fadd(product, self.constant(coefficient), flags=FUSE)
        return result


def _of_a_vector(write: Any) -> Any:
    @intrinsic
    def function(_: Any, vector: Any) -> Any:
        def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            return write(Writer(builder, vector), arguments[0])

        return vector(vector), generate

    return function


exp, log, sqrt = map(_of_a_vector, (Writer.exp, Writer.log, Writer.sqrt))
