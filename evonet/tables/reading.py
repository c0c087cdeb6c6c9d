"""From a file to columns of numbers and of text. Fitting and predicting read in the same way."""

from collections.abc import Collection, Sequence

import pandas as pd

from evonet.files import PathLike
from evonet.tables.columns import Column, listed, named
from evonet.tables.dataset import NONE, Dataset, split_table
from evonet.tables.encoder import Input
from evonet.tables.roles import COUNTERS, role_of
from evonet.tables.sheet import Sheet, read_sheet


def read_table(
    path: PathLike,
    sheet: str | int | None = None,
    encoding: str | None = None,
    *,
    header_row: int | None = None,
    decimal: str | None = None,
    categories: Collection[Column] = (),
    ignore: Collection[Column] = (),
    keep: Collection[Column] = (),
) -> pd.DataFrame:
    """Read a text table, a workbook, or a MATLAB or ARFF file into columns of floats and of text.

    Parameters
    ----------
    sheet : str or int
        A name, or a number from 1. By default, the first visible sheet that holds a table. In a
        MATLAB file, the matrix.
    encoding : str
        By default UTF-8, UTF-16, GB18030 or Windows-1252, whichever fits.
    header_row : int
        The row that names the columns, from 1, or 0 for none. By default it is found.
    decimal : "." or ","
        By default, the mark that the numbers show.
    categories, ignore : names, or numbers from 1
        Columns to read as text although they hold numbers, and columns to leave out.
    keep : names, or numbers from 1
        Columns to keep as they are, although they look like counters or hold codes such as −9999.

    Returns
    -------
    DataFrame
        ``attrs["notes"]`` says what was decided or left out.
    """
    source = read_sheet(path, sheet, encoding, header_row=header_row, decimal=decimal)
    table, kept = typed_columns(source, categories, ignore, keep), {*map(source.find, keep)}
    for name in table.select_dtypes("number").columns.difference(kept):
        # Two columns are an input and a target, whatever they look like.
        if table.shape[1] > 2 and role_of(table[name], name == table.columns[0]) in COUNTERS:
            source.notes.append(f"Left out column {name!r}: it numbers the rows; see keep=.")
            del table[name]
    table = table.reset_index(drop=True)
    table.attrs = {"notes": source.notes}
    return table


def typed_columns(
    sheet: Sheet,
    categories: Collection[Column],
    ignore: Collection[Column],
    keep: Collection[Column],
) -> pd.DataFrame:
    as_text, ignored, kept = ({*map(sheet.find, keys)} for keys in (categories, ignore, keep))

    def typed(name: str) -> pd.Series:
        if name in as_text or not sheet.holds_numbers(name):
            return sheet.labels(name)
        return sheet.numbers(name) if name in kept else sheet.measurements(name)

    return pd.DataFrame({name: typed(name) for name in sheet.cells if name not in ignored})


def read_dataset(
    sheet: Sheet,
    targets: Sequence[Column] = (),
    task: str | None = None,
    *,
    categories: Collection[Column] = (),
    ignore: Collection[Column] = (),
    keep: Collection[Column] = (),
    group: Column | None = None,
    time: Column | None = None,
) -> Dataset:
    """A column that is named as a category is an input, and so is one to ``keep``."""
    group, time = (key if key in (None, NONE) else sheet.find(key) for key in (group, time))
    if both := {group, time} & {*map(sheet.find, ignore)}:
        raise ValueError(f"{listed([*both])} cannot be ignored, and be the group or the time.")
    names, inputs = [*map(sheet.find, targets)], {*map(sheet.find, [*categories, *keep])}
    as_text = [*categories, *(name for name in sheet.cells if name == group)]
    table = typed_columns(sheet, as_text, ignore, keep)
    try:
        data = split_table(table, names, task, group=group, time=time, keep=inputs)
    except ValueError as error:
        raise ValueError(f"{sheet.path}: {error}") from error
    return data._replace(notes=sheet.notes + data.notes)


def read_inputs(
    sheet: Sheet, inputs: list[Input], ranges: dict[str, tuple[float, float]], nameless: bool
) -> pd.DataFrame:
    """A model's inputs, each as what it was in training. ``nameless`` ones go by their place."""
    names = list(sheet.cells)
    sources = [named(names, item.name, sheet.titles) for item in inputs]
    if len(names) == len(inputs) and (not sheet.titles or (nameless and None in sources)):
        sources = [*names]
    columns = {}
    for item, source in zip(inputs, sources, strict=True):
        if source is None:
            absent = [one.name for one, found in zip(inputs, sources, strict=True) if not found]
            raise ValueError(
                f"{sheet.path} has no column {listed(absent)}, which the model needs; "
                f"its columns are {listed(names)}."
            )
        read = (
            sheet.labels(source) if item.levels else sheet.measurements(source, ranges[item.name])
        )
        if item.fill is None and read.isna().any():
            raise ValueError(
                f"{sheet.path}: {item.name!r} is missing in row {read.isna().idxmax()}, and this "
                "model has no stand-in for it."
            )
        columns[item.name] = read
    return pd.DataFrame(columns)
