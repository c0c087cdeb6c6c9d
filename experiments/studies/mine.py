"""Study B (Lin): air velocity in a mine, by GA and then BP, and the conditions for the least."""

from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd
from sklearn.dummy import DummyRegressor
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import KFold, LeaveOneOut, cross_val_predict

from evonet import GA, Backprop, EvoMLPRegressor, optimize_inputs
from experiments.setting import Setting, new_figure, show

INPUTS = ["gas", "coal_dust", "temperature", "humidity"]
STUDY_OPTIMUM = [0.5, 6.5, 16.5, 12.5, 4.158]


def run(setting: Setting) -> None:
    table = _table(setting)
    X, y = table[INPUTS], table.air_velocity
    study = EvoMLPRegressor(
        GA("arithmetic", "non_uniform", "roulette"), activation="logistic",
        refiner=Backprop(max_iter=200 if setting.quick else 5000), hybrid="sequential", alpha=0,
        warp=None, robust=False, n_generations=10 if setting.quick else 100, random_state=0,
    )  # fmt: skip
    networks = {"GA then BP": study, "evonet's default": EvoMLPRegressor(random_state=0)}
    models = {**networks, "linear regression": LinearRegression(), "the mean": DummyRegressor()}
    folds = KFold(3) if setting.quick else LeaveOneOut()
    held_out = pd.DataFrame(
        {name: cross_val_predict(m, X, y, cv=folds) - y for name, m in models.items()}
    )
    fitted = pd.DataFrame({name: model.fit(X, y).predict(X) - y for name, model in models.items()})
    errors = (
        pd.DataFrame(
            {"training RMSE": fitted.pow(2).mean(), "held-out RMSE": held_out.pow(2).mean()}
        )
        ** 0.5
    )
    show("Errors, m/s", errors)

    optima = {"the study": [*STUDY_OPTIMUM, np.nan]}
    for name, model in networks.items():
        if model.n_weights_ == 1:
            print(f"{name} is a constant, and has no best settings.")
            continue
        best = optimize_inputs(model, "min", integers=[], anywhere=model is study)  # as it did
        optima[name] = [*best.x, best.prediction, best.std or np.nan]
    columns = [*INPUTS, "velocity", "its std"]
    show(
        "The conditions for the least velocity",
        pd.DataFrame(optima.values(), list(optima), columns),
        4,
    )

    setting.save(_surfaces(X, y, None), "mine_data")
    setting.save(_surfaces(X, y, study), "mine_network")
    figure = new_figure(7, 3.4)
    errors.plot.barh(
        ax=figure.subplots(), xlabel="RMSE, m/s", title="Mine: the networks against regression"
    )
    figure.axes[0].legend(loc="upper left", bbox_to_anchor=(1, 1))
    setting.save(figure, "mine_errors")


def _table(setting: Setting) -> pd.DataFrame:
    if setting.data:
        return pd.read_csv(setting.data / "mine" / "mine_return_airway.csv")
    print("No --data: using a generated table with a weak linear signal.")
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.uniform([0.5, 6.5, 14, 12], [0.9, 8, 18, 16], (43, 4)), columns=INPUTS)
    return table.assign(air_velocity=4.9 + 0.4 * table.gas + rng.normal(0, 0.1, 43))


def _surfaces(X: pd.DataFrame, y: pd.Series, model: EvoMLPRegressor | None) -> Any:
    """For each pair of inputs: the data, or the model with the other inputs at their means."""
    figure = new_figure(11, 7)
    for index, (a, b) in enumerate(combinations(INPUTS, 2)):
        ax = figure.add_subplot(2, 3, index + 1, projection="3d")
        if model is None:
            points = X.assign(z=y).groupby([a, b], as_index=False).z.mean()
            ax.plot_trisurf(points[a], points[b], points.z, cmap="viridis")
        else:
            grids = np.meshgrid(*(np.linspace(X[name].min(), X[name].max(), 25) for name in (a, b)))
            rows = pd.DataFrame(X.mean().to_dict() | {a: grids[0].ravel(), b: grids[1].ravel()})
            ax.plot_surface(*grids, model.predict(rows).reshape(25, 25), cmap="viridis")
        ax.set(xlabel=a, ylabel=b, zlabel="m/s")
        ax.locator_params(nbins=4)
        ax.set_box_aspect(None, zoom=0.85)
    figure.suptitle(
        f"Mine: air velocity, {'as measured' if model is None else 'by the GA-BP network'}"
    )
    return figure
