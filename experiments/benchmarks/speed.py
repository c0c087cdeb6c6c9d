"""Search speed beside plain DEAP, evosax and PyGAD, and the default fit beside the MLP."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from importlib.util import find_spec
from typing import Any

import numpy as np
import pandas as pd
from sklearn.datasets import make_friedman1
from sklearn.preprocessing import scale
from threadpoolctl import threadpool_limits

from evonet import GA, EvoMLPRegressor, Problem
from evonet.estimators import ESTIMATORS
from evonet.inspection.baselines import scikit_mlp
from evonet.inspection.comparison.work import load_kernels
from experiments.benchmarks import peers
from experiments.measuring import seconds
from experiments.setting import Setting, show

SHAPES = [(1024, 8), (10_240, 8), (102_400, 20)]


def friedman(n_rows: int, n_inputs: int) -> tuple[np.ndarray, np.ndarray]:
    X, y = make_friedman1(n_rows, n_inputs, noise=1, random_state=0)
    return scale(X), scale(y)


def run(setting: Setting) -> None:
    print("The tables are generated, from Friedman's first function.")
    load_kernels()
    generations, repeats = (5, 1) if setting.quick else (100, 5)
    with _one_core():
        shapes = SHAPES[: 1 if setting.quick else None]
        results = {f"{n:,} × {d}": _job(*friedman(n, d), generations, repeats) for n, d in shapes}
        show(
            "The whole fit: microseconds per evaluation, final losses, and speed-ups",
            pd.DataFrame(results),
        )
        if not setting.quick and find_spec("evosax"):
            others = {
                f"{name}, {n:,} × {d}": _beside_evosax(name, *friedman(n, d), generations)
                for name in ("cma", "de", "pso")
                for n, d in SHAPES[1:]
            }
            show("The other algorithms, beside evosax's", pd.DataFrame(others).T)
        variants = _variants(*friedman(1024 if setting.quick else 10_240, 8), generations, repeats)
        show("Other paths: microseconds per evaluation", pd.DataFrame({"evonet": variants}))


@contextmanager
def _one_core() -> Iterator[None]:
    """JAX heeds no thread limit, so the process is pinned too, where the system can do that."""
    cores = os.sched_getaffinity(0) if hasattr(os, "sched_getaffinity") else None
    if cores:
        os.sched_setaffinity(0, {min(cores)})
    try:
        with threadpool_limits(1):
            yield
    finally:
        if cores:
            os.sched_setaffinity(0, cores)


def _ours(
    X: np.ndarray, y: np.ndarray, generations: int, task: str = "regression", **changes: Any
) -> peers.Run:
    model = ESTIMATORS[task](
        hidden_size=peers.UNITS, refiner=None, population_size=peers.POPULATION,
        n_generations=generations, n_iter_no_change=None, random_state=0, **changes,
    )  # fmt: skip
    return lambda: (model.fit(X, y).n_evaluations_, model.loss_)


def _per_evaluation(run: peers.Run, repeats: int) -> tuple[float, float]:
    results = []
    elapsed = seconds(lambda: results.append(run()), repeats)
    return 1e6 * elapsed / results[0][0], results[0][1]


def _job(X: np.ndarray, y: np.ndarray, generations: int, repeats: int) -> dict[str, float]:
    few = repeats if len(y) < 50_000 else 1
    timed = {
        "evonet": _per_evaluation(_ours(X, y, generations), repeats),
        "plain DEAP": _per_evaluation(peers.plain_deap(X, y, generations), few),
    }
    if repeats > 1 and find_spec("evosax"):
        layouts = (peers.evosax(X, y, generations, by_column) for by_column in (False, True))
        timed["evosax"] = min(_per_evaluation(run, few) for run in layouts)
    if repeats > 1 and find_spec("pygad"):
        timed["PyGAD"] = _per_evaluation(peers.pygad(X, y, generations), 1)
    return {
        **{f"{name}, µs": cost for name, (cost, _) in timed.items()},
        **{f"{name}, final loss": loss for name, (_, loss) in timed.items()},
        **{
            f"speed-up over {name}": timed[name][0] / timed["evonet"][0] for name in list(timed)[1:]
        },
        **_kernel(X, y),
        "default fit, seconds": seconds(partial(EvoMLPRegressor(random_state=0).fit, X, y), few),
        "MLP fit, seconds": seconds(partial(scikit_mlp("regression").fit, X, y)),
    }


def _beside_evosax(name: str, X: np.ndarray, y: np.ndarray, generations: int) -> dict[str, float]:
    repeats = 3 if len(y) < 50_000 else 1
    cost, loss = _per_evaluation(_ours(X, y, generations, algorithm=name), repeats)
    layouts = (peers.evosax(X, y, generations, by_column, name) for by_column in (False, True))
    their_cost, their_loss = min(_per_evaluation(run, repeats) for run in layouts)
    return {
        "evonet, µs": cost,
        "speed-up": their_cost / cost,
        "loss": loss,
        "evosax's loss": their_loss,
    }


def _kernel(X: np.ndarray, y: np.ndarray) -> dict[str, float]:
    """The kernel's multiply-adds in the two layers, against those of a large float32 product."""
    toolbox = GA().toolbox(Problem(X, y, hidden_size=peers.UNITS), random_state=0)
    population, square = toolbox.population(n=peers.POPULATION), np.ones((1024, 1024), np.float32)
    cost = seconds(lambda: toolbox.map(toolbox.evaluate, population), 10) / peers.POPULATION
    peak = 1024**3 / seconds(lambda: square @ square, 5)
    rate = len(y) * len(population[0]) / cost
    return {
        "toolbox.evaluate alone, µs": 1e6 * cost,
        "its % of BLAS's multiply rate": 100 * rate / peak,
    }


def _variants(X: np.ndarray, y: np.ndarray, generations: int, repeats: int) -> dict[str, float]:
    runs = {
        "GA": _ours(X, y, generations),
        "ES": _ours(X, y, generations, algorithm="es"),
        "ACO": _ours(X, y, generations, algorithm="aco"),
        "binary GA": _ours(X, y, generations, algorithm=GA(encoding="binary")),
        "logistic units": _ours(X, y, generations, activation="logistic"),
        "relu units": _ours(X, y, generations, activation="relu"),
        "three targets": _ours(X, np.column_stack([y, X[:, :2]]), generations),
        "two classes": _ours(X, y > 0, generations, "classification"),
        "five classes": _ours(X, np.digitize(y, [-1, -0.3, 0.3, 1]), generations, "classification"),
        "100 inputs": _ours(*friedman(len(y), 100), generations),
    }
    return {
        f"{name}, {len(y):,} rows": _per_evaluation(run, repeats)[0] for name, run in runs.items()
    }
