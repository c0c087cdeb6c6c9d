"""Study D: a binary ant colony, alone and with one step of SDBP or LMBP for each ant."""

from typing import Any

import numpy as np
import pandas as pd

from evonet import ACO, LM, Backprop, EvoMLPClassifier
from evonet.plotting import PheromoneDisplay
from experiments import tables
from experiments.setting import Setting, new_figure, show


def _methods(n_generations: int) -> dict[str, dict[str, Any]]:
    colony = {
        "algorithm": ACO(weight_bound=5),
        "population_size": 20,
        "n_generations": n_generations,
    }
    alone = {"algorithm": None, "population_size": 1}
    # The study has no last refinement, so the hybrids get the least there is: one step.
    # That SDBP step needs a large rate, or coding the weights back rounds it away.
    return {
        "ACO": colony | {"refiner": None},
        "SDBP": alone | {"refiner": Backprop(max_iter=20 * n_generations)},
        "LMBP": alone | {"refiner": LM(max_iter=n_generations)},
        "ACO+SDBP": colony | {"refiner": Backprop(learning_rate=10, short_iter=1, max_iter=1)},
        "ACO+LMBP": colony | {"refiner": LM(short_iter=1, max_iter=1)},
    }


def run(setting: Setting) -> None:
    if setting.data:
        problems = [tables.public(setting.data, "proben1", name) for name in tables.PROBEN1]
    else:
        print("No --data: using scikit-learn's iris and wine tables, shuffled.")
        problems = [_shuffled(table) for table in tables.bundled("classification")[:2]]
    problems, rows = problems[: 1 if setting.quick else None], []
    figure = new_figure(11, 3.3 * -(-len(problems) // 3))
    for index, table in enumerate(problems):
        train, test = tables.proben1_split(table)
        ax = figure.add_subplot(-(-len(problems) // 3), min(3, len(problems)), index + 1)
        for name, method in _methods(5 if setting.quick else 100).items():
            for seed in setting.seeds(5):
                model = EvoMLPClassifier(
                    hidden_size=6, activation="logistic", loss="squared_error", alpha=0, warp=None,
                    n_iter_no_change=None, random_state=seed, **method,
                ).fit(table.X[train], table.y[train])  # fmt: skip
                residuals = model.network_.predict(table.X[test]) - (
                    table.y[test, None] == model.classes_
                )
                error = 100 * (1 - model.score(table.X[test], table.y[test]))
                rows.append(
                    (table.name, name, 100 * model.loss_, 100 * np.mean(residuals**2), error)
                )
            ax.plot(
                np.linspace(0, 100, len(model.loss_curve_)),
                100 * np.array(model.loss_curve_),
                label=name,
            )
            if index == 0 and name == "ACO":
                trails = PheromoneDisplay.from_estimator(model, ax=new_figure(8, 3).subplots())
                trails.ax_.set_title(f"The pheromone after the last colony, on {table.name}")
        ax.set(title=table.name, xlabel="% of the run", ylabel="Training SEP", ylim=(0, None))
    figure.legend(*ax.get_legend_handles_labels(), loc="outside upper center", ncols=5)
    _show_means(
        pd.DataFrame(rows, columns=["table", "method", "training SEP", "test SEP", "test error %"]),
        setting,
    )
    setting.save(figure, "ant_colony")
    setting.save(trails.figure_, "ant_colony_pheromone")


def _show_means(results: pd.DataFrame, setting: Setting) -> None:
    published = {"test SEP": "test_sqerr_pct_mean", "test error %": "test_class_err_pct_mean"}
    for measure in results.columns[2:]:
        means = results.pivot_table(measure, "table", "method", sort=False)
        if setting.data and measure in published:
            means["Prechelt"] = tables.prechelt(setting.data)[published[measure]]
        show(f"Mean {measure} over the seeds", means)


def _shuffled(table: tables.Table) -> tables.Table:
    order = np.random.default_rng(0).permutation(len(table.y))
    return table._replace(X=table.X[order], y=table.y[order])
