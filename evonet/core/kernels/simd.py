"""A numba type for one vector register, so that kernels state their own register blocking.

A vector holds consecutive rows of a table. It supports ``+ - * /`` with vectors and numbers,
and the same source compiles for float32 and float64.
"""

import operator
from collections.abc import Callable, Sequence
from typing import Any

from llvmlite import binding, ir
from numba import config, extending, types
from numba.core import cgutils
from numba.extending import models, overload, register_model

_FEATURES = vars(config)["CPU_FEATURES"]
if _FEATURES is None:
    _FEATURES = binding.get_host_cpu_features().flatten()
REGISTER_BITS = 512 if "+avx512f" in _FEATURES else 256 if "+avx" in _FEATURES else 128

intrinsic: Any = extending.intrinsic  # its type hints miss that callers omit the first argument
Vector = Any  # for annotations: vectors exist only in compiled code
FUSE = ("contract",)  # allows fused multiply-add, and no reordering


class VectorType(types.Type):
    def __init__(self, dtype: Any) -> None:
        self.dtype = dtype
        self.lanes = REGISTER_BITS // dtype.bitwidth
        self.single = dtype.bitwidth == 32
        self.floats = ir.VectorType(ir.FloatType() if self.single else ir.DoubleType(), self.lanes)
        self.integers = ir.VectorType(ir.IntType(dtype.bitwidth), self.lanes)
        super().__init__(f"Vector({dtype})")

    def constant(self, value: float) -> ir.Constant:
        kind = self.integers if isinstance(value, int) else self.floats
        return ir.Constant(kind, [value] * self.lanes)

    def spread(self, context: Any, builder: Any, value: Any, kind: Any) -> Any:
        """``value`` as a vector: a number goes to every lane."""
        if kind == self:
            return value
        number, lane = context.cast(builder, value, kind, self.dtype), ir.IntType(32)
        first = builder.insert_element(self.floats(ir.Undefined), number, lane(0))
        return builder.shuffle_vector(first, first, ir.VectorType(lane, self.lanes)(None))


@register_model(VectorType)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, vector: VectorType) -> None:
        super().__init__(manager, vector, vector.floats)


def address(context: Any, builder: Any, kind: Any, matrix: Any, row: Any, column: Any) -> Any:
    array = context.make_array(kind)(context, builder, matrix)
    pointer = cgutils.get_item_pointer(context, builder, kind, array, [row, column])
    return builder.bitcast(pointer, VectorType(kind.dtype).floats.as_pointer())


@intrinsic
def load(_: Any, matrix: Any, row: Any, column: Any) -> Any:
    """The vector that starts at ``matrix[row, column]``."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load(address(context, builder, matrix, *arguments[:3]), align=4)

    return VectorType(matrix.dtype)(matrix, types.intp, types.intp), generate


@intrinsic
def store(_: Any, matrix: Any, row: Any, column: Any, vector: Any) -> Any:
    """Write a vector from ``matrix[row, column]`` on."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        builder.store(arguments[3], address(context, builder, matrix, *arguments[:3]), align=4)

    return types.void(matrix, types.intp, types.intp, VectorType(matrix.dtype)), generate


@intrinsic
def lanes(_: Any, array: Any) -> Any:
    """How many of the array's numbers one vector holds."""
    count = VectorType(array.dtype).lanes
    return types.intp(array), lambda context, *_: context.get_constant(types.intp, count)


@intrinsic
def zero(_: Any, array: Any) -> Any:
    """A vector of zeros in the array's precision."""
    vector = VectorType(array.dtype)
    return vector(array), lambda *_: vector.constant(0.0)


@intrinsic
def total(_: Any, vector: Any) -> Any:
    """The sum of a vector's lanes."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        number = vector.floats.element
        name = f"llvm.vector.reduce.fadd.v{vector.lanes}f{vector.dtype.bitwidth}"
        kind = ir.FunctionType(number, [number, vector.floats])
        reduce = cgutils.get_or_insert_function(builder.module, kind, name)
        return builder.call(reduce, [number(-0.0), arguments[0]], fastmath=("reassoc",))

    return vector.dtype(vector), generate


def _lanewise(build: Callable[..., Any]) -> Any:
    """A function of two vectors, or of a vector and a number, from its instructions."""

    @intrinsic
    def function(_: Any, a: Any, b: Any) -> Any:
        vector = a if isinstance(a, VectorType) else b

        def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            pairs = zip(arguments, signature.args, strict=True)
            return build(builder, *(vector.spread(context, builder, *pair) for pair in pairs))

        return vector(a, b), generate

    return function


def _define(symbols: Sequence[Any], instruction: str) -> None:
    function = _lanewise(lambda builder, a, b: getattr(builder, instruction)(a, b, flags=FUSE))

    def choose(a, b):  # type: ignore[no-untyped-def]  # numba compares the two signatures
        if isinstance(a, VectorType) or isinstance(b, VectorType):
            return lambda a, b: function(a, b)
        return None

    for symbol in symbols:
        overload(symbol)(choose)


_define([operator.add, operator.iadd], "fadd")
_define([operator.sub, operator.isub], "fsub")
_define([operator.mul], "fmul")
_define([operator.truediv], "fdiv")
COMPARISONS: dict[str, Callable[..., Any]] = {
    "max": lambda builder, a, b: builder.select(builder.fcmp_ordered("<", a, b), b, a),
    "min": lambda builder, a, b: builder.select(builder.fcmp_ordered(">", a, b), b, a),
    "above": lambda builder, a, b: builder.uitofp(builder.fcmp_ordered(">", a, b), a.type),
}
maximum, minimum = _lanewise(COMPARISONS["max"]), _lanewise(COMPARISONS["min"])
