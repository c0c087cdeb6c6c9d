"""Study E (Liu, Chen, Peng and Zhou 2007): a learning rate that decays as A·exp(−λt)."""

from bisect import bisect_left

import numpy as np
import pandas as pd

from evonet import Backprop, EvoMLPRegressor
from experiments.setting import Setting, new_figure, show

X, TARGET = np.zeros((1, 6)), np.array([[0.11, 0.73, 0.29, 0.81, 0.54, 0.64]])
SCHEDULES = {
    "fixed 2": (2.0, 0.0),
    "8.1·exp(−0.001t)": (8.1, 0.001),
    "fixed 8.1 (control)": (8.1, 0.0),
}
PUBLISHED = [96, 19, np.nan]
MOST_STEPS, TOLERANCE = 5000, 0.001


def train(schedule: str, seed: int, steps: int) -> EvoMLPRegressor:
    rate, decay = SCHEDULES[schedule]
    return EvoMLPRegressor(
        None, 6, activation="logistic", output_activation="logistic", alpha=0, population_size=1,
        refiner=Backprop(rate, decay, momentum=0, max_iter=steps, tol=0), random_state=seed,
    ).fit(X, TARGET)  # fmt: skip


def iterations(schedule: str, seed: int) -> int:
    """The first iteration after which no output is further than the tolerance from its target."""
    losses = np.array(train(schedule, seed, MOST_STEPS).loss_curve_)
    # The largest of six errors lies between their RMS and √6 times it, which brackets the answer.
    first, last = (int(np.argmax(np.append(losses, 0) <= TOLERANCE**2 / share)) for share in (1, 6))
    steps = range(max(first, 1), last + 1)

    def is_close(count: int) -> bool:
        return np.abs(train(schedule, seed, count).predict(X) - TARGET).max() <= TOLERANCE

    return steps.start + bisect_left(steps, True, key=is_close)


def run(setting: Setting) -> None:
    counts = pd.DataFrame(
        {name: [iterations(name, seed) for seed in setting.seeds(30)] for name in SCHEDULES}
    )
    table = counts.agg(["median", "min", "max"]).T.assign(**{"the study": PUBLISHED})
    show(f"Iterations of the 6-6-6 network to a largest error of {TOLERANCE}", table)

    figure = new_figure(7, 4.2)
    ax = figure.subplots()
    for name, style in zip(SCHEDULES, ["-", "-", "--"], strict=True):
        curves = [train(name, seed, 60).loss_curve_ for seed in setting.seeds(30)]
        ax.semilogy(np.sqrt(pd.DataFrame(curves).median()), style, label=name)
    ax.set(
        xlabel="Iteration",
        ylabel="RMS error, median of the seeds",
        title="The learning rate",
        ylim=(1e-6, 1),
    )
    ax.legend()
    setting.save(figure, "learning_rate")
