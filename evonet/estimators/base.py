"""What the regressor and the classifier share."""

import warnings
from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_is_fitted, validate_data

from evonet.calibration.folds import group_codes
from evonet.checks import is_integer, require
from evonet.core.layers import unscaled_layers
from evonet.core.refiners import Refiner
from evonet.core.rows import count_levels
from evonet.core.scaling import Log, Warp
from evonet.core.threads import using_threads
from evonet.estimators.fitting import fit_predictor
from evonet.estimators.parameters import PARTS, make_config, make_problem, part
from evonet.estimators.predictor import Predictor
from evonet.estimators.results import Fit
from evonet.estimators.tables import constant_table, formula_table
from evonet.estimators.text import Labels, to_text
from evonet.evolve.algorithm import Algorithm
from evonet.evolve.problem import Problem

type Table = tuple[Any, Any, dict[str, Any]]  # X and y, checked; and the weights, by name


class NoSkillWarning(UserWarning):
    """A fit has found nothing that predicts held-out rows."""


class SizeAndLoss(NamedTuple):
    hidden_size: int
    loss: float


@dataclass(eq=False, repr=False)
class EvoMLP(BaseEstimator):
    """A small network, or an ensemble of them. ``EvoMLPRegressor`` describes the parameters."""

    task: ClassVar[str]

    algorithm: str | Algorithm | None = "ga"
    hidden_size: int | tuple[int, int] | str = "auto"
    _: KW_ONLY
    topology: str = "auto"
    activation: str = "auto"
    n_layers: int = 1
    max_weights: int | None = None
    refiner: str | Refiner | None = "lm"
    hybrid: str = "memetic"
    alpha: float | str = "auto"
    warp: str | None = "auto"
    output_activation: str = "auto"
    population_size: int | str = "auto"
    n_generations: int | str = "auto"
    n_iter_no_change: int | str | None = "auto"
    target_loss: float | None = None
    max_time: float | None = None
    n_ensemble: int = 1
    blend: str | None = "auto"
    calibration: int | str | None = "auto"
    warm_start: bool = False
    callback: Callable[[dict[str, Any]], Any] | None = None
    n_jobs: int | None = None
    verbose: int = 0
    random_state: Any = None

    def set_params(self, **params: Any) -> Self:
        # `algorithm__mutation_prob` needs an object to set it on, also where a name was given.
        for name in PARTS:
            value = params.get(name, getattr(self, name))
            if isinstance(value, str) and any(key.startswith(f"{name}__") for key in params):
                params[name] = part(name, value)
        return super().set_params(**params)

    def _fit(self, X: Any, y: Any, sample_weight: Any, groups: Any) -> Self:
        """This estimator changes only at the end, so a fit that fails loses nothing."""
        parameters = self.get_params(deep=False)
        config, fresh = make_config(parameters), type(self)(**parameters)
        X, y, weights = fresh._validate_table(X, y, sample_weight)
        fresh.input_range_ = np.stack([X.min(axis=0), X.max(axis=0)]).astype(np.float64)
        fresh.whole_inputs_ = (np.rint(X[:10_000]) == X[:10_000]).all(axis=0)
        fresh.n_levels_ = _n_levels(X)
        groups = groups if groups is None else group_codes(groups, len(X))
        with using_threads(self.n_jobs):
            problem = make_problem(X, y, self.task, parameters, config, groups=groups, **weights)
            earlier = self._fits_to_resume(fresh, problem)
            predictor = fit_predictor(problem, config, _generator(self.random_state), earlier)
        self.adopt(predictor, _learnt(fresh))._warn()
        return self

    def adopt(self, predictor: Predictor, table_attributes: dict[str, Any]) -> Self:
        """Become a fitted estimator, from a fit or a file. The attributes describe its table."""
        for name in _learnt(self):
            delattr(self, name)
        self.__dict__.update(table_attributes)
        self.predictor_ = predictor
        self.n_weights_ = predictor.n_weights
        if len(predictor.fits) == self.n_ensemble == 1:
            self._show(predictor.fits[0])
        else:
            self.estimators_ = [self._member(fit, table_attributes) for fit in predictor.fits]
        return self

    @property
    def members(self) -> list[Self]:
        """The fitted single networks: those of the ensemble, or this one."""
        return vars(self).get("estimators_", [self])

    @property
    def interrupted(self) -> bool:
        """Whether Ctrl-C cut the last fit short."""
        fits = self.predictor_.fits
        return any(fit.interrupted for fit in fits) or len(fits) < self.n_ensemble

    @property
    def target_names(self) -> list[str]:
        """The user's names, or else y, or y1, y2 and so on."""
        count = getattr(self, "n_outputs_", 1)
        numbered = [f"y{k + 1}" for k in range(count)] if count > 1 else ["y"]
        return getattr(self, "target_names_", numbered)

    @property
    def unpredicted_targets(self) -> list[str]:
        """Those for which the fit has found nothing that holds on held-out rows."""
        pairs = zip(self.target_names, self.predictor_.skills, strict=False)
        return [name for name, skill in pairs if skill <= 0]

    @property
    def labels(self) -> Labels:
        """For a formula. Inputs that came with no names are x1, x2 and so on."""
        numbered = [f"x{j + 1}" for j in range(self.n_features_in_)]
        features = [(name, None) for name in getattr(self, "feature_names_in_", numbered)]
        classes = getattr(self, "classes_", np.empty(0)).tolist()
        return Labels([*features], self.target_names, classes, self.input_range_)

    @property
    def formula_(self) -> str:
        return to_text(self.predictor_, self.labels)

    @property
    def formulas_(self) -> pd.DataFrame:
        return formula_table(self.predictor_.fits[0], self.labels)

    @property
    def constants_(self) -> pd.DataFrame:
        return constant_table(self.predictor_, self.labels)

    @property
    def coefs_(self) -> list[np.ndarray]:
        return [weights for weights, _ in self._dense_layers("coefs_")]

    @property
    def intercepts_(self) -> list[np.ndarray]:
        return [biases for _, biases in self._dense_layers("intercepts_")]

    def _validate_table(self, X: Any, y: Any, sample_weight: Any) -> Table:
        raise NotImplementedError

    def _validate_inputs(self, X: Any) -> np.ndarray:
        # scikit-learn's checks take four times as long as predicting one row.
        ready = type(X) is np.ndarray and X.dtype == np.float64 and X.ndim == 2 and X.size
        ready = ready and X.shape[1] == getattr(self, "n_features_in_", None)
        if ready and not hasattr(self, "feature_names_in_") and np.isfinite(X.sum()):
            return X
        check_is_fitted(self)
        return validate_data(self, X, reset=False, dtype=[np.float64, np.float32])

    def _fits_to_resume(self, fresh: Self, problem: Problem) -> list[Fit]:
        """For a warm start, whose table must be like the last one."""
        if not (self.warm_start and hasattr(self, "predictor_")):
            return []
        network = self.predictor_.fits[0].network
        traits = {
            "n_inputs": (self.n_features_in_, problem.n_inputs),
            "n_outputs": (network.structure.n_outputs, problem.n_outputs),
            "output_activation": (network.output_activation, problem.output_activation),
        }
        for name in "classes_", "feature_names_in_":
            traits[name] = list(getattr(self, name, [])), list(getattr(fresh, name, []))
        for name, (before, now) in traits.items():
            require(name, now, now == before, f"{before!r} for warm_start")
        return self.predictor_.fits

    def _warn(self) -> None:
        if self.interrupted:
            warnings.warn("Training was interrupted; the best so far is kept.", stacklevel=4)
        elif failed := self.unpredicted_targets:
            constant = not self.predictor_.relevances(self.n_features_in_).any()
            message = (
                f"The model{' is a constant, and' * constant} predicts {', '.join(failed)} no "
                "better than a guess that ignores the inputs, on held-out rows. More rows or other "
                "inputs may help."
            )
            warnings.warn(message, NoSkillWarning, stacklevel=4)

    def _member(self, fit: Fit, table_attributes: dict[str, Any]) -> Self:
        share = self.max_weights and self.max_weights // self.n_ensemble
        alone = {"n_ensemble": 1, "n_jobs": None, "random_state": fit.seed, "max_weights": share}
        member = type(self)(**self.get_params(deep=False) | alone)
        return member.adopt(Predictor([fit], self.predictor_.domain), table_attributes)

    def _show(self, fit: Fit) -> None:
        """One network, as scikit-learn's fitted attributes."""
        network, log = fit.network, fit.log
        self.network_, self.topology_ = network, fit.topology
        self.hidden_size_ = network.structure.n_hidden
        inputs = network.compact.inputs
        self.input_warps_ = {
            int(inputs.columns[index]): transform
            for index, transform in inputs.transforms.items()
            if isinstance(transform, Log | Warp)
        }
        self.target_warps_, self.suspects_ = network.targets.transforms, fit.suspects
        self.noise_ = [model.likelihood for model in fit.error_models]
        self.history_ = log.history
        self.loss_curve_, self.loss_ = log.loss_curve, log.loss
        self.n_generations_, self.n_evaluations_ = len(log.history), log.n_evaluations
        self.n_iter_, self.stop_reason_ = log.n_steps, log.stop_reason
        self.outliers_, self.temperature_ = fit.outliers, fit.temperature
        self.pareto_front_: list[SizeAndLoss] = []
        for size, loss in sorted(log.least_losses.items()):
            if not self.pareto_front_ or loss < self.pareto_front_[-1].loss:
                self.pareto_front_.append(SizeAndLoss(size, loss))
        for name, value in log.attributes.items():
            self.__dict__.setdefault(name, value)

    def _dense_layers(self, name: str) -> list[tuple[np.ndarray, np.ndarray]]:
        if "network_" not in vars(self):
            raise AttributeError(f"{name} belongs to a fitted single network.")
        if self.topology_ == "graph":
            raise AttributeError(
                f'This network is a graph, which has no {name}. Pass topology="layers" for dense '
                'layers, or read the graph with evonet.export(model, "text").'
            )
        return unscaled_layers(self.network_)


def _n_levels(X: np.ndarray) -> np.ndarray:
    """Of each column, among rows enough to show whether it has only a few."""
    rows = np.random.default_rng(0).integers(len(X), size=1000) if len(X) > 1000 else slice(None)
    return count_levels(X[rows])


def _learnt(estimator: EvoMLP) -> dict[str, Any]:
    return {name: value for name, value in vars(estimator).items() if name.endswith("_")}


def _generator(random_state: Any) -> np.random.Generator:
    """Never NumPy's global state, which is what scikit-learn would use for None."""
    if isinstance(random_state, np.random.RandomState):
        random_state = int(random_state.randint(2**31))
    holds = random_state is None or isinstance(random_state, np.random.Generator)
    holds = holds or (is_integer(random_state) and random_state >= 0)
    allowed = "a non-negative integer, a NumPy Generator or RandomState, or None"
    require("random_state", random_state, holds, allowed)
    return np.random.default_rng(random_state)
