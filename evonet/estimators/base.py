"""What the regressor and the classifier share."""

import warnings
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from typing import Any, NamedTuple, Self

import numpy as np
from joblib import Parallel, delayed, effective_n_jobs
from joblib.parallel import get_active_backend
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_is_fitted, validate_data

from evonet.checks import is_integer, require
from evonet.estimators.fit import Fit
from evonet.estimators.fitting import fit_network
from evonet.estimators.planning import PARTS, make_plan, part
from evonet.estimators.predictor import Predictor
from evonet.estimators.robust import fit_robustly
from evonet.network.layers import unscaled_layers
from evonet.network.scaling import Step
from evonet.network.threads import using_threads
from evonet.search import Problem
from evonet.uncertainty.folds import group_codes
from evonet.uncertainty.region import Region

Table = tuple[Any, Any, Any]  # X, y and the sample weights, checked


class NoSkillWarning(UserWarning):
    """A fit has found nothing that predicts held-out rows."""


class SizeAndLoss(NamedTuple):
    hidden_size: int
    loss: float


class EvoMLP(BaseEstimator):
    """A small network, or an ensemble of them, trained by evolution."""

    task: str
    region_: Any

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

    @property
    def predictor(self) -> Predictor:
        """What the fit says of rows that are already checked."""
        return Predictor([member.fit_ for member in self.members], self.region_)

    @property
    def interrupted(self) -> bool:
        """Whether Ctrl-C cut the last fit short."""
        stopped = any(member.stop_reason_ == "interrupt" for member in self.members)
        return stopped or len(self.members) < self.n_ensemble

    def _fit(self, X: Any, y: Any, sample_weight: Any, groups: Any) -> Self:
        """Fit a copy and take over its state, so that a fit that fails changes nothing."""
        make_plan(self.get_params(deep=False))
        earlier = self.members if self.warm_start and hasattr(self, "n_features_in_") else []
        fitted = type(self)(**self.get_params(deep=False))
        X, *_ = table = fitted._validate_table(X, y, sample_weight)
        groups = None if groups is None else group_codes(groups, len(X))
        fitted.input_range_ = np.stack([X.min(axis=0), X.max(axis=0)]).astype(np.float64)
        fitted.whole_inputs_ = (np.rint(X[:10_000]) == X[:10_000]).all(axis=0)
        rng = _generator(self.random_state)
        if self.n_ensemble == 1:
            fitted._fit_one(table, groups, rng, earlier[0] if earlier else None)
        else:
            fitted._fit_ensemble(table, groups, rng, earlier)
        for name in self._learnt():
            delattr(self, name)
        self._learn(fitted._learnt())
        if self.interrupted:
            warnings.warn("Training was interrupted; the best so far is kept.", stacklevel=3)
        elif failed := self.unpredicted_targets:
            constant = " is a constant, and" * (not self.region_.strengths.any())
            message = (
                f"The model{constant} predicts {', '.join(failed)} no better than a guess that "
                "ignores the inputs, on held-out rows. More rows or other inputs may help."
            )
            warnings.warn(message, NoSkillWarning, stacklevel=3)
        return self

    @property
    def unpredicted_targets(self) -> list[str]:
        """Those for which the fit has found nothing that holds on held-out rows."""
        skills = np.mean([member.fit_.skills for member in self.members], axis=0)
        if self.task == "classification" and len(skills):
            skills = skills.mean(keepdims=True)
        numbered = [f"y{k + 1}" for k in range(len(skills))] if len(skills) > 1 else ["y"]
        names = getattr(self, "target_names_", numbered)
        return [name for name, skill in zip(names, skills, strict=False) if skill <= 0]

    def _validate_table(self, X: Any, y: Any, sample_weight: Any) -> Table:
        raise NotImplementedError

    def _learnt(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name.endswith("_")}

    def _learn(self, attributes: dict[str, Any]) -> None:
        for name, value in attributes.items():
            setattr(self, name, value)

    def _fit_one(
        self,
        table: Table,
        groups: np.ndarray | None,
        rng: np.random.Generator,
        earlier: Self | None,
        averaged: bool = False,
    ) -> Self:
        X, y, sample_weight = table
        with using_threads(self.n_jobs):
            plan = make_plan(self.get_params(deep=False))._replace(groups=groups)
            # Only networks that are refined can be ranked by their evidence.
            memetic = plan.hybrid.refines_all
            problem = Problem(
                X, y, self.task, self.hidden_size, topology=plan.topology,
                activation=self.activation, n_layers=self.n_layers, max_weights=self.max_weights,
                warp=self.warp, loss=self.loss, output_activation=self.output_activation,
                alpha=plan.alpha if memetic else plan.alpha or 0.0, memetic=memetic,
                sample_weight=sample_weight,
            )  # fmt: skip
            if earlier is not None:
                self._check_resumable(earlier, problem)
            method = fit_robustly if getattr(self, "robust", False) else fit_network
            fit = method(problem, plan, rng, earlier and earlier.fit_, averaged)
        self.region_ = Region.of(problem.rows, fit.network.strengths(problem.n_inputs))
        return self._adopt(fit)

    def _fit_ensemble(
        self, table: Table, groups: np.ndarray | None, rng: np.random.Generator, earlier: list[Self]
    ) -> None:
        seeds = [int(rng.integers(2**32)) for _ in range(self.n_ensemble)]
        rounds = -(-self.n_ensemble // effective_n_jobs(self.n_jobs))
        jobs = []
        for index, seed in enumerate(seeds):
            member = self._member(seed).set_params(
                max_time=self.max_time and self.max_time / rounds
            )
            start = earlier[index] if index < len(earlier) else None
            jobs.append(delayed(member._fit_one)(table, groups, _generator(seed), start, True))
        self.estimators_: list[Self] = []
        with suppress(KeyboardInterrupt):  # the members that are done are kept
            for member in _as_they_finish(jobs, self.n_jobs):
                self.estimators_.append(member)
                if member.stop_reason_ == "interrupt":
                    break
        if not self.estimators_:
            raise KeyboardInterrupt
        strengths = sum(member.region_.strengths for member in self.estimators_)
        self.region_ = replace(self.estimators_[0].region_, strengths=strengths)
        for member in self.estimators_:
            member.region_ = self.region_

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

    def _validate_inputs(self, X: Any) -> np.ndarray:
        # scikit-learn's checks take four times as long as predicting one row.
        ready = type(X) is np.ndarray and X.dtype == np.float64 and X.ndim == 2 and X.size
        ready = ready and X.shape[1] == getattr(self, "n_features_in_", None)
        if ready and not hasattr(self, "feature_names_in_") and np.isfinite(X.sum()):
            return X
        check_is_fitted(self)
        return validate_data(self, X, reset=False, dtype=[np.float64, np.float32])


def _as_they_finish(jobs: list[Any], n_jobs: int | None) -> Iterable[Any]:
    """One by one, in their order, where joblib's backend can do that."""
    one_by_one = getattr(get_active_backend()[0], "supports_return_generator", False)
    return Parallel(n_jobs, return_as="generator" if one_by_one else "list")(jobs)


def _generator(random_state: Any) -> np.random.Generator:
    """Never NumPy's global state, which is what scikit-learn would use for None."""
    if isinstance(random_state, np.random.RandomState):
        random_state = int(random_state.randint(2**31))
    holds = random_state is None or isinstance(random_state, np.random.Generator)
    holds = holds or (is_integer(random_state) and random_state >= 0)
    allowed = "a non-negative integer, a NumPy Generator or RandomState, or None"
    require("random_state", random_state, holds, allowed)
    return np.random.default_rng(random_state)
