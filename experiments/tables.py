"""The benchmark tables, and the protocol's splits."""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
from sklearn import datasets
from sklearn.model_selection import ShuffleSplit, StratifiedShuffleSplit

SUITES = {
    "regression": [
        "yacht", "energy_heating", "concrete", "airfoil", "auto_mpg", "real_estate",
        "fish_toxicity", "wine_red", "concrete_slump", "abalone", "kin8nm", "power_plant",
    ],
    "classification": [
        "banknote", "ionosphere", "sonar", "phoneme", "pima", "glass", "seeds", "vehicle",
        "segment", "satimage",
    ],
}  # fmt: skip
UNTUNED = {"regression": ["cpu_act", "naval"], "classification": ["magic"]}
BUNDLED = {
    "regression": ["diabetes"],
    "classification": ["iris", "wine", "breast_cancer", "digits"],
}
PROBEN1 = ["cancer1", "card1", "diabetes1", "glass1", "heart1", "thyroid1"]
_OTHER_TARGETS = {"concrete_slump": ["slump_cm", "flow_cm"], "naval": ["turbine_decay"]}


class Table(NamedTuple):
    name: str
    task: str
    X: np.ndarray
    y: np.ndarray

    def splits(self) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """Five splits with a quarter held out, or one from 3,000 rows up."""
        kind = ShuffleSplit if self.task == "regression" else StratifiedShuffleSplit
        return kind(5 if len(self.y) < 3000 else 1, test_size=0.25, random_state=0).split(
            self.X, self.y
        )


def public(data: Path, folder: str, name: str) -> Table:
    table = pd.read_csv(data / folder / f"{name}.csv").drop(columns=_OTHER_TARGETS.get(name, []))
    task = "regression" if folder == "regression" else "classification"
    return Table(name, task, table.iloc[:, :-1].to_numpy(float), table.iloc[:, -1].to_numpy())


def bundled(task: str) -> list[Table]:
    return [
        Table(name, task, *getattr(datasets, f"load_{name}")(return_X_y=True))
        for name in BUNDLED[task]
    ]


def suite(data: Path | None, task: str) -> list[Table]:
    if data:
        return [public(data, task, name) for name in SUITES[task]]
    print(f"No --data: using scikit-learn's bundled {task} tables.")
    return bundled(task)


def proben1_split(table: Table) -> tuple[np.ndarray, np.ndarray]:
    """Proben1's training and validation rows together, and its test rows: the last quarter."""
    rows, n_test = np.arange(len(table.y)), len(table.y) // 4
    return rows[:-n_test], rows[-n_test:]


def prechelt(data: Path) -> pd.DataFrame:
    """Prechelt's (1994) table 10: networks without shortcut connections."""
    return (
        pd.read_csv(data / "published" / "prechelt1994.csv")
        .query("table == 10")
        .set_index("problem")
    )
