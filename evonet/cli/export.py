"""evonet export"""

from pathlib import Path
from typing import Annotated

from evonet.cli import options
from evonet.cli.options import option
from evonet.cli.terminal import emit, note
from evonet.files import write_files


def export(
    model: options.ModelFile,
    to: Annotated[str, option("The language or format.", "text|python|c|matlab|latex|excel|onnx")],
    out: Annotated[
        Path | None, option("The file to write. Default: stdout, for text.", "FILE")
    ] = None,
    with_rows: options.WithRows = False,
) -> None:
    """Write a model as a formula that needs no evonet.

    The formula takes inputs in their own units; scaling and categories are inside it.
    """
    from evonet.io import exporting
    from evonet.io.storage import load

    result = exporting.export(load(model), to, with_rows=with_rows)
    if out:
        write_files({out: result.encode() if isinstance(result, str) else result}, sparing=[model])
        note(f"Wrote {out}.")
    elif isinstance(result, str):
        emit(result)
    else:
        raise ValueError(f"--to {to} makes a binary file; name it with --out.")
