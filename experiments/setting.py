"""What every experiment is given, and how it shows its results."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd
from matplotlib.figure import Figure


@dataclass(frozen=True)
class Setting:
    data: Path | None
    out: Path
    quick: bool

    def seeds(self, count: int) -> range:
        return range(2 if self.quick else count)

    def save(self, figure: Any, name: str) -> None:
        self.out.mkdir(parents=True, exist_ok=True)
        figure.savefig(self.out / f"{name}.png", dpi=110)
        print(f"Wrote {self.out / name}.png")


def new_figure(width: float, height: float) -> Any:
    return Figure(figsize=(width, height), layout="constrained")


def show(title: str, table: pd.DataFrame, digits: int = 3) -> None:
    """Print a table as Markdown, the form in which the manual holds it."""

    def text(cell: Any) -> str:
        if not isinstance(cell, float):
            return str(cell)
        return (
            ""
            if cell != cell
            else f"{cell:,.0f}"
            if abs(cell) >= 10**digits - 0.5
            else f"{cell:.{digits}g}"
        )

    header = [table.index.name or "", *map(str, table.columns)]
    rows = [header, ["---"] * len(header), *(list(map(text, row)) for row in table.itertuples())]
    print(f"\n{title}\n", *(f"| {' | '.join(row)} |" for row in rows), "", sep="\n", flush=True)
