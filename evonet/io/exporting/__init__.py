"""A model as a formula on raw inputs, in other languages and formats."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from evonet.checks import check_choice
from evonet.files import PathLike, write_files
from evonet.forecasting import Forecaster
from evonet.io.exporting.excel import to_excel
from evonet.io.exporting.forecast import forecaster_text
from evonet.io.exporting.latex import to_latex
from evonet.io.exporting.onnx import to_onnx
from evonet.io.exporting.programs import C, Matlab, Python
from evonet.model import Model

FORMATS: dict[str, Callable[[Model], str | bytes]] = {
    "text": Model.text,
    "python": Python().program,
    "c": C().program,
    "matlab": Matlab().program,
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
    result: str | bytes
    if isinstance(model, Forecaster):
        check_choice("For a forecaster, to", to, ["text"])
        result = forecaster_text(model)
    else:
        view = Model.of(model)
        view.check_rows_allowed(with_rows or to == "text")
        result = FORMATS[to](view)
    if path is not None:
        write_files({Path(path): result.encode() if isinstance(result, str) else result})
    return result
