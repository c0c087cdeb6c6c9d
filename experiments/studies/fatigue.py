"""Study A (Gu, Yi and Liu 2006): the fatigue damage of one load cycle, by GA and then BP."""

from typing import Any

import numpy as np
import pandas as pd

from evonet import GA, Backprop, EvoMLPRegressor
from evonet.plotting import ConvergenceDisplay, PredictionDisplay
from experiments.setting import Setting, new_figure, show


def damage_table() -> tuple[np.ndarray, np.ndarray]:
    """Synthetic: log10 of stress and damage D, and of one cycle's damage, by a Chaboche-type law.

    dD/dn = D^a / ((1 − a)·N·(1 − D/1.05)), with life N = 1e5·(400/σ)^12 and a = 0.6·(400/σ)².
    """
    stress = np.repeat([410.0, 390.0], 43)
    damage = np.tile(np.geomspace(6e-6, 1, 43), 2)
    life, power = 1e5 * (400 / stress) ** 12, 0.6 * (400 / stress) ** 2
    rate = damage**power / ((1 - power) * life * (1 - damage / 1.05))
    return np.log10(np.column_stack([stress, damage])), np.log10(rate)


def run(setting: Setting) -> None:
    print("The study's data are not public: this is a synthetic table from a stated damage law.")
    X, y = damage_table()
    common: dict[str, Any] = {"activation": "logistic", "alpha": 0, "warp": None, "robust": False}
    backprop = Backprop(max_iter=2000 if setting.quick else 100_000, tol=0)
    ga = GA("two_point", "bit_flip", "roulette", crossover_prob=0.9, mutation_prob=0.005)
    models = {
        "GA then BP, 1 to 10 units": EvoMLPRegressor(
            ga,
            refiner=backprop,
            hybrid="sequential",
            population_size=30,
            n_generations=150,
            **common,
        ),
        "plain BP, 8 units": EvoMLPRegressor(
            None, 8, refiner=backprop, population_size=1, **common
        ),
        "evonet's default": EvoMLPRegressor(),
    }
    rows = []
    for seed in reversed(setting.seeds(20)):
        test, train = np.split(np.random.default_rng(seed).permutation(len(y)), [10])
        for name, model in models.items():
            model.set_params(random_state=seed).fit(X[train], y[train])
            error = np.abs(model.predict(X[test]) - y[test]).mean()
            rows.append({"method": name, "test MAE": error, "units": model.hidden_size_})
    table = pd.DataFrame(rows).groupby("method", sort=False).median()
    show(
        "Median over the seeds. The study: 0.021 with 7 evolved units, 0.037 with plain BP.", table
    )

    figure, evolved = new_figure(10, 4), models["GA then BP, 1 to 10 units"]
    left, right = figure.subplots(1, 2)
    ConvergenceDisplay.from_estimator(evolved, ax=left)
    PredictionDisplay(y[test], evolved.predict(X[test]), ["log damage per cycle"]).plot(right)
    figure.suptitle("Fatigue, synthetic data: the GA stage, and the ten test rows after BP")
    setting.save(figure, "fatigue")
