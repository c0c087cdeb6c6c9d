"""The arguments and options that several commands take."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option


def option(text: str, metavar: str | None = None, *names: str, **limits: Any) -> Any:
    return Option(*names, description=text, metavar=metavar, **limits)


def flag(text: str, *names: str) -> Any:
    return Option(*names, description=text)


def argument(text: str, metavar: str) -> Any:
    return Argument(description=text, metavar=metavar)


Texts = list[str] | None
Table = Annotated[Path, argument("A text table, a workbook, or a .mat or .arff file.", "TABLE")]
ModelFile = Annotated[Path, argument("A model.json from `evonet fit`.", "MODEL")]
Targets = Annotated[
    Texts,
    option(
        "The column to predict, by name or number from 1; repeat for several. Default: the last.",
        "COLUMN",
    ),
]
Task = Annotated[
    str | None, option("Default: inferred from the target.", "regression|classification")
]
Ignore = Annotated[Texts, option("A column to leave out; may be repeated.", "COLUMN")]
Categories = Annotated[
    Texts, option("A column whose numbers are categories; may be repeated.", "COLUMN")
]
Keep = Annotated[
    Texts,
    option(
        "An input that only looks like a counter, a label or a gap's code; may be repeated.",
        "COLUMN",
    ),
]
Group = Annotated[
    str | None,
    option("Hold out whole groups, such as batches; or `none`. Default: detected.", "COLUMN"),
]
Time = Annotated[
    str | None,
    option("Test on later rows, by this column; or `none`. Default: detected.", "COLUMN"),
]
SheetName = Annotated[
    str | None, option("The sheet or matrix, by name or number. Default: the first.", "SHEET")
]
Encoding = Annotated[
    str | None, option("The text encoding, such as gbk. Default: detected.", "NAME")
]
HeaderRow = Annotated[
    int | None, option("The row of column names; 0 for none. Default: detected.", "N")
]
Decimal = Annotated[str | None, option("The decimal mark. Default: detected.", ".|,")]
Seed = Annotated[int, option("The same seed gives the same result.", "N", ge=0, le=2**31)]
Folder = Annotated[Path | None, option("The folder to write to. Default: a new one, here.", "DIR")]
Jobs = Annotated[int | None, option("How many cores to use; -1 for all. Default: one.", "N")]
Scheduler = Annotated[
    str | None, option("Run the fits on the Dask cluster at this address.", "ADDRESS")
]
WithRows = Annotated[
    bool, flag("Let the file hold training rows, as an ensemble needs.", "--with-rows")
]
Json = Annotated[bool, flag("Print the result as JSON.", "--json")]
