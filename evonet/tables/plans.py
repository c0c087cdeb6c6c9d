"""The columns that Minitab, JMP and Design-Expert write beside an experiment's factors."""

import re
from typing import Literal

import pandas as pd

from evonet.tables.values import labels

_RUN_ORDER = r"run(?: ?order)?|random(?:i[sz]ed)? order"
_STANDARD_ORDER = r"(?:std|standard)\.?(?: ?order)?"
_BLOCK = r"(?:block|blk)s?(?: no\.?| number)?"
_POINT_TYPE = r"(?:pt|point|space|build) ?type|cent(?:er|re) ?pt"
_POINT_TYPES = (
    r"-1|[0-3]|(?:ib ?)?fact(?:orial)?|axial\w*|cent\w+|\w*edge|vertex|interior|unknown"
    r"|model|replicate|lack of fit"
)
_PATTERN = r"[-+−–0-9aA]+"  # a sign or a digit for each factor; a and A are axial points


def role_in_a_plan(
    column: pd.Series, name: str
) -> Literal["run order", "identifier", "group", "plan"] | None:
    """``name`` is in lower case. The values must bear it out."""
    if not re.fullmatch(
        "|".join([_RUN_ORDER, _STANDARD_ORDER, _BLOCK, _POINT_TYPE, "pattern"]), name
    ):
        return None
    texts = labels(column).dropna()
    n_levels = texts.nunique()
    if re.fullmatch(_BLOCK, name):
        return "plan" if n_levels == 1 else "group" if 2 * n_levels <= len(texts) else None
    if re.fullmatch(_POINT_TYPE, name):
        return "plan" if texts.str.casefold().str.fullmatch(_POINT_TYPES).all() else None
    if name == "pattern":
        codes = texts.str.fullmatch(_PATTERN).all() and texts.str.len().median() > 1
        return "plan" if codes and n_levels >= 4 else None
    # Some runs may have failed, and left gaps in the count.
    whole = n_levels == len(texts) and texts.str.fullmatch(r"\d+").all()
    if not (whole and texts.astype(float).max() <= 2 * len(texts)):
        return None
    return "run order" if re.fullmatch(_RUN_ORDER, name) else "identifier"
