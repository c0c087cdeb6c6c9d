"""Every algorithm and hybrid against plain BP, restarted LM and random search, at equal time."""

from itertools import product
from typing import Any

import pandas as pd
from sklearn.datasets import make_friedman1

from evonet import GA, compare
from evonet.classic import ALGORITHMS, HYBRIDS
from evonet.core.refiners import REFINERS
from evonet.inspection.comparison.methods import METHODS
from experiments import tables
from experiments.measuring import geometric_mean
from experiments.setting import Setting, new_figure, show

_NAMES = {"lm": "LM", "backprop": "BP", "lbfgs": "L-BFGS"}


def _methods() -> dict[str, dict[str, Any]]:
    """Every refiner and hybrid with the GA, and the two usual pairings with every algorithm."""
    pairings = [("ga", *pair) for pair in product(REFINERS, HYBRIDS)][
        1:
    ]  # the first is the default
    pairings += [(name, "lm", "memetic") for name in ALGORITHMS if name != "ga"]
    pairings += [(name, "backprop", "sequential") for name in ALGORITHMS]
    combined = {
        f"{a.upper()} + {_NAMES[r]}, {h}": {"algorithm": a, "refiner": r, "hybrid": h}
        for a, r, h in pairings
    }
    binary = {"binary GA alone": {"algorithm": GA(encoding="binary"), "refiner": None}}
    return METHODS | combined | binary


def run(setting: Setting) -> None:
    problems = [
        tables.Table(
            "Friedman 1 (generated)", "regression", *make_friedman1(500, noise=0.5, random_state=0)
        )
    ]
    if setting.data:
        problems += [
            tables.public(setting.data, "regression", name) for name in ("yacht", "airfoil")
        ]
        problems.append(tables.public(setting.data, "classification", "vehicle"))
    else:
        print("No --data: using a generated table and scikit-learn's wine table.")
        problems.append(tables.bundled("classification")[1])
    means, cells = {}, {}
    for name, task, X, y in problems[: 1 if setting.quick else None]:
        methods = METHODS if setting.quick else _methods()
        result = compare(
            X, y, task=task, n_seeds=len(setting.seeds(3)), budget="time", methods=methods
        )
        scores = result.table["RMSE" if task == "regression" else "log-loss"]
        means[name], cells[name] = (
            scores["mean"],
            scores.apply("{0[mean]:.3g} ± {0[std]:.2g}".format, axis=1),
        )
    ratios = geometric_mean(
        (pd.DataFrame(means) / pd.DataFrame(means).loc["plain BP"]).T
    ).sort_values()
    table = pd.DataFrame(cells).loc[ratios.index].assign(**{"to plain BP": ratios})
    show(
        "Held-out RMSE or log-loss in the default's time: mean ± standard deviation",
        table,
    )

    figure = new_figure(7, 1 + 0.2 * len(ratios))
    baselines = ratios.index.isin(["plain BP", "restarted LM", "random search", "linear model"])
    ax = figure.subplots()
    ax.barh(ratios.index, ratios, color=["grey" if baseline else "C0" for baseline in baselines])
    ax.axvline(1, color="black", linewidth=0.8)
    ax.set(xlabel="Held-out loss relative to plain BP, at equal time", ylim=(len(ratios), -1))
    setting.save(figure, "methods")
