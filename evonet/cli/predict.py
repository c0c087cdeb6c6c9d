"""evonet predict"""

import sys
from pathlib import Path
from typing import Annotated

from evonet.cli import options
from evonet.cli.options import option
from evonet.cli.terminal import emit, note, say
from evonet.files import write_files


def predict(
    model: options.ModelFile,
    table: options.Table,
    out: Annotated[
        Path | None, option("A .csv or .xlsx file. Default: CSV on stdout.", "FILE")
    ] = None,
    sheet: options.SheetName = None,
    encoding: options.Encoding = None,
    header_row: options.HeaderRow = None,
    decimal: options.Decimal = None,
    as_json: options.Json = False,
) -> None:
    """Add predictions to a table.

    Columns are matched by name. The result has the table's own columns, then the prediction with
    its 90% interval or the class probabilities, and a flag that says why a row is doubtful.
    """
    import pandas as pd

    from evonet.inspection.prediction import flagged_predictions
    from evonet.io.storage import load
    from evonet.model import Model
    from evonet.tables import read_sheet
    from evonet.tables.columns import named, unused_name
    from evonet.tables.reading import read_inputs
    from evonet.tables.writing import text_file, to_csv, to_json, to_workbook

    view = Model.of(load(model))
    source = read_sheet(table, sheet, encoding, header_row=header_row, decimal=decimal)
    inputs = read_inputs(source, view.inputs, view.ranges, view.nameless)
    columns, notes = flagged_predictions(view, inputs)
    # The table's cells go out as they came in, but for decimal commas; a label is no number.
    texts = {named([*source.cells], i.name, source.titles) for i in view.inputs if i.levels}
    cells = {
        name: source.cells[name] if name in texts else source.decimals.with_points(name)
        for name in source.cells
    }
    # An earlier run's columns are renamed, so that `prediction` is always this run's.
    renamed = {name: unused_name(name, [*cells, *columns]) for name in cells if name in columns}
    result = pd.concat([pd.DataFrame(cells).rename(columns=renamed), columns], axis=1)
    notes += [f"The table's own {old!r} is now {new!r}." for old, new in renamed.items()]
    note(*source.notes, *notes)
    texts |= {"prediction"} if view.classes and isinstance(view.classes[0], str) else set()
    if out and out.suffix.lower() == ".xlsx":
        write_files({out: to_workbook(result, texts)}, sparing=[model, table])
        return
    text = to_json(result, texts) if as_json else to_csv(result)
    if out:
        write_files({out: text_file(text)}, sparing=[model, table])
    elif sys.stdout.isatty():
        say(text.rstrip("\n"))
    else:
        emit(text)
