"""The report's page."""

import base64
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import jinja2
import pandas as pd

import evonet
from evonet.analysis.validation import Validation, validate
from evonet.exporting.text import to_text
from evonet.files import PathLike, write_files
from evonet.model import Model
from evonet.plotting.text import NO_FONT, lacks_font
from evonet.reporting.facts import describe_network, fit_notes
from evonet.reporting.figures import draw_figures
from evonet.tables.encoder import feature_names

_MOST_FORMULA_CHARACTERS = 50_000


def report(
    model: Any, X: Any, y: Any, path: PathLike = "report.html", *, figures: bool = False
) -> Path:
    """Write a self-contained page about a model and the table that it was fitted on.

    Its scores come from fitting copies of the model again, on parts of the table.
    With ``figures``, each is also saved beside the page, as a PNG file.
    """
    view, path = Model.of(model), Path(path)
    files = report_files(view, X, y, validate(view.estimator, X, y), path)
    write_files(files if figures else {path: files[path]})
    return path


def report_files(
    model: Model, X: Any, y: Any, validation: Validation, path: Path, notes: Sequence[str] = ()
) -> dict[Path, bytes]:
    """The contents of the page, and of its figures beside it."""
    pictures = draw_figures(model, X, y, validation)
    formula = to_text(model)
    parameters = model.estimator.get_params(deep=False)
    environment = jinja2.Environment(loader=jinja2.PackageLoader(__package__, ""), autoescape=True)
    environment.filters["base64"] = lambda content: base64.b64encode(content).decode()
    page = environment.get_template("report.html.jinja").render(
        model=model,
        network=describe_network(model),
        n_rows=len(y),
        validation=validation,
        notes=[*notes, *model_notes(model, X)],
        pictures=pictures,
        formula=formula if len(formula) <= _MOST_FORMULA_CHARACTERS else None,
        parameters={
            name: value for name, value in parameters.items() if name not in ("callback", "verbose")
        },
        version=evonet.__version__,
    )
    return {path.with_name(f"{picture.name}.png"): picture.png for picture in pictures} | {
        path: page.encode()
    }


def model_notes(model: Model, X: Any) -> list[str]:
    """Rows go by a data frame's index, which for a file is its row numbers; else by position."""
    row_labels = X.index.tolist() if isinstance(X, pd.DataFrame) else range(len(X))
    unprintable = lacks_font([*feature_names(model.inputs), *model.target_names, *model.classes])
    return fit_notes(model, row_labels) + [NO_FONT] * unprintable
