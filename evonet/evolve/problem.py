"""A table, scaled, with its likelihoods and the networks to search."""

import copy
from dataclasses import replace
from functools import cached_property
from itertools import product
from typing import Any

import numpy as np
from sklearn.utils import check_array, check_consistent_length
from sklearn.utils.multiclass import check_classification_targets

from evonet.checks import check_choice, check_number, require
from evonet.core.likelihoods import bounded_likelihood, regression_likelihoods
from evonet.core.likelihoods.base import Dependence, Likelihood
from evonet.core.likelihoods.categorical import Categorical
from evonet.core.likelihoods.dependence import GroupEffects, SerialCorrelation
from evonet.core.likelihoods.normal import Normal
from evonet.core.network import Network
from evonet.core.objective import Objective, TrainingSet
from evonet.core.rows import MANY_SETTINGS, Rows, each_class
from evonet.core.scaling import Ramp, Scaling
from evonet.core.structure import Structure
from evonet.core.terms import Term, quadratic_terms
from evonet.core.transforms import with_transforms
from evonet.evolve.bounds import Bounds
from evonet.limits import check_limit

_OUTPUTS = {"squared_error": ["identity", "logistic"], "log_loss": ["logistic", "softmax"]}
_MOST_FACTORS, _ROWS_FOR_TERMS = 12, 256
_ROWS_PER_GROUP = 1.2  # on average; with fewer, a group's offset is just noise


