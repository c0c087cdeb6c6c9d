"""Study C: timber consumption, by an all-logistic network and an evolution strategy."""

from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.linear_model import LinearRegression

from evonet import ES, EvoMLPRegressor, Forecaster
from experiments.setting import Setting, new_figure, show

N_TRAIN = 6


def run(setting: Setting) -> None:
    print("The study's data were not found: this is a generated stand-in, of steady growth.")
    rng, years = np.random.default_rng(0), np.arange(1, 9)
    X = 100 * np.array([1.12, 1.07]) ** years[:, None] * rng.normal(1, 0.01, (8, 2))
    y = X @ [0.8, 0.6] + rng.normal(0, 2, 8)
    low, span = y[:N_TRAIN].min(), np.ptp(y[:N_TRAIN])
    scaled = (y[:N_TRAIN] - low) / span

    # Three units, by the study's rule that 2^p exceeds the number of samples.
    study = EvoMLPRegressor(
        ES(step_size=0.2), 3, activation="logistic", output_activation="logistic", refiner=None,
        warp=None, n_generations=100 if setting.quick else 5000, n_iter_no_change=None,
    )  # fmt: skip
    models: dict[str, Any] = {
        "ES, logistic output": study,
        "ES, linear output": clone(study).set_params(output_activation="identity"),
        "evonet's default": EvoMLPRegressor(),
    }
    forecasts = {"actual": y}
    for name, model in models.items():
        runs = [
            model.set_params(random_state=seed).fit(X[:N_TRAIN], scaled).predict(X)
            for seed in setting.seeds(10)
        ]
        forecasts[name] = low + span * np.median(runs, axis=0)
    forecasts["linear regression"] = LinearRegression().fit(X[:N_TRAIN], y[:N_TRAIN]).predict(X)
    # The forecaster is given the two totals of the years ahead, as the study's network is.
    ahead = Forecaster(random_state=0).fit(y[:N_TRAIN], X[:N_TRAIN]).predict(2, X[N_TRAIN:])
    forecasts["evonet's Forecaster"] = np.r_[np.full(N_TRAIN - 1, np.nan), y[N_TRAIN - 1], ahead]
    table = pd.DataFrame(forecasts, years)
    show("Median over the seeds; years 7 and 8 are forecasts.", table[5:].T.add_prefix("year "), 4)

    figure = new_figure(7, 4.2)
    ax = figure.subplots()
    ax.plot(years, y, "ko", label="actual", zorder=3)
    table.drop(columns="actual").plot(ax=ax)
    ax.axvline(N_TRAIN + 0.5, color="grey", linestyle=":")
    ax.set(
        xlabel="Year (7 and 8 are forecasts)",
        ylabel="Consumption",
        title="Timber, generated stand-in",
    )
    ax.legend()
    setting.save(figure, "timber")
