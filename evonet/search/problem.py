"""A table, scaled, with the networks to search and the fitness that ranks them."""

import copy
from functools import cached_property
from typing import Any

import numpy as np
from sklearn.utils import check_array, check_consistent_length
from sklearn.utils.multiclass import check_classification_targets

from evonet.checks import check_choice, check_number, is_integer, require
from evonet.limits import check_limit
from evonet.network.architecture import Architecture
from evonet.network.network import Network
from evonet.network.objective import ACTIVATION_CODES, LOSS_CODES, Objective
from evonet.network.rows import Rows
from evonet.network.scaling import Scaling


class Problem:
    """What a toolbox searches. Inputs and targets are standardised inside.

    Parameters
    ----------
    X : array-like of shape (rows, inputs)
    y : array-like of shape (rows,) or, for regression, (rows, targets)
    task : {"regression", "classification"}
    hidden_size : int or (int, int)
    activation, loss, output_activation, sample_weight
        As for the estimators.
    alpha : float
        The weight penalty in the fitness.
    """

    memetic = False  # whether each individual is refined before it is judged

    def __init__(
        self,
        X: Any,
        y: Any,
        task: str = "regression",
        hidden_size: int | tuple[int, int] = (1, 10),
        *,
        activation: str = "tanh",
        loss: str = "auto",
        output_activation: str = "auto",
        alpha: float = 0.0,
        sample_weight: Any = None,
    ) -> None:
        check_choice("task", task, ["regression", "classification"])
        check_choice("activation", activation, ACTIVATION_CODES)
        check_number("alpha", alpha, 0)
        self.task, self.sizes, self.alpha = task, size_range(hidden_size), float(alpha)
        X = check_array(X, dtype=np.float64, input_name="X")
        check_consistent_length(X, y)
        weights = row_weights(sample_weight, len(X))
        check_limit("inputs", X.shape[1])
        check_limit("cells in a table", X.size)

        if task == "regression":
            check_choice("loss", loss, ["auto", "squared_error"])
            self.loss, self.classes, output = "squared_error", None, "identity"
            targets = check_array(y, dtype=np.float64, ensure_2d=False, input_name="y")
            targets = targets.reshape(len(X), -1)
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
            output = "softmax" if self.loss == "log_loss" and targets.shape[1] > 1 else "logistic"
        allowed = [name for kind, name in LOSS_CODES if kind == self.loss]
        check_choice(
            f"With loss={self.loss!r}, output_activation", output_activation, ["auto", *allowed]
        )
        output = output if output_activation == "auto" else output_activation

        self.architecture = Architecture(X.shape[1], targets.shape[1], activation, output)
        check_limit("classes or targets", targets.shape[1])
        check_limit("hidden units", self.sizes[1])
        check_limit("weights in a network", self.architecture.length(self.sizes[1]))
        self.rows, self.row_numbers = Rows.canonical(X, targets, weights)
        if task == "regression":
            self.rows = self.rows.without_copies()
        self.input_scaling = Scaling.standard(self.rows.inputs, self.rows.weights)
        self.target_scaling = self._natural_target_scaling()

    @property
    def n_rows(self) -> int:
        """The distinct rows."""
        return len(self.rows.weights)

    @cached_property
    def objective(self) -> Objective:
        inputs, targets, weights = self.rows
        rows = Rows(self.input_scaling.apply(inputs), self.target_scaling.apply(targets), weights)
        return Objective(self.architecture, self.loss, rows)

    def revised(self, **changes: Any) -> "Problem":
        """The same problem with other ``rows``, ``input_scaling`` or ``target_scaling``."""
        problem = copy.copy(self)
        vars(problem).pop("objective", None)
        vars(problem).update(changes)
        return problem

    def sample(self, n_rows: int) -> "Problem":
        """The same problem, scaled the same, on a random sample of the rows."""
        return self if n_rows >= self.n_rows else self.revised(rows=self.rows.head(n_rows))

    def score(self, genomes: np.ndarray, starts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The loss and the fitness of each of the concatenated genomes.

        The fitness adds the weight penalty, and Akaike's estimate of how much worse the weights
        beyond those of the smallest network would make the loss on new rows.
        """
        objective, architecture = self.objective, self.architecture
        lengths = starts[1:] - starts[:-1]
        surplus = lengths - architecture.length(self.sizes[0])
        if (surplus % architecture.unit_length).any() or surplus.min() < 0:
            raise ValueError(
                f"A genome must hold {architecture.n_outputs} output biases and at least "
                f"{self.sizes[0]} whole units of {architecture.unit_length} weights; "
                f"got lengths {sorted(set(lengths.tolist()))}."
            )
        losses = objective.losses(genomes, starts)
        optimism = surplus * objective.loss_per_error
        fitness = losses * (1 + optimism) if objective.squared else losses + optimism
        if self.alpha:
            with np.errstate(over="ignore"):
                squares = np.square(genomes)
            squares[starts[:-1, None] + np.arange(architecture.n_outputs)] = 0
            penalties = self.alpha / 2 * np.add.reduceat(squares, starts[:-1])
            fitness += np.nan_to_num(penalties, nan=np.inf) * objective.loss_per_error
        return losses, fitness

    def network(self, weights: Any) -> Network:
        """The network with these weights, which predicts in the user's units."""
        genome = np.array(weights, dtype=np.float64)
        return Network(self.architecture, genome, self.input_scaling, self.target_scaling)

    def _natural_target_scaling(self) -> Scaling:
        _, targets, weights = self.rows
        if self.classes is None and self.architecture.output_activation == "identity":
            return Scaling.standard(targets, weights)
        low, high = targets.min(axis=0), targets.max(axis=0)
        if low.min() >= 0 and high.max() <= 1:
            return Scaling.identity(targets.shape[1])
        # To [0.1, 0.9], because a logistic output never reaches 0 or 1.
        span = np.where(high > low, high - low, 1.0) / 0.8
        return Scaling(low - 0.1 * span, span)


def size_range(hidden_size: Any) -> tuple[int, int]:
    pair = hidden_size if isinstance(hidden_size, tuple | list) else (hidden_size, hidden_size)
    holds = len(pair) == 2 and all(map(is_integer, pair)) and 1 <= pair[0] <= pair[1]
    require("hidden_size", hidden_size, holds, "a positive integer or a range (smallest, largest)")
    return int(pair[0]), int(pair[1])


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
