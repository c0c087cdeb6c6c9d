"""How every kernel is compiled."""

import hashlib
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numba

# Serial and free of the GIL: numba's own threading is unsafe after a fork and from threads.
_OPTIONS: dict[str, Any] = {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}
_FOLDER = Path(__file__).parent
_SOURCES = [*sorted(_FOLDER.glob("*.py")), _FOLDER.parent / "units.py"]
_EDITION = hashlib.sha256(b"".join(map(Path.read_bytes, _SOURCES))).hexdigest()[:8]


def kernel(function: Callable[..., Any], allocates: bool = True) -> Any:
    """Compile a function that Python calls, keeping the result on disk where that is possible."""
    # numba's cache watches only the kernel's own file, so it would miss a changed subroutine.
    # It names its files after the function, and this name changes with any of the sources.
    function.__qualname__ += f"_{_EDITION}"
    options: dict[str, Any] = _OPTIONS | {"_nrt": allocates}
    try:
        return numba.njit(cache=True, **options)(function)
    except RuntimeError:  # no folder is writable
        return numba.njit(**options)(function)


def lean_kernel(function: Callable[..., Any]) -> Any:
    """A kernel that makes no arrays, and so need not count references to them."""
    return kernel(function, allocates=False)


def subroutine(function: Callable[..., Any], allocates: bool = False) -> Any:
    """Compile a function that only kernels call, and that is inlined in them."""
    options: dict[str, Any] = {"no_cpython_wrapper": True, "forceinline": True, "_nrt": allocates}
    return numba.njit(**_OPTIONS, **options)(function)


def allocator(function: Callable[..., Any]) -> Any:
    """A subroutine that makes arrays."""
    return subroutine(function, allocates=True)
