"""The defaults and the ensemble beside the peers, and beside published figures."""

from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from sklearn.ensemble import HistGradientBoostingClassifier, HistGradientBoostingRegressor

from evonet.analysis.baselines import linear_model, scikit_mlp
from evonet.analysis.comparison import load_kernels
from evonet.estimators import ESTIMATORS
from experiments import tables
from experiments.measuring import geometric_mean, mean_over
from experiments.setting import Setting, new_figure, show

ENSEMBLE: dict[str, Any] = {"n_ensemble": 8, "hidden_size": (1, 24)}


def _models(task: str, quick: bool) -> dict[str, Any]:
    regression = task == "regression"
    boosting = HistGradientBoostingRegressor if regression else HistGradientBoostingClassifier
    models = {
        "linear": linear_model(task),
        "MLP": scikit_mlp(task),
        "HGB": boosting(random_state=0),
    }
    if find_spec("catboost") and not quick:
        import catboost

        kind = catboost.CatBoostRegressor if regression else catboost.CatBoostClassifier
        models["CatBoost"] = kind(verbose=0, allow_writing_files=False, thread_count=1)
    ensemble = {"n_ensemble": 2} if quick else ENSEMBLE
    return models | {
        "evonet": ESTIMATORS[task](random_state=0),
        "ensemble": ESTIMATORS[task](random_state=0, **ensemble),
    }


def run(setting: Setting) -> None:
    load_kernels()
    figure = new_figure(10, 4.2)
    for ax, task in zip(figure.subplots(1, 2), ESTIMATORS, strict=True):
        ratios = _suite(task, tables.suite(setting.data, task), task, setting.quick).sort_values(
            ascending=False
        )
        ax.barh(ratios.index, ratios)
        ax.axvline(1, color="black", linewidth=0.8)
        ax.set_xlabel(
            f"Default's {'RMSE' if task == 'regression' else 'log-loss'} relative to the MLP"
        )
    setting.save(figure, "accuracy")
    if setting.data and not setting.quick:
        for task, names in tables.UNTUNED.items():
            untuned = [tables.public(setting.data, task, name) for name in names] + tables.bundled(
                task
            )
            _suite(f"{task}, tables kept out of the tuning", untuned, task, quick=False)
        _proben1(setting.data)
        _standard_splits(setting.data)


def _suite(title: str, suite: list[tables.Table], task: str, quick: bool) -> pd.Series:
    """Show the suite's figures, and return the default's ratios to the MLP."""
    results = pd.DataFrame(
        {
            (table.name, name): mean_over(
                model, table, list(table.splits())[: 1 if quick else None]
            )
            for table in suite[: 1 if quick else None]
            for name, model in _models(task, quick).items()
        }
    )
    loss, seconds, extra = (
        results.loc[measure].unstack(sort=False)
        for measure in ("loss", "seconds", "coverage" if task == "regression" else "error")
    )
    rival = "CatBoost" if "CatBoost" in loss else "HGB"
    ratios = pd.DataFrame(
        {
            "evonet / MLP": loss.evonet / loss.MLP,
            f"ensemble / {rival}": loss.ensemble / loss[rival],
            "time / MLP": seconds.evonet / seconds.MLP,
        }
    )
    others = ["evonet", "ensemble"] if task == "regression" else ["MLP", "evonet", "ensemble"]
    extra = extra[others].add_suffix(" inside 90%" if task == "regression" else " error %")
    table = pd.concat([loss, ratios, extra], axis=1)
    table.loc["mean (geometric, of ratios)"] = pd.concat([geometric_mean(ratios), extra.mean()])
    table.loc["median"] = ratios.median()
    show(f"Held-out {'RMSE' if task == 'regression' else 'log-loss'}: {title}", table)
    print("Seconds for one fit of each table, in all:", seconds.sum().round(1).to_dict())
    return ratios["evonet / MLP"]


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
        models = _models("regression", quick=False)
        rows[name] = {
            key: mean_over(models[key], table, splits).loss for key in ("evonet", "ensemble")
        }
    show(
        "RMSE on the 20 standard splits",
        pd.DataFrame(rows).T.assign(**{"best published": published}),
    )