class Problem:
    """What a toolbox searches. Inputs and targets are standardised inside.

    Parameters
    ----------
    X : array-like of shape (rows, inputs)
    y : array-like of shape (rows,) or, for regression, (rows, targets)
    task : {"regression", "classification"}
    topology : {"layers", "graph"}
    hidden_size, activation, n_layers, max_weights, warp, loss, output_activation, noise, robust
        As for the estimators.
    alpha : float or None
        The weight penalty in the fitness. With None, and for every graph, the fitness is the
        negative log evidence instead.
    memetic : bool
        Whether a hybrid will refine each individual before it is judged.
    sample_weight, class_weight : ndarray or None
        A weight for each row; and a factor for each class, in their sorted order.
    groups : ndarray or None
        A number from 0 up for each row's group or, if ``forward``, for its time.
    """

    def __init__(
        self,
        X: Any,
        y: Any,
        task: str = "regression",
        hidden_size: int | tuple[int, int] | str = "auto",
        *,
        topology: str = "layers",
        activation: str = "auto",
        n_layers: int = 1,
        max_weights: int | None = None,
        warp: str | None = "auto",
        loss: str = "auto",
        output_activation: str = "auto",
        noise: str = "auto",
        robust: bool = False,
        alpha: float | None = 0.0,
        memetic: bool = False,
        sample_weight: Any = None,
        class_weight: np.ndarray | None = None,
        groups: np.ndarray | None = None,
        forward: bool = False,
    ) -> None:
        check_choice("task", task, ["regression", "classification"])
        check_choice("topology", topology, ["layers", "graph"])
        check_choice("warp", warp, ["auto", None])
        check_choice("noise", noise, ["auto", "absolute", "relative"])
        check_number("alpha", alpha, 0, also=[None])
        self.task, self.topology, self.memetic, self.forward = task, topology, memetic, forward
        self.alpha, self.robust = None if topology == "graph" else alpha, robust
        self.noise = "absolute" if noise == "auto" and warp is None else noise
        X = check_array(X, dtype=np.float64, input_name="X")
        check_consistent_length(X, y)
        sample_weight = row_weights(sample_weight, len(X))
        check_limit("inputs", X.shape[1])
        check_limit("cells in a table", X.size)
        targets = self._code_targets(y, loss, output_activation)
        check_limit("classes or targets", targets.shape[1])
        self.n_inputs = X.shape[1]
        self.bounds = Bounds.checked(
            topology, X.shape[1], targets.shape[1], hidden_size, activation, n_layers, max_weights
        )

        groups = np.arange(len(X)) if forward and groups is None else groups
        rows, self.row_numbers = Rows(X, targets, sample_weight, groups).canonical()
        rows = self._with_class_weights(rows, class_weight)
        self.rows = rows.as_evidence(self.loss == "squared_error")
        self.replicated = groups is None and (settings := rows.repeated_settings()) is not None
        if self.replicated:
            self.rows = self.rows._replace(groups=settings)
        self.input_scaling = Scaling.standard(self.rows.inputs, self.rows.sample_weight)
        if topology == "graph" and warp is not None:
            self.input_scaling = with_transforms(self.input_scaling, self.rows)
        self.likelihoods = self._offered_likelihoods()
        self.first_founder: str | None = None  # of a graph, to come before the usual ones
        self._sets: dict[Any, TrainingSet] = {}

    @property
    def n_rows(self) -> int:
        """The distinct rows."""
        return len(self.rows.sample_weight)

    @property
    def n_outputs(self) -> int:
        return self.rows.targets.shape[1]

    @cached_property
    def data(self) -> TrainingSet:
        """The scaled rows, under the first likelihood."""
        return self.data_under(self.likelihoods[0])

    @cached_property
    def surface_terms(self) -> list[Term]:
        """Of the full quadratic in the table's own columns; none if those are many."""
        table = self.data.rows.inputs[:_ROWS_FOR_TERMS, : self.n_inputs]
        return quadratic_terms(table) if self.n_inputs <= _MOST_FACTORS else []

    @cached_property
    def cell_terms(self) -> list[Term]:
        """Of a replicated factorial's cell means, with straight lines between them."""
        scaling, X = self.input_scaling, self.rows.inputs
        ramps = [k for k, form in scaling.transforms.items() if isinstance(form, Ramp)]
        factors = np.flatnonzero(np.ptp(X, axis=0)).tolist() if ramps else []
        choices = [[None, *([k for k in ramps if scaling.columns[k] == j] or [j])] for j in factors]
        return [tuple(k for k in choice if k is not None) for choice in product(*choices)][1:]

    def data_under(self, likelihood: Likelihood, used: np.ndarray | None = None) -> TrainingSet:
        """With the targets on this likelihood's scale; and perhaps with only the inputs in use."""
        key = type(likelihood), None if used is None else used.tobytes()
        if key not in self._sets:
            scaling = self.input_scaling if used is None else self.input_scaling.take(used)
            inputs, targets, weights, groups = self.rows
            rows = Rows(scaling.apply(inputs), likelihood.scaling.apply(targets), weights, groups)
            self._sets[key] = TrainingSet(rows, likelihood)
        return self._sets[key]

    def objective(self, structure: Structure, likelihood: Likelihood) -> Objective:
        """One network's error on all the rows. Only the inputs that it uses are scaled for that."""
        used = None if structure.compact is structure else structure.used_inputs
        return Objective(self.data_under(likelihood, used), structure.compact, likelihood)

    def likelihood_cost(self, likelihood: Likelihood) -> float:
        """In nats. Each has a scale of the targets of its own, and this makes them comparable."""
        stretches = likelihood.scaling.log_stretches(self.rows.targets)
        return float((stretches + likelihood.cost) @ self.rows.sample_weight)

    def revised(self, **changes: Any) -> Problem:
        """The same problem with other ``rows``, ``likelihoods``, scaling or ``bounds``."""
        problem = copy.copy(self)
        vars(problem).pop("data", None)
        vars(problem).update(changes, _sets={})
        return problem

    def sample(self, n_rows: int) -> Problem:
        """The same problem, scaled the same, on a random sample of the rows."""
        return self if n_rows >= self.n_rows else self.revised(rows=self.rows.head(n_rows))

    def of_target(self, target: int) -> Problem:
        problem = self.revised(rows=self.rows._replace(targets=self.rows.targets[:, [target]]))
        problem.likelihoods = problem._offered_likelihoods()
        return problem

    def network(
        self, weights: Any, structure: Structure | None = None, likelihood: Likelihood | None = None
    ) -> Network:
        """The network that predicts in the user's units: from a dense genome, or a graph."""
        weights, likelihood = np.array(weights, np.float64), likelihood or self.likelihoods[0]
        if structure is None:
            holds = self.topology == "layers"
            require("structure", structure, holds, "the individual's, for a graph")
            structure, weights = self.bounds.layers.decode(weights)
        scalings = self.input_scaling, likelihood.scaling
        return Network(structure, weights, likelihood.activation, *scalings)

    def _code_targets(self, y: Any, loss: str, output_activation: str) -> np.ndarray:
        """Decide the loss and the output activation, and give one column for each output."""
        if self.task == "regression":
            check_choice("loss", loss, ["auto", "squared_error"])
            self.loss, self.classes, usual = "squared_error", None, "identity"
            targets = check_array(y, dtype=np.float64, ensure_2d=False, input_name="y")
            targets = targets.reshape(len(targets), -1)
        else:
            check_choice("loss", loss, ["auto", "log_loss", "squared_error"])
            self.loss = "log_loss" if loss == "auto" else loss
            self.classes, targets = _one_hot(y)
            binary = len(self.classes) == 2 and output_activation != "softmax"
            targets = targets[:, 1:] if binary and self.loss == "log_loss" else targets
            usual = "softmax" if self.loss == "log_loss" and targets.shape[1] > 1 else "logistic"
        allowed = ["auto", *_OUTPUTS[self.loss]]
        check_choice(f"With loss={self.loss!r}, output_activation", output_activation, allowed)
        self.output_activation = usual if output_activation == "auto" else output_activation
        return targets

    def _with_class_weights(self, rows: Rows, factors: np.ndarray | None) -> Rows:
        """Under log-loss they only shift the fitted odds, so they are set aside till the end."""
        self.class_factors = np.ones(1) if factors is None else factors
        if self.loss == "log_loss":
            rows, means = rows.without_class_weights()
            self.class_factors = self.class_factors * means
        elif factors is not None:
            weights = rows.sample_weight * (each_class(rows.targets) @ factors + 1e-12)
            rows = rows._replace(sample_weight=weights * (rows.sample_weight.sum() / weights.sum()))
        return rows

    def _offered_likelihoods(self) -> list[Likelihood]:
        rows, activation = self.rows, self.output_activation
        if self.loss == "log_loss":
            offered: list[Likelihood] = [Categorical(Scaling.identity(self.n_outputs), activation)]
        elif self.classes is None and activation == "identity":
            graph = self.topology == "graph"
            offered = regression_likelihoods(rows, self.noise, self.robust, graph)
        else:
            require("noise", self.noise, self.noise != "relative", "absolute for a bounded output")
            offered = [bounded_likelihood(rows, activation)]
        return [replace(one, dependence=self._dependence(one)) for one in offered]

    def _dependence(self, likelihood: Likelihood) -> Dependence | None:
        """Only the evidence can judge it, so the classic methods take the rows as independent."""
        if self.rows.groups is None or self.alpha is not None:
            return None
        n_groups = len(np.unique(self.rows.groups))
        if self.replicated and (n_groups < MANY_SETTINGS or self.classes is not None):
            return None
        if 1 < n_groups < self.n_rows / _ROWS_PER_GROUP:
            return GroupEffects()
        normal = isinstance(likelihood, Normal) and likelihood.activation == "identity"
        return SerialCorrelation() if self.forward and normal else None


def row_weights(sample_weight: Any, n_rows: int) -> np.ndarray:
    if sample_weight is None or np.isscalar(sample_weight):
        sample_weight = np.full(n_rows, 1.0 if sample_weight is None else sample_weight)
    weights = check_array(
        sample_weight, dtype=np.float64, ensure_2d=False, input_name="sample_weight"
    )
    require("The shape of sample_weight", weights.shape, weights.shape == (n_rows,), f"({n_rows},)")
    require("sample_weight", float(weights.min()), weights.min() >= 0, "non-negative")
    if not weights.any():
        raise ValueError("sample_weight must contain a non-zero weight; all are zero.")
    return weights


def _one_hot(y: Any) -> tuple[np.ndarray, np.ndarray]:
    check_classification_targets(y)
    require("The shape of y", np.shape(y), np.ndim(y) == 1, "(rows,) for classification")
    classes, codes = np.unique(y, return_inverse=True)
    if len(classes) < 2:
        raise ValueError(f"y has only one class, {classes.tolist()[0]!r}; at least two are needed.")
    check_limit("classes or targets", len(classes))
    return classes, np.eye(len(classes))[codes]
