"""Each kind of unit over a tile. The instructions are written from the table of units."""

from typing import Any

import numpy as np
from numba import types
from numba.core import cgutils

from evonet.core.expression import apply
from evonet.core.kernels.compiling import lean_kernel
from evonet.core.kernels.elementary import Writer
from evonet.core.kernels.simd import VectorType, address, intrinsic
from evonet.core.kernels.tiles import NOTHING
from evonet.core.units import CODES, UNITS


@intrinsic
def _activate_line(_: Any, kind: Any, lines: Any, slopes: Any, line: Any, count: Any) -> Any:
    """A loop for each kind. ``slopes`` is None where they are not wanted."""
    vector, z = VectorType(lines.dtype), apply("z")

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        code, values, wanted, j, stop = arguments
        start, step, end = stop.type(0), stop.type(vector.lanes), builder.append_basic_block()
        choice = builder.switch(code, end)
        for name, unit in UNITS.items():
            choice.add_case(code.type(CODES[name]), case := builder.append_basic_block())
            builder.position_at_end(case)
            with cgutils.for_range_slice(builder, start, stop, step) as (r, _):
                place, value = address(context, builder, lines, values, j, r), unit.value(z)
                writer, known = Writer(builder, vector), {z: builder.load(place, align=4)}
                builder.store(writer.write(value, known), place, align=4)
                if slopes != types.none:
                    place = address(context, builder, slopes, wanted, j, r)
                    builder.store(writer.write(unit.slope(z, value), known), place, align=4)
            builder.branch(end)
        builder.position_at_end(end)

    return types.void(types.intp, lines, slopes, types.intp, types.intp), generate


@lean_kernel
def activate(kind: int, lines: np.ndarray, slopes: np.ndarray, count: int) -> None:
    """Replace each line's sums with the unit's values. Fill ``slopes`` too, unless it is empty."""
    for j in range(len(lines)):
        if len(slopes):
            _activate_line(kind, lines, slopes, j, count)
        else:
            _activate_line(kind, lines, None, j, count)


def activated(kind: str, sums: np.ndarray) -> np.ndarray:
    """Apply a kind of unit in place, to lines as wide as ``padded`` makes them."""
    activate(CODES[kind], sums, NOTHING, sums.shape[1])
    return sums
