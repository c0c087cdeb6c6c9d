"""A model as a formula on raw inputs, in other languages and formats."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from evonet.checks import check_choice
from evonet.files import PathLike, write_files
from evonet.forecasting import Forecaster
from evonet.io.exporting.c import to_c
from evonet.io.exporting.excel import to_excel
from evonet.io.exporting.forecast import forecaster_text
from evonet.io.exporting.latex import to_latex
from evonet.io.exporting.matlab import to_matlab
from evonet.io.exporting.onnx import to_onnx
from evonet.io.exporting.python import to_python
from evonet.model import Model

FORMATS: dict[str, Callable[[Model], str | bytes]] = {
    "text": Model.text,
    "python": to_python,
    "c": to_c,
    "matlab": to_matlab,
    "latex": to_latex,
    "excel": to_excel,
    "onnx": to_onnx,
}


def export(
    model: Any, to: str = "python", path: PathLike | None = None, *, with_rows: bool = False
) -> Any:
    """The model as source text or, for "excel" and "onnx", as a file's bytes.

    Scaling, warps, the filling of gaps and the coding of categories are all inside. "text" is
    for people to read, and is rounded; the other formats give the prediction exactly.
    If ``path`` is given, the result is written there too.

    An export holds no training row. So an ensemble that has a radial layer needs ``with_rows``.
    """
    check_choice("to", to, FORMATS)
    forecaster = isinstance(model, Forecaster)
    if forecaster:
        check_choice("For a forecaster, to", to, ["text"])
    elif to != "text":
        Model.of(model).check_rows_allowed(with_rows)
    result = forecaster_text(model) if forecaster else FORMATS[to](Model.of(model))
    if path is not None:
        write_files({Path(path): result.encode() if isinstance(result, str) else result})
    return result
