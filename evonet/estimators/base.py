"""What the regressor and the classifier share."""

import warnings
from collections.abc import Callable
from contextlib import suppress
from typing import Any, NamedTuple, Self

import numpy as np
from joblib import Parallel, delayed, effective_n_jobs
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_is_fitted, validate_data

from evonet.checks import is_integer, require
from evonet.estimators.fit import Fit
from evonet.estimators.fitting import fit_network
from evonet.estimators.planning import PARTS, make_plan, part
from evonet.estimators.robust import fit_robustly
from evonet.network.layers import unscaled_layers
from evonet.network.network import Network
from evonet.network.scaling import Step
from evonet.network.threads import using_threads
from evonet.search import Problem

Table = tuple[Any, Any, Any]  # X, y and the sample weights, checked


class SizeAndLoss(NamedTuple):
    hidden_size: int
    loss: float


class EvoMLP(BaseEstimator):
    """A small network, or an ensemble of them, trained by evolution."""

    _task: str

    def set_params(self, **params: Any) -> Self:
        # `algorithm__mutation_prob` needs an object to set it on, also where a name was given.
        for name in PARTS:
            value = params.get(name, getattr(self, name))
            if isinstance(value, str) and any(key.startswith(f"{name}__") for key in params):
                params[name] = part(name, value)
        return super().set_params(**params)

    @property
    def members(self) -> list[Self]:
        """The fitted single networks: those of the ensemble, or this one."""
        return vars(self).get("estimators_", [self])

    def _interrupted(self) -> bool:
        """Whether Ctrl-C cut the last fit short."""
        stopped = any(member.stop_reason_ == "interrupt" for member in self.members)
        return stopped or len(self.members) < self.n_ensemble

    def _fit(self, X: Any, y: Any, sample_weight: Any) -> Self:
        """Fit a copy and take over its state, so that a fit that fails changes nothing."""
        make_plan(self.get_params(deep=False))
        earlier = self.members if self.warm_start and hasattr(self, "n_features_in_") else []
        fitted = type(self)(**self.get_params(deep=False))
        X, *_ = table = fitted._validate_table(X, y, sample_weight)
        fitted.input_range_ = np.stack([X.min(axis=0), X.max(axis=0)]).astype(np.float64)
        fitted.whole_inputs_ = (np.rint(X[:10_000]) == X[:10_000]).all(axis=0)
        rng = _generator(self.random_state)
        if self.n_ensemble == 1:
            fitted._fit_one(table, rng, earlier[0] if earlier else None)
        else:
            fitted._fit_ensemble(table, rng, earlier)
        for name in self._learnt():
            delattr(self, name)
        self._learn(fitted._learnt())
        if self._interrupted():
            warnings.warn("Training was interrupted; the best so far is kept.", stacklevel=3)
        return self

    def _validate_table(self, X: Any, y: Any, sample_weight: Any) -> Table:
        raise NotImplementedError

    def _learnt(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name.endswith("_")}

    def _learn(self, attributes: dict[str, Any]) -> None:
        for name, value in attributes.items():
            setattr(self, name, value)

    def _fit_one(
        self, table: Table, rng: np.random.Generator, earlier: Self | None, averaged: bool = False
    ) -> Self:
        X, y, sample_weight = table
        with using_threads(self.n_jobs):
            plan = make_plan(self.get_params(deep=False))
            # Only networks that are refined can be ranked by their evidence.
            memetic = plan.hybrid.refines_all
            problem = Problem(
                X, y, self._task, self.hidden_size, topology=plan.topology,
                activation=self.activation, n_layers=self.n_layers, max_weights=self.max_weights,
                warp=self.warp, loss=self.loss, output_activation=self.output_activation,
                alpha=plan.alpha if memetic else plan.alpha or 0.0, memetic=memetic,
                sample_weight=sample_weight,
            )  # fmt: skip
            if earlier is not None:
                self._check_resumable(earlier, problem)
            method = fit_robustly if getattr(self, "robust", False) else fit_network
            fit = method(problem, plan, rng, earlier and earlier.fit_, averaged)
        return self._adopt(fit)

    def _fit_ensemble(self, table: Table, rng: np.random.Generator, earlier: list[Self]) -> None:
        seeds = [int(rng.integers(2**32)) for _ in range(self.n_ensemble)]
        rounds = -(-self.n_ensemble // effective_n_jobs(self.n_jobs))
        jobs = []
        for index, seed in enumerate(seeds):
            member = self._member(seed).set_params(
                max_time=self.max_time and self.max_time / rounds
            )
            start = earlier[index] if index < len(earlier) else None
            jobs.append(delayed(member._fit_one)(table, _generator(seed), start, averaged=True))
        self.estimators_: list[Self] = []
        with suppress(KeyboardInterrupt):  # the members that are done are kept
            for member in Parallel(self.n_jobs, return_as="generator")(jobs):
                self.estimators_.append(member)
                if member.stop_reason_ == "interrupt":
                    break
        if not self.estimators_:
            raise KeyboardInterrupt

    @property
    def n_weights_(self) -> int:
        """The coefficients in the formula, biases included; of an ensemble, in all its members."""
        return sum(member.network_.structure.n_weights for member in self.members)

    def _member(self, seed: int) -> Self:
        """An unfitted member of this ensemble, which knows what it does of the table."""
        share = self.max_weights and self.max_weights // self.n_ensemble
        own = {"n_ensemble": 1, "n_jobs": None, "random_state": seed, "max_weights": share}
        member = type(self)(**self.get_params(deep=False) | own)
        member._learn(self._learnt())
        return member

    def _check_resumable(self, earlier: Self, problem: Problem) -> None:
        network = earlier.network_
        traits = {
            "n_inputs": (earlier.n_features_in_, problem.n_inputs),
            "n_outputs": (network.structure.n_outputs, problem.n_outputs),
            "output_activation": (network.output_activation, problem.output_activation),
        }
        for name in "classes_", "feature_names_in_":
            traits[name] = list(getattr(earlier, name, [])), list(getattr(self, name, []))
        for name, (before, now) in traits.items():
            require(name, now, now == before, f"{before!r} for warm_start")

    @property
    def coefs_(self) -> list[np.ndarray]:
        return [weights for weights, _ in self._dense_layers("coefs_")]

    @property
    def intercepts_(self) -> list[np.ndarray]:
        return [biases for _, biases in self._dense_layers("intercepts_")]

    def _dense_layers(self, name: str) -> list[tuple[np.ndarray, np.ndarray]]:
        if "fit_" not in vars(self):
            raise AttributeError(f"{name} belongs to a fitted single network.")
        if self.topology_ == "graph":
            raise AttributeError(
                f'This network is a graph, which has no {name}. Pass topology="layers" for dense '
                'layers, or read the graph with evonet.export(model, "text").'
            )
        return unscaled_layers(self.network_)

    def _adopt(self, fit: Fit) -> Self:
        """Show a fit as scikit-learn's fitted attributes."""
        network, outcome = fit.network, fit.outcome
        self.fit_, self.network_, self.topology_ = fit, network, fit.topology
        self.hidden_size_ = network.structure.n_hidden
        inputs = network.compact.inputs
        self.input_warps_ = {
            int(inputs.columns[index]): transform
            for index, transform in inputs.transforms.items()
            if not isinstance(transform, Step)
        }
        self.target_warps_, self.suspects_ = network.targets.transforms, fit.suspects
        self.history_ = outcome.history
        self.loss_curve_, self.loss_ = outcome.loss_curve, outcome.loss
        self.n_generations_, self.n_evaluations_ = len(outcome.history), outcome.n_evaluations
        self.n_iter_, self.stop_reason_ = outcome.n_steps, outcome.stop_reason
        self.outliers_, self.temperature_ = fit.outliers, fit.temperature
        self.pareto_front_: list[SizeAndLoss] = []
        for size, loss in sorted(outcome.least_losses.items()):
            if not self.pareto_front_ or loss < self.pareto_front_[-1].loss:
                self.pareto_front_.append(SizeAndLoss(size, loss))
        if "pheromone" in outcome.memory:
            self.pheromone_ = outcome.memory["pheromone"]
        return self

    def _outputs(self, X: np.ndarray) -> np.ndarray:
        """For checked rows: one column for each target, or for each class's probability."""
        return self._mean_of(lambda member: self._outputs_of(member.fit_, member.network_, X))

    def _mean_of(self, compute: Callable[[Any], np.ndarray]) -> np.ndarray:
        """Over the members, holding one's result at a time."""
        first, *others = self.members
        total = compute(first)
        for member in others:
            total += compute(member)
        return total / (1 + len(others)) if others else total

    @staticmethod
    def _outputs_of(fit: Fit, network: Network, X: np.ndarray) -> np.ndarray:
        return network.predict(X)

    def _validate_inputs(self, X: Any) -> np.ndarray:
        # scikit-learn's checks take four times as long as predicting one row.
        ready = type(X) is np.ndarray and X.dtype == np.float64 and X.ndim == 2 and X.size
        ready = ready and X.shape[1] == getattr(self, "n_features_in_", None)
        if ready and not hasattr(self, "feature_names_in_") and np.isfinite(X.sum()):
            return X
        check_is_fitted(self)
        return validate_data(self, X, reset=False, dtype=[np.float64, np.float32])


def _generator(random_state: Any) -> np.random.Generator:
    """Never NumPy's global state, which is what scikit-learn would use for None."""
    if isinstance(random_state, np.random.RandomState):
        random_state = int(random_state.randint(2**31))
    holds = random_state is None or isinstance(random_state, np.random.Generator)
    holds = holds or (is_integer(random_state) and random_state >= 0)
    allowed = "a non-negative integer, a NumPy Generator or RandomState, or None"
    require("random_state", random_state, holds, allowed)
    return np.random.default_rng(random_state)
