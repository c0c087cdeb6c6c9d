"""A table, scaled, with the networks to search."""

import copy
from functools import cached_property
from typing import Any

import numpy as np
from sklearn.utils import check_array, check_consistent_length
from sklearn.utils.multiclass import check_classification_targets

from evonet.checks import check_choice, check_number, require
from evonet.core.functions import LOSS_CODES
from evonet.core.network import Network
from evonet.core.objective import Objective, TrainingSet
from evonet.core.rows import Rows
from evonet.core.scaling import Scaling
from evonet.core.structure import Structure
from evonet.core.transforms import with_transforms
from evonet.evolve.bounds import Bounds
from evonet.limits import check_limit


class Problem:
    """What a toolbox searches. Inputs and targets are standardised inside.

    Parameters
    ----------
    X : array-like of shape (rows, inputs)
    y : array-like of shape (rows,) or, for regression, (rows, targets)
    task : {"regression", "classification"}
    topology : {"layers", "graph"}
    hidden_size, activation, n_layers, max_weights, warp, loss, output_activation, sample_weight
        As for the estimators.
    alpha : float or None
        The weight penalty in the fitness. With None, and for every graph, the fitness is the
        negative log evidence instead.
    memetic : bool
        Whether a hybrid will refine each individual before it is judged.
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
        alpha: float | None = 0.0,
        memetic: bool = False,
        sample_weight: Any = None,
    ) -> None:
        check_choice("task", task, ["regression", "classification"])
        check_choice("topology", topology, ["layers", "graph"])
        check_choice("warp", warp, ["auto", None])
        check_number("alpha", alpha, 0, also=[None])
        self.task, self.topology, self.memetic = task, topology, memetic
        self.alpha = None if topology == "graph" else alpha
        X = check_array(X, dtype=np.float64, input_name="X")
        check_consistent_length(X, y)
        sample_weight = row_weights(sample_weight, len(X))
        check_limit("inputs", X.shape[1])
        check_limit("cells in a table", X.size)
        targets = self._code_targets(y, loss, output_activation)
        check_limit("classes or targets", targets.shape[1])
        self.n_inputs, self.n_outputs = X.shape[1], targets.shape[1]
        self.bounds = Bounds.checked(
            topology, self.n_inputs, self.n_outputs, hidden_size, activation, n_layers, max_weights
        )

        rows, self.row_numbers = Rows.canonical(X, targets, sample_weight)
        self.rows = rows.as_evidence(self.loss == "squared_error")
        self.input_scaling = Scaling.standard(self.rows.inputs, self.rows.sample_weight)
        self.warps = topology == "graph" and warp is not None
        if self.warps:
            self.input_scaling = with_transforms(self.input_scaling, self.rows)
        self.target_scaling = self._natural_target_scaling()
        self.first_founder: str | None = None  # a config for a graph, to come before the usual ones
        self._objectives: dict[Structure, Objective] = {}

    @property
    def n_rows(self) -> int:
        """The distinct rows."""
        return len(self.rows.sample_weight)

    @cached_property
    def data(self) -> TrainingSet:
        inputs, targets, sample_weight = self.rows
        rows = Rows(
            self.input_scaling.apply(inputs), self.target_scaling.apply(targets), sample_weight
        )
        return TrainingSet(rows, self.loss, self.output_activation)

    def objective(self, structure: Structure) -> Objective:
        """One network's error on all the rows. Only the inputs that it uses are scaled for that."""
        if structure.compact is structure:
            return Objective(self.data, structure)
        if structure not in self._objectives:
            narrow = self.revised(input_scaling=self.input_scaling.take(structure.used_inputs))
            self._objectives = {structure: Objective(narrow.data, structure.compact)}
        return self._objectives[structure]

    def revised(self, **changes: Any) -> Problem:
        """The same problem with other ``rows``, scalings or ``bounds``."""
        problem = copy.copy(self)
        vars(problem).pop("data", None)
        vars(problem).update(changes, _objectives={})
        return problem

    def sample(self, n_rows: int) -> Problem:
        """The same problem, scaled the same, on a random sample of the rows."""
        return self if n_rows >= self.n_rows else self.revised(rows=self.rows.head(n_rows))

    def with_rows(self, rows: Rows) -> Problem:
        """The same inputs' scaling, on other rows or targets, which are scaled anew."""
        problem = self.revised(rows=rows, n_outputs=rows.targets.shape[1])
        problem.target_scaling = problem._natural_target_scaling()
        return problem

    def without(self, row_numbers: np.ndarray) -> Problem:
        """The same problem without these rows of the user's table."""
        if not len(row_numbers):
            return self
        kept = ~np.isin(self.row_numbers, row_numbers)
        return self.with_rows(self.rows.take(kept)).revised(row_numbers=self.row_numbers[kept])

    def network(self, weights: Any, structure: Structure | None = None) -> Network:
        """The network that predicts in the user's units: from a dense genome, or a graph."""
        weights = np.array(weights, dtype=np.float64)
        if structure is None:
            holds = self.topology == "layers"
            require("structure", structure, holds, "the individual's, for a graph")
            structure, weights = self.bounds.layers.decode(weights)
        scalings = self.input_scaling, self.target_scaling
        return Network(structure, weights, self.output_activation, *scalings)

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
            if (
                self.loss == "log_loss"
                and len(self.classes) == 2
                and output_activation != "softmax"
            ):
                targets = targets[:, 1:]
            usual = "softmax" if self.loss == "log_loss" and targets.shape[1] > 1 else "logistic"
        allowed = ["auto", *(name for kind, name in LOSS_CODES if kind == self.loss)]
        check_choice(f"With loss={self.loss!r}, output_activation", output_activation, allowed)
        self.output_activation = usual if output_activation == "auto" else output_activation
        return targets

    def _natural_target_scaling(self) -> Scaling:
        _, targets, sample_weight = self.rows
        if self.classes is None and self.output_activation == "identity":
            return Scaling.standard(targets, sample_weight)
        low, high = targets.min(axis=0), targets.max(axis=0)
        if low.min() >= 0 and high.max() <= 1:
            return Scaling.identity(targets.shape[1])
        # To [0.1, 0.9], because a logistic output never reaches 0 or 1.
        span = np.where(high > low, high - low, 1.0) / 0.8
        return Scaling(low - 0.1 * span, span, np.arange(len(low)))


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
