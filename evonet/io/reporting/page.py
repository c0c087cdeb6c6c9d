"""The report's page."""

import base64
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import jinja2
import pandas as pd

from evonet import __version__
from evonet.core.threads import using_threads
from evonet.files import PathLike, write_files
from evonet.inspection.anova import effects
from evonet.inspection.validation import Validation, validate
from evonet.io.reporting.facts import describe_network, model_notes
from evonet.io.reporting.few_runs import BASIS
from evonet.io.reporting.figures import MOST_TARGETS, Picture, draw_figures
from evonet.io.reporting.verdict import verdicts
from evonet.model import Model
from evonet.tables.dataset import inputs_and_design
from evonet.tables.encoder import as_table

type Files = dict[Path, bytes]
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
    forward = view.estimator.calibration == "forward"
    table, design, *_ = inputs_and_design(X, groups, forward, inputs)
    numbers = table.index if table.index.dtype.kind in "iu" else pd.RangeIndex(len(table))
    with using_threads(None):  # threaded BLAS is slower on matrices this small
        files = report_files(view, validate(view, X, y, design), numbers, [], path)
    if figures:
        write_files(files, replacing=earlier_figures(path))
    else:
        write_files({path: files[path]})
    return path


def report_files(
    model: Model, validation: Validation, row_numbers: pd.Index, notes: Sequence[str], path: Path
) -> Files:
    """The contents of the page, and of its figures beside it.

    A page is handed on, so it names a row by its number, and never by a column that was left out.
    """
    row_names = "row " + row_numbers.to_series().astype(str)
    runs = validation.runs
    formula, parameters = model.text(), model.estimator.get_params(deep=False)
    return page_files(
        path,
        "report.html.jinja",
        draw_figures(model, validation),
        model=model,
        network=describe_network(model),
        validation=validation,
        verdicts=verdicts(model, validation, row_names),
        notes=[*model_notes(model, row_names), *notes],
        constants=_constants(model),
        effects=[effects(runs, k) for k in range(len(model.target_names))] if runs else None,
        basis=BASIS,
        most_targets=MOST_TARGETS,
        formula=formula if len(formula) <= MOST_FORMULA_CHARACTERS else None,
        parameters={k: v for k, v in parameters.items() if k not in ("callback", "verbose")},
    )


def _constants(model: Model) -> pd.DataFrame | None:
    """Where they have errors."""
    if (
        any(formula.spread for formula in model.predictor.fits[0].formulas)
        and len(model.networks) == 1
    ):
        return model.constants()
    return None


def page_files(path: Path, template: str, pictures: list[Picture], **values: Any) -> Files:
    environment = jinja2.Environment(loader=jinja2.PackageLoader(__package__, ""), autoescape=True)
    environment.filters["base64"] = lambda content: base64.b64encode(content).decode()
    page = environment.get_template(template).render(values, pictures=pictures, version=__version__)
    figures = {path.with_name(f"{picture.name}.png"): picture.png for picture in pictures}
    return figures | {path: page.encode()}


def earlier_figures(page: Path) -> list[Path]:
    """The PNG files beside an earlier page that are its own figures, and not the user's."""
    if not page.is_file():
        return []
    text, files = page.read_bytes(), page.parent.glob("*.png")
    return [f for f in files if f.is_file() and b',%s"' % base64.b64encode(f.read_bytes()) in text]
