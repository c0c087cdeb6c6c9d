"""The matrices of a MATLAB file, through SciPy."""

import io
import math
import re

import numpy as np
import pandas as pd
import scipy.io

from evonet.limits import check_limit
from evonet.tables.columns import listed
from evonet.tables.sources.grid import Grid

_NUMERIC = re.compile(r"double|single|logical|u?int\d+")
_TARGET = re.compile(r"(?:train_?)?(?:y|t|target|output|label|response)s?(?:_?train)?", re.I)


def read_matlab(content: bytes, variable: str | int | None) -> Grid:
    """One matrix; or several with a row for each case, side by side, and the target's last."""
    try:
        listing = scipy.io.whosmat(io.BytesIO(content))
    except NotImplementedError as error:
        raise ValueError("it is in MATLAB's format 7.3. Save it again with -v7.") from error
    except Exception as error:  # SciPy lets through whatever its parsing trips on
        raise ValueError(f"this MATLAB file is damaged ({error}).") from error
    shapes = {
        name: shape
        for name, shape, kind in listing
        if _NUMERIC.fullmatch(kind) and len(shape) == 2 and math.prod(shape) > 1
    }
    if variable is not None:
        if variable not in shapes:
            raise ValueError(f"there is no matrix {variable!r}; there are {listed([*shapes])}.")
        shapes = {variable: shapes[variable]}
    if not shapes:
        raise ValueError("it holds no matrix of numbers. For a table, use writetable.")
    check_limit("cells in a workbook", sum(map(math.prod, shapes.values())))
    names = sorted(shapes, key=lambda name: bool(_TARGET.fullmatch(name)))
    try:
        saved = scipy.io.loadmat(io.BytesIO(content), variable_names=names)
        matrices = {name: saved[name].astype(np.float64, casting="same_kind") for name in names}
    except Exception as error:
        raise ValueError(f"this MATLAB file is damaged, or is complex ({error}).") from error
    return _side_by_side(matrices)


def _side_by_side(matrices: dict[str, np.ndarray]) -> Grid:
    """MATLAB's own network tools keep one case in each column; such matrices are turned."""
    lengths = set.intersection(*(set(matrix.shape) for matrix in matrices.values()))
    if not (n_cases := max(lengths, default=0)) > 1:
        sizes = ", ".join(f"{name} ({len(m)} × {m.shape[1]})" for name, m in matrices.items())
        raise ValueError(f"its matrices do not fit side by side: {sizes}. Name one with --sheet.")
    if len(matrices) == 1 and len(only := next(iter(matrices.values()))) > 1:
        n_cases = len(only)
    turned = [name for name, matrix in matrices.items() if len(matrix) != n_cases]
    parts = {name: matrix.T if name in turned else matrix for name, matrix in matrices.items()}
    header = [
        f"{name}{j + 1}" if part.shape[1] > 1 else name
        for name, part in parts.items()
        for j in range(part.shape[1])
    ]
    values = np.hstack(list(parts.values()))
    cells = np.vstack(
        [np.array(header, object), np.where(np.isnan(values), "", values.astype(object))]
    )
    notes = [f"Read {listed(list(parts))} as {n_cases} rows of {len(header)} columns."]
    notes += [f"Took each column of {listed(turned)} as one row."] * bool(turned)
    return Grid(pd.DataFrame(cells, range(1, n_cases + 2), dtype=object), notes, header_row=1)
