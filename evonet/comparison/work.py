"""A fit's work, counted in evaluations of a network, so that methods can be given the same."""

from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np
from sklearn.base import clone

from evonet.estimators import ESTIMATORS, EvoMLP
from evonet.estimators.parameters import make_plan
from evonet.network.layers import Layers
from evonet.refinement import LM
from evonet.search.bounds import USUAL_SIZE
from evonet.training.plan import Plan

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
    plan, work = make_plan(estimator.get_params(deep=False)), work_done(default)[-1]
    layers, finishing = Layers(default.n_features_in_, default.network_.structure.n_outputs), 0.0
    if plan.finishes:
        share = 1.0 if estimator.n_generations == 1 else 0.2 if plan.hybrid.refines_all else 0.5
        finishing = work * share
        steps = max(1, int(finishing / _step_work(plan, layers.length(USUAL_SIZE))))
        estimator.set_params(
            refiner=clone(plan.refiner).set_params(max_iter=ENDLESS if seconds else steps)
        )
    if seconds:
        return estimator.set_params(max_time=seconds)
    return estimator.set_params(callback=_Meter(work - finishing, plan))


def work_done(fitted: EvoMLP) -> np.ndarray:
    """By each point of its ``loss_curve_``."""
    plan = make_plan(fitted.get_params(deep=False))
    searching = [_generation_work(plan, record) for record in fitted.history_]
    finishing = [_step_work(plan, fitted.n_weights_)] * (len(fitted.loss_curve_) - len(searching))
    return np.cumsum(searching + finishing)


@dataclass
class _Meter:
    """A callback that stops the search when its work is spent."""

    left: float
    plan: Plan

    def __call__(self, record: dict[str, Any]) -> bool:
        self.left -= _generation_work(self.plan, record)
        return self.left <= 0


def _step_work(plan: Plan, n_weights: int) -> float:
    if isinstance(plan.refiner, LM):
        return float(np.clip(n_weights / 3, _GRADIENT_WORK, _MOST_STEP_WORK))
    return _GRADIENT_WORK


def _generation_work(plan: Plan, record: dict[str, Any]) -> float:
    steps = record["steps"] + _STEPS_PER_GRAPH * record["nevals"] * (plan.topology == "graph")
    return record["nevals"] + steps * _step_work(plan, record["n_weights"])
