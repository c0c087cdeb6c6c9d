"""evonet predict"""

from pathlib import Path
from typing import Annotated

from evonet.cli import options
from evonet.cli.options import option
from evonet.cli.terminal import emit, note, say
from evonet.cli.workspace import spare_inputs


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
    its 90% interval or the class probabilities.
    """
    import sys

    import pandas as pd

    from evonet.analysis.prediction import predict_sheet
    from evonet.files import write_files
    from evonet.model import Model
    from evonet.storage import load
    from evonet.tables import read_sheet
    from evonet.tables.columns import unused_name
    from evonet.tables.writing import to_csv, to_json, to_workbook

    view = Model.of(load(model))
    source = read_sheet(
        table, sheet, encoding, header_row=header_row, decimal=decimal, verbatim=True
    )
    spare_inputs([out] if out else [], model, table)
    columns, notes = predict_sheet(view, source)
    # An earlier run's columns are renamed, so that `prediction` is always this run's.
    taken = [*source.cells, *columns]
    renamed = {name: unused_name(name, taken) for name in source.cells if name in columns}
    result = pd.concat([source.cells.rename(columns=renamed), columns], axis=1)
    note(*notes, *(f"The table's own {old!r} is now {new!r}." for old, new in renamed.items()))
    if out and out.suffix.lower() == ".xlsx":
        write_files({out: to_workbook(result, source.decimal)})
        return
    text = (to_json if as_json else to_csv)(result, source.decimal)
    if out:  # Excel takes a CSV file for UTF-8 only if it starts with this mark
        write_files({out: text.encode("utf-8" if text.isascii() else "utf-8-sig")})
    elif sys.stdout.isatty():
        say(text.rstrip("\n"))
    else:
        emit(text)
