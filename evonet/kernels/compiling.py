"""How every kernel is compiled."""

from collections.abc import Callable
from typing import Any

import numba

# Serial and free of the GIL: numba's own threading is unsafe after a fork and from threads.
_OPTIONS: dict[str, Any] = {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}


def kernel(function: Callable[..., Any]) -> Any:
    """Compile a function that Python calls, keeping the result on disk where that is possible."""
    try:
        return numba.njit(cache=True, **_OPTIONS)(function)
    except RuntimeError:  # no folder is writable
        return numba.njit(**_OPTIONS)(function)


def subroutine(function: Callable[..., Any]) -> Any:
    """Compile a function that only kernels call. Inlining it saves counting references."""
    inlined: dict[str, Any] = {"no_cpython_wrapper": True, "forceinline": True}
    return numba.njit(**_OPTIONS, **inlined)(function)
