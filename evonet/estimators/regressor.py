"""The regressor."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from sklearn.base import RegressorMixin
from sklearn.utils import Tags
from sklearn.utils.validation import validate_data

from evonet.calibration.conformal import LEVEL
from evonet.estimators.base import EvoMLP, Table
from evonet.estimators.features import unknown_features


@dataclass(eq=False, repr=False, kw_only=True)
class EvoMLPRegressor(RegressorMixin, EvoMLP):
    """A small neural network whose structure and weights are found by evolution.

    Inputs and targets are scaled inside, so give them in their own units.

    Parameters
    ----------
    algorithm : {"ga", "es", "aco", "cma", "de", "pso"}, Algorithm or None
        None draws random networks: with a refiner that is restarts, or plain training at
        ``population_size=1``; without one, random search.
    hidden_size : int, (int, int) or "auto"
        The number of hidden units, or the range to search; with several layers, in each. "auto" is
        1 to 10 for layers. A graph gets none, or as many as the table shows that it needs.
    topology : {"auto", "graph", "layers"}
        A graph may have any links, and mix kinds of unit. "auto" is a graph under the default
        method. It is dense layers if you name one size, a classic operator or encoding, or another
        algorithm (but "es"), refiner, hybrid or ``alpha``.
    activation : "auto" or a kind of unit
        "tanh", "logistic", "relu", "softplus", "gaussian", "exp", "square" or "sin" allows that
        kind alone. Under "auto" a graph mixes kinds, and has products too; layers use tanh.
    n_layers : int
        The hidden layers, under "layers".
    max_weights : int or None
        The longest formula that you will accept. An ensemble's members share it.
    refiner : {"lm", "backprop", "lbfgs"}, Refiner or None
        The gradient method. None is search alone.
    hybrid : {"memetic", "sequential", "split", "fusion"}
        How search and refiner take turns.
    alpha : float or "auto"
        The penalty ½·alpha·|w|² on the summed error. "auto" is Bayesian under "lm".
    warp : "auto" or None
        Let a graph use the logarithm of an input, a milder warp of it, or steps in it. None also
        makes ``noise="auto"`` absolute.
    loss : "squared_error"
    output_activation : {"auto", "identity", "logistic"}
        A logistic output leaves targets in [0, 1] as they are, and scales others to [0.1, 0.9].
    noise : {"auto", "absolute", "relative"}
        Whether the noise has one size (normal), or is a share of a positive target (log-normal).
        Under "auto" the search of a graph decides, and an amount with many zeros is taken as
        censored at zero (Tobit). For layers, "auto" is absolute.
    robust : bool
        Allow noise with heavy tails (Student's t), under which gross errors have almost no pull.
    population_size, n_generations : int or "auto"
    n_iter_no_change : int, "auto" or None
        Stop after this many generations without progress. None never stops for that.
    target_loss : float or None
        Stop at this training loss: the mean squared error of the scaled targets.
    max_time : float or None
        Stop training after about this many seconds.
    n_ensemble : int
        The number of networks whose predictions are combined. 8 is a good choice for accuracy.
    blend : {"auto", "networks"} or None
        "auto" weights an ensemble's graphs by their held-out errors, and adds a layer of radial
        units where that helps. That layer holds training rows, so ``save`` and ``export`` then
        need ``with_rows=True``. "networks" adds no layer. None gives the plain mean of whole
        searches; so do dense layers, and ``max_weights``.
    calibration : "auto", "forward", int or None
        Where the held-out residuals come from, which calibrate the intervals and probabilities.
        None estimates them from the one fit. "auto" does too, but refits the weights on five folds
        with ``groups`` or many repeated settings. "forward" refits them to test on later rows, or
        on later ``groups``. A number repeats the whole search on so many folds.
    warm_start : bool
        Go on from the last fit's population.
    callback : callable or None
        Gets each generation's record, a dict; if it returns True the search stops.
    n_jobs : int or None
        Threads for one network, or joblib workers for an ensemble. It never changes the result.
    verbose : int
        Show a progress bar on stderr.
    random_state : int, Generator, RandomState or None

    Attributes
    ----------
    formula_ : str
        The text of ``export(model, "text")``.
    formulas_ : DataFrame
        The best formulas by length: ``target``, ``n_weights``, the ``error`` to expect (RMSE or
        log-loss), whether it was ``chosen``, and the ``formula``. An ensemble shows its first
        member's.
    constants_ : DataFrame
        The formula's fitted numbers, by name: ``value``, ``std_error``, and the ``lower`` and
        ``upper`` end of a 95% interval. The errors do not include the choice of the formula. Only
        a graph of up to 64 weights has them.
    noise_ : list of str
        Each target's likelihood: "absolute", "relative", "zero-censored", "heavy-tailed" or
        "relative, heavy-tailed".
    topology_ : str
    hidden_size_ : int
        All the hidden units. A line has none, and a product counts as one.
    n_weights_ : int
        The coefficients in the formula, biases included.
    coefs_, intercepts_ : list of ndarray
        For layers only: as in scikit-learn's MLP, but in the user's units.
    input_warps_ : dict
        The ``Log`` or ``Warp`` that the network uses of each input, by the input's index.
    history_ : deap.tools.Logbook
        ``gen``, ``nevals``, ``best`` and ``mean`` fitness, and the best's ``loss``,
        ``hidden_size`` and ``n_weights``.
    loss_curve_ : list of float
        The best's loss after each generation, then after each step of the last refinement.
    loss_ : float
    pareto_front_ : list of (hidden_size, loss)
    n_generations_, n_evaluations_, n_iter_ : int
        ``n_iter_`` counts the refiner's steps.
    stop_reason_ : str
    suspects_, outliers_ : ndarray
        The rows whose targets the other rows cannot explain. ``outliers_`` is the same under
        ``robust``, and else empty.
    estimators_ : list
        An ensemble's members, which carry the attributes above.
    predictor_ : Predictor
        The networks and their blend, for rows that are already checked.
    """

    task = "regression"

    loss: str = "squared_error"
    noise: str = "auto"
    robust: bool = False

    def fit(self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None) -> Self:
        """Find the network. ``y`` may have several columns.

        ``groups`` labels the rows that belong together, such as a batch. The default search then
        allows each group an offset, and the formula and the intervals are for a new group.
        """
        return self._fit(X, y, sample_weight, groups)

    def predict(self, X: Any, return_std: bool = False) -> Any:
        """The predictions; with ``return_std``, also their standard deviations, noise included."""
        rows = self._validate_inputs(X)
        if not return_std:
            return self._like_y(self.predictor_.outputs(rows))
        doubt = self.predictor_.doubt(rows, unknown_features(X))
        return self._like_y(doubt.outputs), self._like_y(self.predictor_.std(rows, doubt))

    def predict_interval(self, X: Any, level: float = LEVEL) -> tuple[np.ndarray, np.ndarray]:
        """Conformal bounds, lower and upper, that hold about this share of new measurements."""
        rows = self._validate_inputs(X)
        doubt = self.predictor_.doubt(rows, unknown_features(X))
        lower, upper = self.predictor_.interval(rows, doubt, level)
        return self._like_y(lower), self._like_y(upper)

    def _like_y(self, columns: np.ndarray) -> np.ndarray:
        return columns if self.n_outputs_ > 1 else columns[:, 0]

    def _validate_table(self, X: Any, y: Any, sample_weight: Any) -> Table:
        names = getattr(y, "columns", [getattr(y, "name", None)])
        X, y = validate_data(self, X, y, dtype=np.float64, multi_output=True, y_numeric=True)
        self.n_outputs_ = 1 if y.ndim == 1 else y.shape[1]
        if all(isinstance(name, str) for name in names):
            self.target_names_ = list(names)
        return X, y, {"sample_weight": sample_weight}

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.multi_output = True
        return tags
