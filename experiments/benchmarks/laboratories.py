"""Twenty or fifty rows of laboratories' tables, beside BoTorch's Gaussian process."""

import warnings
from collections.abc import Iterator
from importlib.util import find_spec
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd

from evonet import EvoMLPRegressor
from evonet.inspection.comparison.work import load_kernels
from experiments.measuring import geometric_mean, trial
from experiments.rivals import BoTorch, kriging
from experiments.setting import Setting, show
from experiments.tables import Table, bundled

SIZES, _MOST_TESTS = (20, 50), 400


def tables(data: Path | None) -> list[Table]:
    """A category has a column for each of its levels."""
    if data is None:
        print("No --data: using scikit-learn's bundled regression table.")
        return bundled("regression")
    names = pd.read_csv(data / "labs" / "index.csv")["table"]
    frames = {name: pd.read_csv(data / "labs" / f"{name}.csv") for name in names}
    return [
        Table(name, "regression", pd.get_dummies(X).to_numpy(float), y.to_numpy())
        for name, frame in frames.items()
        for X, y in [(frame.iloc[:, :-1], frame.iloc[:, -1])]
    ]


def split(table: Table, n_rows: int, draw: int) -> tuple[np.ndarray, np.ndarray]:
    order = np.random.default_rng([n_rows, draw]).permutation(len(table.y))
    return order[:n_rows], order[n_rows : n_rows + _MOST_TESTS]


def run(setting: Setting) -> None:
    load_kernels()
    trials = pd.DataFrame(_trials(setting))
    errors = trials.groupby(["table", "rows"], sort=False)[["loss", "peer"]].mean()
    ratios = (errors["loss"] / errors["peer"]).unstack(sort=False).add_suffix(" rows")
    ratios["both"] = geometric_mean(ratios.T)
    ratios.loc["geometric mean"] = geometric_mean(ratios)
    show("RMSE against the Gaussian process", ratios)
    by_size = trials.groupby("rows")
    facts = {
        "constants, %": by_size["weights"].agg(lambda weights: 100 * np.mean(weights == 1)),
        "inside 90%": by_size["coverage"].mean(),
        "weights": by_size["weights"].median(),
        "seconds": by_size["seconds"].median(),
        "worst single fit": (trials["loss"] / trials["peer"]).groupby(trials["rows"]).max(),
    }
    show("evonet's fits", pd.DataFrame(facts))


def _trials(setting: Setting) -> Iterator[dict[str, float | str]]:
    if not (has_botorch := find_spec("botorch")):
        print("No BoTorch: using scikit-learn's Gaussian process.")
    for table, n_rows, draw in product(tables(setting.data), SIZES, setting.seeds(5)):
        rows = split(table, n_rows, draw)
        ours = trial(EvoMLPRegressor(random_state=draw), table, *rows)
        with warnings.catch_warnings(action="ignore"):
            peer = trial(BoTorch() if has_botorch else kriging(table.X.shape[1]), table, *rows)
        yield {"table": table.name, "rows": n_rows, "peer": peer["loss"], **ours}
