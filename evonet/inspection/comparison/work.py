"""A fit's work, counted in evaluations of a network, so that methods can be given the same."""

from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np
from sklearn.base import clone

from evonet.core.layers import Layers
from evonet.core.refiners import LM
from evonet.estimators import ESTIMATORS, EvoMLP
from evonet.estimators.parameters import make_config
from evonet.evolve.bounds import USUAL_SIZE
from evonet.evolve.config import Config

ENDLESS = 10**9
_GRADIENT_WORK = 3
_MOST_STEP_WORK = 100  # a larger network takes factored steps
_STEPS_PER_GRAPH = 5


@cache
def load_kernels() -> None:
    """Run each kernel once, so that no timing includes its compilation."""
    for algorithm, refiner in ("ga", "lm"), ("aco", "backprop"), ("aco", None):
        estimator = ESTIMATORS["regression"](algorithm=algorithm, refiner=refiner, n_generations=2)
        estimator.set_params(random_state=0).fit([[0.0], [1.0], [3.0]], [1, 1, 1])


def on_budget(estimator: EvoMLP, default: EvoMLP, seconds: float | None) -> EvoMLP:
    """Set to stop after the fitted default's work; or after these seconds, if there are any."""
    config, work = make_config(estimator.get_params(deep=False)), work_done(default)[-1]
    layers, finishing = Layers(default.n_features_in_, default.network_.structure.n_outputs), 0.0
    if config.finishes:
        share = 1.0 if estimator.n_generations == 1 else 0.2 if config.hybrid.refines_all else 0.5
        finishing = work * share
        steps = max(1, int(finishing / _step_work(config, layers.length(USUAL_SIZE))))
        refiner = clone(config.refiner).set_params(max_iter=ENDLESS if seconds else steps)
        estimator.set_params(refiner=refiner)
    if seconds:
        return estimator.set_params(max_time=seconds)
    return estimator.set_params(callback=_Meter(work - finishing, config))


def work_done(fitted: EvoMLP) -> np.ndarray:
    """By each point of its ``loss_curve_``."""
    config = make_config(fitted.get_params(deep=False))
    searching = [_generation_work(config, record) for record in fitted.history_]
    finishing = [_step_work(config, fitted.n_weights_)] * (len(fitted.loss_curve_) - len(searching))
    return np.cumsum(searching + finishing)


@dataclass
class _Meter:
    """A callback that stops the search when its work is spent."""

    left: float
    config: Config

    def __call__(self, record: dict[str, Any]) -> bool:
        self.left -= _generation_work(self.config, record)
        return self.left <= 0


def _step_work(config: Config, n_weights: int) -> float:
    if isinstance(config.refiner, LM):
        return float(np.clip(n_weights / 3, _GRADIENT_WORK, _MOST_STEP_WORK))
    return _GRADIENT_WORK


def _generation_work(config: Config, record: dict[str, Any]) -> float:
    steps = record["steps"] + _STEPS_PER_GRAPH * record["nevals"] * (config.topology == "graph")
    return record["nevals"] + steps * _step_work(config, record["n_weights"])
