"""The default and the ensemble on real tables, beside their peers and published figures."""

from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.ensemble import HistGradientBoostingClassifier, HistGradientBoostingRegressor

from evonet.estimators import ESTIMATORS
from evonet.inspection.baselines import linear_model, scikit_mlp
from evonet.inspection.comparison.work import load_kernels
from experiments import rivals, tables
from experiments.measuring import clipped_mean, geometric_mean, mean_over, trial
from experiments.setting import Setting, new_figure, show

_SHORT = 15
_LABELS = "one network", "n_ensemble=8"


def _models(task: str, quick: bool) -> dict[str, Any]:
    """Without CatBoost, scikit-learn's boosted trees stand in for it."""
    kind, regression = ESTIMATORS[task], task == "regression"
    boosting = HistGradientBoostingRegressor if regression else HistGradientBoostingClassifier
    real = find_spec("catboost") and not quick
    models = {
        "linear": linear_model(task),
        "MLP": scikit_mlp(task),
        "trees": rivals.catboost(task) if real else boosting(random_state=0),
        "evonet": kind(random_state=0),
        "ensemble": kind(n_ensemble=8, random_state=0),
        "layers": kind(topology="layers", random_state=0),
    }
    if regression and find_spec("pyoperon") and not quick:
        models |= {"short": kind(max_weights=_SHORT, random_state=0), "Operon": rivals.operon()}
    return models


def run(setting: Setting) -> None:
    load_kernels()
    figure = new_figure(10, 4.2)
    for ax, task in zip(figure.subplots(1, 2), ESTIMATORS, strict=True):
        ratios = _suite(task, tables.suite(setting.data, task), setting.quick)
        ratios = ratios.sort_values(_LABELS[1], ascending=False)
        for label, marker in zip(_LABELS, "os", strict=True):
            ax.plot(ratios[label], ratios.index, marker, label=label)
        ax.set_xscale("log")
        ax.xaxis.set_major_formatter("{x:g}")
        ax.grid(axis="y", alpha=0.3)
        ax.legend(loc="lower left")
        ax.axvline(1, color="black", linewidth=0.8)
        measure = "RMSE" if task == "regression" else "log-loss"
        ax.set_xlabel(f"{measure} relative to boosted trees; left is better")
    setting.save(figure, "accuracy")
    if setting.data and not setting.quick:
        for task, names in tables.UNTUNED.items():
            untuned = [tables.public(setting.data, task, name) for name in names]
            _suite(f"{task}, tables kept out of the tuning", untuned + tables.bundled(task), False)
        _proben1(setting.data)
        _standard_splits(setting.data)


def _suite(title: str, suite: list[tables.Table], quick: bool) -> pd.DataFrame:
    """Show the suite's figures, and return the default's and the ensemble's ratios to the trees."""
    count = 1 if quick else None
    table = pd.DataFrame({one.name: _figures(one, count, quick) for one in suite[:count]}).T
    losses = [name for name in table if " / " in name and not name.startswith("time")]
    summary = {
        "mean": pd.concat(
            [
                clipped_mean(table[losses]),
                geometric_mean(table.filter(regex="^time")),
                table.filter(like="%").mean(),
            ]
        ),
        "median": table[[*losses, "weights"]].median(),
    }
    ratios = table[["evonet / trees", "ensemble / trees"]].set_axis(_LABELS, axis=1)
    show(f"Held-out RMSE or log-loss: {title}", pd.concat([table, pd.DataFrame(summary).T]))
    print(f"Wins against the trees, of {len(ratios)}: {(ratios < 1).sum().to_dict()}")
    return ratios


def _figures(table: tables.Table, n_splits: int | None, quick: bool) -> dict[str, float]:
    runs = {
        name: pd.DataFrame(
            trial(clone(model), table, *split) for split in list(table.splits())[:n_splits]
        )
        for name, model in _models(table.task, quick).items()
    }
    loss, seconds = (
        {name: run[key].mean() for name, run in runs.items()} for key in ("loss", "seconds")
    )
    figures = {name: loss[name] for name in ("linear", "MLP", "trees", "evonet", "ensemble")} | {
        "weights": runs["evonet"].weights.median(),
        "evonet / trees": loss["evonet"] / loss["trees"],
        "worst split": (runs["evonet"].loss / runs["trees"].loss).max(),
        "ensemble / trees": loss["ensemble"] / loss["trees"],
        "its worst split": (runs["ensemble"].loss / runs["trees"].loss).max(),
        "layers / trees": loss["layers"] / loss["trees"],
        "time / trees": seconds["evonet"] / seconds["trees"],
        "time of ensemble / trees": seconds["ensemble"] / seconds["trees"],
        "time of layers / MLP": seconds["layers"] / seconds["MLP"],
    }
    if "Operon" in loss:
        figures[f"{_SHORT} weights / Operon"] = loss["short"] / loss["Operon"]
    if table.task == "regression":
        figures["% inside 90%"] = runs["evonet"].coverage.mean()
        figures["ensemble's % inside 90%"] = runs["ensemble"].coverage.mean()
    return figures


def _proben1(data: Path) -> None:
    errors = {}
    for name in tables.PROBEN1:
        table = tables.public(data, "proben1", name)
        models = [ESTIMATORS["classification"](random_state=seed) for seed in range(5)]
        errors[name] = np.mean(
            [mean_over(m, table, [tables.proben1_split(table)]).error for m in models]
        )
    result = pd.DataFrame(
        {"evonet": errors, "Prechelt": tables.prechelt(data).test_class_err_pct_mean}
    )
    result["ratio"] = result.evonet / result.Prechelt
    result.loc["mean", "ratio"] = result.ratio.mean()
    show("Proben1: test error %, mean of five seeds", result)


def _standard_splits(data: Path) -> None:
    published = pd.read_csv(data / "published" / "uci_rmse.csv").groupby("dataset").rmse.min()
    rows = {}
    for name in published.index.drop("naval"):  # published only as 0.00
        table = tables.public(data, "regression", name)
        lines = (data / "splits" / f"{name}.txt").read_text().splitlines()
        tests = [np.array(line.split(), int) for line in lines]
        splits = [(np.delete(np.arange(len(table.y)), test), test) for test in tests]
        rows[name] = {
            label: mean_over(
                ESTIMATORS["regression"](n_ensemble=n, random_state=0), table, splits
            ).loss
            for label, n in zip(_LABELS, (1, 8), strict=True)
        }
    show(
        "RMSE on the 20 standard splits",
        pd.DataFrame(rows).T.assign(**{"best published": published}),
    )
