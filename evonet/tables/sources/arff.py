"""Weka's ARFF, through SciPy."""

import io

from scipy.io import arff

from evonet.tables.sources.grid import Grid, cells_of


def read_arff(text: str) -> Grid:
    try:
        data, header = arff.loadarff(io.StringIO(text, newline=None))
    except Exception as error:  # SciPy lets through whatever its parsing trips on
        raise ValueError(
            f"this ARFF file is damaged, or has sparse rows, strings or labels beyond ASCII, "
            f"which cannot be read ({error or 'it ends too soon'}). Save it as CSV."
        ) from error
    kinds = header.types()
    if "relational" in kinds:
        raise ValueError("this ARFF file has a relational attribute, so it is not one table.")
    rows = [[_cell(value) for value in row] for row in data.tolist()]
    nominal = [place for place, kind in enumerate(kinds) if kind == "nominal"]
    return Grid(cells_of([header.names(), *rows]), [], header_row=1, categories=nominal)


def _cell(value: object) -> object:
    if value in (b"?", None) or value != value:
        return ""
    return value.decode() if isinstance(value, bytes) else value
