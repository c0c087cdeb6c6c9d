"""Results on stdout; notes and errors on stderr."""

import errno
import functools
import json
import os
import signal
import sys
import warnings
from collections.abc import Callable
from contextlib import ExitStack, suppress
from typing import Any

import typer

CLEAN_UPS = ExitStack()  # what must be undone when the command ends, however it ends


def printable(text: str) -> str:
    """With control characters spelt out, so that a table's text cannot drive the terminal."""
    return "".join(c if c.isprintable() or c == "\n" else repr(c)[1:-1] for c in text)


def say(text: str = "") -> None:
    emit(printable(text) + "\n")


def emit(text: str) -> None:
    """UTF-8 whatever the locale, since the text may be a file that another program reads."""
    try:
        sys.stdout.buffer.write(text.encode(errors="backslashreplace"))
        sys.stdout.buffer.flush()
    except OSError as error:
        if error.errno == errno.EINVAL:  # a closed pipe, as Windows reports it
            raise BrokenPipeError from error
        raise


def emit_json(document: Any) -> None:
    """With null for NaN and infinity, which JSON lacks."""
    strict = json.loads(json.dumps(document), parse_constant=lambda _: None)
    emit(json.dumps(strict, indent=2) + "\n")


def note(*notes: str) -> None:
    for text in notes:
        print(printable(text), file=sys.stderr, flush=True)


def say_table(table: Any, corner: str = "", digits: int = 4) -> None:
    """A DataFrame: its index to the left, under ``corner``, and its columns to the right."""
    from rich.cells import cell_len, set_cell_size

    def shown(cell: Any) -> str:
        if cell != cell:
            return ""
        return printable(f"{cell:.{digits}g}" if isinstance(cell, float) else str(cell))

    rows = [[*map(shown, row)] for row in [(corner, *table.columns), *table.itertuples()]]
    first_width, *widths = (max(map(cell_len, column)) for column in zip(*rows, strict=True))
    for first, *rest in rows:
        gaps = (" " * (width - cell_len(cell)) for cell, width in zip(rest, widths, strict=True))
        right = (f"   {gap}{cell}" for gap, cell in zip(gaps, rest, strict=True))
        say(set_cell_size(first, first_width) + "".join(right))


def explaining_errors(command: Callable[..., None]) -> Callable[..., None]:
    """Bad input ends a command with one message and exit status 2."""

    @functools.wraps(command)
    def run(**options: Any) -> None:
        try:
            with warnings.catch_warnings(), CLEAN_UPS:
                # Left to itself, this signal would end the process and leave its drafts behind.
                before = signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
                CLEAN_UPS.callback(signal.signal, signal.SIGTERM, before)
                warnings.showwarning = lambda message, *_, **__: note(f"Warning: {message}")
                command(**options)
        except BrokenPipeError:  # the reader, such as `head`, has all it wants
            with suppress(OSError):  # or Python would try to flush it once more, on leaving
                os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        except KeyboardInterrupt:
            note("Interrupted; earlier results are untouched.")
            raise typer.Exit(130) from None
        except (ValueError, OSError, ImportError, MemoryError) as error:
            note(f"Error: {_explain(error)}")
            raise typer.Exit(2) from None

    return run


def _explain(error: Exception) -> str:
    if isinstance(error, OSError) and error.strerror:
        return f"{error.filename or 'the output'}: {error.strerror}."
    return f"not enough memory. {error}" if isinstance(error, MemoryError) else str(error)
