"""The report's page."""

import base64
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import jinja2
import pandas as pd

import evonet
from evonet.files import PathLike, write_files
from evonet.inspection.validation import Validation, validate
from evonet.io.reporting.facts import describe_network, fit_notes
from evonet.io.reporting.figures import MOST_TARGETS, draw_figures
from evonet.io.reporting.verdict import verdicts
from evonet.model import Model
from evonet.plotting.text import NO_FONT, lacks_font
from evonet.tables.dataset import inputs_and_design
from evonet.tables.encoder import as_table, feature_names

MOST_FORMULA_CHARACTERS = 50_000


def report(
    model: Any,
    X: Any,
    y: Any,
    path: PathLike = "report.html",
    *,
    groups: Any = None,
    figures: bool = False,
) -> Path:
    """Write a self-contained page about a model and the table that it was fitted on.

    Its scores come from fitting copies of the model again, on parts of the table. Rows of one of
    the ``groups`` are held out together, and under ``calibration="forward"`` later rows are.
    Otherwise X's index and its other columns are searched for dates and groups, as ``evonet fit``
    does. With ``figures``, each is also saved beside the page, as a PNG file.
    """
    view, path = Model.of(model), Path(path)
    inputs = list(as_table(X)) if view.nameless else view.input_names
    table, design, *_ = inputs_and_design(
        X, groups, view.estimator.calibration == "forward", inputs
    )
    numbers = table.index if table.index.dtype.kind in "iu" else pd.RangeIndex(len(table))
    files = report_files(view, validate(view, X, y, design), numbers, [], path)
    if figures:
        write_files(files, replacing=earlier_figures(path))
    else:
        write_files({path: files[path]})
    return path


def report_files(
    model: Model, validation: Validation, row_numbers: pd.Index, notes: Sequence[str], path: Path
) -> dict[Path, bytes]:
    """The contents of the page, and of its figures beside it.

    A page is handed on, so it names a row by its number, and never by a column that was left out.
    """
    row_names = "row " + row_numbers.to_series().astype(str)
    pictures, formula = draw_figures(model, validation), model.text()
    parameters = model.estimator.get_params(deep=False)
    page = render(
        "report.html.jinja",
        model=model,
        network=describe_network(model),
        validation=validation,
        verdicts=verdicts(model, validation, row_names),
        notes=[*model_notes(model, row_names), *notes],
        pictures=pictures,
        most_targets=MOST_TARGETS,
        formula=formula if len(formula) <= MOST_FORMULA_CHARACTERS else None,
        parameters={
            k: value for k, value in parameters.items() if k not in ("callback", "verbose")
        },
    )
    return {path.with_name(f"{picture.name}.png"): picture.png for picture in pictures} | {
        path: page
    }


def render(template: str, **values: Any) -> bytes:
    environment = jinja2.Environment(loader=jinja2.PackageLoader(__package__, ""), autoescape=True)
    environment.filters["base64"] = lambda content: base64.b64encode(content).decode()
    return environment.get_template(template).render(version=evonet.__version__, **values).encode()


def earlier_figures(page: Path) -> list[Path]:
    """The PNG files beside an earlier page that are its own figures, and not the user's."""
    if not page.is_file():
        return []
    text, files = page.read_bytes(), page.parent.glob("*.png")
    return [f for f in files if f.is_file() and b',%s"' % base64.b64encode(f.read_bytes()) in text]


def model_notes(model: Model, row_names: pd.Series) -> list[str]:
    unprintable = lacks_font([*feature_names(model.inputs), *model.target_names, *model.classes])
    return fit_notes(model, row_names.tolist()) + [NO_FONT] * unprintable
