"""Export to an Excel workbook with live formulas."""

import io
from typing import Any

import pandas as pd
import xlsxwriter
from xlsxwriter.utility import xl_col_to_name

from evonet.io.exporting.source import Dialect, write_source
from evonet.model import Model

_MOST_COLUMNS = 16_384
_MOST_ROWS = 100
# Excel allows a formula 8,192 characters, and a text inside one 255.
_LONGEST_LABEL, _LONGEST_TEXT = 3000, 120
_CHARACTERS = 2_000_000  # of formulas in all; a large model gets fewer rows
_ROW = "\0"  # stands for the row's number until a row is written


class _Excel(Dialect):
    """Inputs are cells of the sheet Predict, and each step is a column of the sheet Steps."""

    templates = Dialect.templates | {
        **{name: name.upper() + "({0})" for name in ("sin", "tanh", "asinh", "abs")},
        "log": "LN({0})",
        "exp": "EXP(MAX({0}, -700))",
        "max": "MAX({0}, {1})",
        "min": "MIN({0}, {1})",
        "above": "IF({0} > {1}, 1, 0)",
        "number": 'IF({0} = "", {1}, {0})',
        "category": 'IF({0} = "", {1}, {0})',
        "missing": 'IF({0} = "", 1, 0)',
        "level": "IF(EXACT({0}, {1}), 1, 0)",
    }

    def __init__(self) -> None:
        self.names: list[str] = []

    def number(self, value: float) -> str:
        return super().number(value).upper()

    def variable(self, letter: str, index: int) -> str:
        self.names.append(super().variable(letter, index))
        return f"Steps!{xl_col_to_name(len(self.names) - 1)}{_ROW}"

    def cell(self, index: int) -> str:
        return f"Predict!{xl_col_to_name(index)}{_ROW}"

    def literal(self, value: Any) -> str:
        if not isinstance(value, str):
            return str(value).upper()
        text = value.replace(_ROW, "")
        if (length := len(text)) > _LONGEST_LABEL:
            raise ValueError(
                f"A category of {length} characters is too long for a formula in Excel."
            )
        parts = (text[i : i + _LONGEST_TEXT] for i in range(0, length or 1, _LONGEST_TEXT))
        return " & ".join('"' + part.replace('"', '""') + '"' for part in parts)


def to_excel(model: Model) -> bytes:
    """Type inputs into a row of the first sheet, and its prediction appears beside them."""
    dialect, n = _Excel(), len(model.inputs)
    steps, outputs = write_source(model, dialect)
    if (width := max(len(steps), n + len(outputs) + 1)) > _MOST_COLUMNS:
        raise ValueError(f"This model needs {width:,} columns; a sheet holds {_MOST_COLUMNS:,}.")
    example = [
        item.fill if item.levels else sum(model.ranges[item.name]) / 2 for item in model.inputs
    ]
    values: list[Any] = model.outputs(model.features(pd.DataFrame([example])))[0].tolist()
    titles = model.output_names
    if model.classes:
        span = f"{outputs[0]}:{outputs[-1].removeprefix('Steps!')}"
        labels = f"Classes!$A$1:$A${len(model.classes)}"  # in a formula they might be too long
        outputs = [f"INDEX({labels}, MATCH(MAX({span}), {span}, 0))", *outputs]
        titles = [model.target_names[0], *titles]
        values = [model.classes[values.index(max(values))], *values]
    inputs = f"Predict!A{_ROW}:{xl_col_to_name(n - 1)}{_ROW}"
    # Without an encoder nothing stands in for an empty cell, which Excel would take as zero.
    unready = f"COUNTA({inputs}) = 0" if model.encoder else f"COUNT({inputs}) < {n}"
    results = [f'IF({unready}, "", {output})' for output in outputs]

    file = io.BytesIO()
    text_stays_text = {"strings_to_formulas": False, "strings_to_urls": False}
    with xlsxwriter.Workbook(file, {"in_memory": True, **text_stays_text}) as book:
        front, back = book.add_worksheet("Predict"), book.add_worksheet("Steps")
        if model.classes:
            book.add_worksheet("Classes").write_column(0, 0, model.classes)
        bold, shaded = book.add_format({"bold": True}), book.add_format({"bg_color": "#E8F1FA"})
        for column, title in enumerate(model.input_names + titles):
            front.write_string(0, column, title, bold)
        for column, value in enumerate(example):
            (front.write_string if isinstance(value, str) else front.write_number)(1, column, value)
        back.write_row(0, 0, dialect.names, bold)
        front.set_column(0, n + len(titles), 16)
        front.freeze_panes(1, 0)
        n_rows = min(_MOST_ROWS, 1 + _CHARACTERS // sum(len(text) for _, text in steps))
        for row in range(1, n_rows + 1):
            number = str(row + 1)
            for column, (_, text) in enumerate(steps):
                back.write_formula(row, column, text.replace(_ROW, number), None, "")
            for k, text in enumerate(results):
                shown = values[k] if row == 1 else ""  # for viewers that do not calculate
                front.write_formula(row, n + k, text.replace(_ROW, number), shaded, shown)
    return file.getvalue()
