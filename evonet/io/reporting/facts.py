"""A fitted model in words."""

from collections import Counter
from typing import NamedTuple

import pandas as pd

from evonet.model import Model
from evonet.plotting.text import NO_FONT, lacks_font
from evonet.tables.columns import listed
from evonet.tables.encoder import feature_names

CONSTANT_MODEL = "it is a constant, because no input was found to help"
N_WORST = 5


class Verdict(NamedTuple):
    """For one target."""

    target: str
    failed: bool
    headline: str
    findings: list[str]
    advice: list[str]
    worst: pd.DataFrame  # the rows with the largest errors: row, actual and predicted


def describe_network(model: Model) -> str:
    structure, length = model.networks[0].structure, counted(model.estimator.n_weights_, "weight")
    if len(model.networks) > 1:
        radial = model.predictor.radial
        layer = f" and a layer of {len(radial.centres):,} radial units" if radial else ""
        return f"an ensemble of {len(model.networks)} networks{layer}, with {length} in all"
    if not structure.n_hidden:
        return f"{'a line' if structure.used_inputs.size else 'a constant'}, with {length}"
    kinds = Counter(unit.kind for unit in structure.hidden).most_common()
    units = ", ".join(f"{count} {kind}" for kind, count in kinds)
    return f"made of {length} and {counted(structure.n_hidden, 'hidden unit')} ({units})"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def model_notes(model: Model, row_names: pd.Series) -> list[str]:
    """What the fit found in the rows, and what else its user should know."""
    members, notes = model.estimator.members, []

    def rows(attribute: str) -> tuple[str, str]:
        """Those that at least half of the members name."""
        votes = Counter(row for member in members for row in getattr(member, attribute).tolist())
        named = [row_names.iloc[row] for row in sorted(votes) if 2 * votes[row] >= len(members)]
        return counted(len(named), "row"), listed(named, show=str)

    count, outliers = rows("outliers_")
    if outliers:
        notes.append(f"Did not train on {count} whose target looks like a gross error: {outliers}.")
    count, suspects = rows("suspects_")
    if suspects and not outliers:
        notes.append(
            f"The other rows cannot explain the target in {count}: {suspects}. Every row was kept. "
            "If these are mistakes, correct them, or give them no say with --robust (robust=True)."
        )
    names = [*feature_names(model.inputs), *model.target_names, *model.classes]
    return notes + [NO_FONT] * lacks_font(names)
