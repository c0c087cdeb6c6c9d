"""Standard designs of 13 to 46 runs, beside least squares on the full quadratic."""

from collections.abc import Callable, Iterator
from itertools import combinations, product

import numpy as np
import pandas as pd
from sklearn.linear_model import LinearRegression
from sklearn.metrics import root_mean_squared_error
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import PolynomialFeatures, StandardScaler

from evonet import EvoMLPRegressor
from evonet.inspection.comparison.work import load_kernels
from experiments.measuring import geometric_mean, seconds
from experiments.setting import Setting, show

_REACH = 0.4  # of each input's centre, at the coded level 1
_N_TESTS, _NOISE, _RELATIVE_NOISE = 500, 0.1, 0.03
_POWERS = -2, -1, -0.5, 0.5, 1, 1.5, 2

# From coded settings to the true response, and the deviation of its noise.
type Truth = Callable[[np.ndarray, np.random.Generator], tuple[np.ndarray, np.ndarray | float]]


def central_composite(n_inputs: int, n_centres: int) -> np.ndarray:
    """In coded units. It is rotatable."""
    corners = np.array(list(product([-1.0, 1.0], repeat=n_inputs)))
    star = len(corners) ** 0.25 * np.eye(n_inputs)
    return np.vstack([corners, star, -star, np.zeros((n_centres, n_inputs))])


def box_behnken(n_inputs: int, n_centres: int) -> np.ndarray:
    axes = np.eye(n_inputs)
    edges = product(combinations(axes, 2), [-1, 1], [-1, 1])
    return np.vstack([*(a * u + b * v for (u, v), a, b in edges), np.zeros((n_centres, n_inputs))])


DESIGNS = {
    "composite, 2 inputs": central_composite(2, 5),
    "composite, 3 inputs": central_composite(3, 6),
    "composite, 4 inputs": central_composite(4, 6),
    "Box–Behnken, 3 inputs": box_behnken(3, 3),
    "Box–Behnken, 4 inputs": box_behnken(4, 5),
    "Box–Behnken, 5 inputs": box_behnken(5, 6),
}


def _quadratic(share: float) -> Truth:
    def truth(coded: np.ndarray, rng: np.random.Generator) -> tuple[np.ndarray, float]:
        terms = PolynomialFeatures(include_bias=False).fit_transform(coded)
        count = terms.shape[1]
        kept = rng.permutation(count) < round(share * count)
        response = 50 + terms @ (5 * rng.standard_normal(count) * kept)
        return response, _NOISE * response[:-_N_TESTS].std()

    return truth


def _power_law(coded: np.ndarray, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    response = 50 * np.prod((1 + _REACH * coded) ** rng.choice(_POWERS, coded.shape[1]), axis=1)
    return response, _RELATIVE_NOISE * response


TRUTHS: dict[str, Truth] = {
    "full quadratic": _quadratic(1),
    "sparse quadratic": _quadratic(1 / 3),
    "power law": _power_law,
    "noise alone": lambda coded, rng: (np.full(len(coded), 50.0), 5.0),
}


def trial(design: np.ndarray, truth: Truth, seed: int) -> dict[str, float]:
    """Both are judged against the truth, at random points in the cube."""
    (n_runs, n_inputs), rng = design.shape, np.random.default_rng([seed, *design.shape])
    coded = np.vstack([design, rng.uniform(-1, 1, (_N_TESTS, n_inputs))])
    X = 10 ** rng.uniform(0, 2.5, n_inputs) * (1 + _REACH * coded)
    exact, noise = truth(coded, rng)
    y, runs, tests = exact + noise * rng.standard_normal(len(X)), slice(n_runs), slice(n_runs, None)
    model = EvoMLPRegressor(random_state=seed)
    taken = seconds(lambda: model.fit(X[runs], y[runs]))
    peer = make_pipeline(StandardScaler(), PolynomialFeatures(), LinearRegression())
    ours, theirs = (
        root_mean_squared_error(exact[tests], fitted.predict(X[tests]))
        for fitted in (model, peer.fit(X[runs], y[runs]))
    )
    lower, upper = model.predict_interval(X[tests])
    return {
        "ratio": ours / theirs,
        "constant": model.n_weights_ == 1,
        "coverage": np.mean((lower <= y[tests]) & (y[tests] <= upper)),
        "weights": model.n_weights_,
        "seconds": taken,
    }


def summary(trials: pd.DataFrame) -> dict[str, float]:
    return {
        "RMSE / quadratic": geometric_mean(trials["ratio"]),
        "worst fit": trials["ratio"].max(),
        "constants, %": 100 * trials["constant"].mean(),
        "inside 90%": 100 * trials["coverage"].mean(),
        "weights": trials["weights"].median(),
        "seconds": trials["seconds"].median(),
    }


def run(setting: Setting) -> None:
    print("The tables are generated.")
    load_kernels()
    trials = pd.DataFrame(_trials(setting))
    by_truth = {name: summary(part) for name, part in trials.groupby("truth", sort=False)}
    show("Standard designs", pd.DataFrame(by_truth).T)
    ratios = trials.pivot_table("ratio", "design", "truth", geometric_mean, sort=False)
    show("RMSE / quadratic, by design", ratios, 2)


def _trials(setting: Setting) -> Iterator[dict[str, float | str]]:
    for truth, design, seed in product(TRUTHS, DESIGNS, setting.seeds(12)):
        yield {"truth": truth, "design": design, **trial(DESIGNS[design], TRUTHS[truth], seed)}
