"""Engineering formulas from 150 noisy rows, beside kriging, Operon and restarted LM."""

import warnings
from collections.abc import Iterator
from importlib.util import find_spec
from typing import Any

import numpy as np
import pandas as pd
from sklearn.datasets import make_friedman1, make_friedman2

from evonet import EvoMLPRegressor
from evonet.inspection.comparison.work import load_kernels
from experiments.measuring import geometric_mean, trial
from experiments.rivals import kriging, operon, restarts
from experiments.setting import Setting, new_figure, show
from experiments.tables import Table

SUITE = [
    "Borehole", "Piston", "OTLCircuit", "WingWeight", "DampedOscillator", "UndampedOscillator",
    "Sulfur", "Flood", "RSSpeedReducerShaft", "Ishigami", "Franke1", "Friedman10D", "Dette8D",
    "Welch20D", "SolarCell", "RobotArm",
]  # fmt: skip
UNTUNED = [
    "Alemazkoor2D", "CantileverBeam2D", "Cheng2D", "CurrinSine", "DetteCurved", "DetteExp",
    "Franke3", "Franke5", "GramacySine", "HigdonSine", "LimNonPoly", "LinkletterDecCoeffs",
    "McLainS2", "Moon3D", "RSCircularBar", "Webster2D",
]  # fmt: skip
_ROWS, _FIT_ROWS, _NOISE = 1200, 150, 0.02
_TEST = np.arange(2 * _FIT_ROWS, _ROWS)
SPLITS = [(np.arange(_FIT_ROWS) + start, _TEST) for start in (0, _FIT_ROWS)]


def tables(names: list[str]) -> Iterator[Table]:
    """Generated rows. Those to fit have noise, and those to test on have none."""
    if find_spec("uqtestfuns"):
        import uqtestfuns

        functions = {name: getattr(uqtestfuns, name)() for name in names}
        inputs = {name: f.prob_input.get_sample(_ROWS, rng=0) for name, f in functions.items()}
        samples = {name: (X, functions[name](X)) for name, X in inputs.items()}
    else:
        print("No uqtestfuns: using two of Friedman's functions, from scikit-learn.")
        samples = {f.__name__: f(_ROWS, random_state=0) for f in (make_friedman1, make_friedman2)}
    for name, (X, y) in samples.items():
        noise = np.random.default_rng(0).normal(0, _NOISE * y.std(), _ROWS)
        yield Table(name, "regression", X, y + noise * (np.arange(_ROWS) < _TEST[0]))


def run(setting: Setting) -> None:
    print("The tables are generated.")
    load_kernels()
    ratios = _suite("The suite", SUITE[: 1 if setting.quick else None], setting.quick)
    figure = new_figure(6.5, 4.6)
    ax = figure.subplots()
    ratios = ratios.sort_values("RMSE / kriging", ascending=False)
    for rival, marker in ("kriging", "o"), ("Operon", "s"):
        if f"RMSE / {rival}" in ratios:
            ax.plot(ratios[f"RMSE / {rival}"], ratios.index, marker, label=f"against {rival}")
    ax.axvline(1, color="black", linewidth=0.8)
    ax.set(xscale="log", xlabel="evonet's error as a share of the other's; left is better")
    ax.xaxis.set_major_formatter("{x:g}")
    ax.grid(axis="y", alpha=0.3)
    ax.legend(loc="lower left")
    setting.save(figure, "formulas")
    if not setting.quick and find_spec("uqtestfuns"):
        _suite("Functions kept out of the tuning", UNTUNED, quick=False)


def _suite(title: str, names: list[str], quick: bool) -> pd.DataFrame:
    runs = {
        table.name: pd.DataFrame(_ratios(table, *split, quick) for split in SPLITS)
        for table in tables(names)
    }
    ratios = pd.DataFrame({name: geometric_mean(run) for name, run in runs.items()}).T
    summary = {"geometric mean": geometric_mean(ratios), "median": ratios.median()}
    summary["worst single fit"] = pd.concat(runs.values()).max()
    show(f"{title}: the default beside its peers", pd.concat([ratios, pd.DataFrame(summary).T]), 2)
    return ratios


def _ratios(table: Table, train: np.ndarray, test: np.ndarray, quick: bool) -> dict[str, float]:
    ours = trial(EvoMLPRegressor(random_state=0), table, train, test)
    peers: dict[str, Any] = {"kriging": kriging(table.X.shape[1])}
    if find_spec("pyoperon") and not quick:
        peers["Operon"] = operon()
    peers["restarted LM"] = restarts("regression", ours["seconds"])
    with warnings.catch_warnings(action="ignore"):
        theirs = {name: trial(peer, table, train, test) for name, peer in peers.items()}
    ratios = {f"RMSE / {name}": ours["loss"] / result["loss"] for name, result in theirs.items()}
    if "Operon" in theirs:
        ratios["time / Operon"] = ours["seconds"] / theirs["Operon"]["seconds"]
    return ratios | {"weights": ours["weights"], "seconds": ours["seconds"]}
