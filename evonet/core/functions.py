"""The kinds of unit, the output activations and the losses, by name."""

from collections.abc import Callable
from functools import partial

import numpy as np
from scipy.special import expit, softmax

from evonet.core.kernels import activations, losses

KINDS = {
    "identity": activations.IDENTITY,  # the outputs' sums
    "tanh": activations.TANH,
    "logistic": activations.LOGISTIC,
    "relu": activations.RELU,
    "softplus": activations.SOFTPLUS,  # log(1 + exp z)
    "gaussian": activations.GAUSSIAN,  # exp(−z²)
    "exp": activations.EXP,
    "square": activations.SQUARE,
    "sin": activations.SINE,
    "product": activations.PRODUCT,  # of its sources; it has no weights
}
ACTIVATIONS = [kind for kind in KINDS if kind not in ("identity", "product")]

OUTPUT_ACTIVATIONS: dict[str, Callable[[np.ndarray], np.ndarray]] = {
    "identity": np.asarray,
    "logistic": expit,
    "softmax": partial(softmax, axis=-1),
}
LOSS_CODES = {
    ("squared_error", "identity"): losses.LINEAR_SQUARED,
    ("squared_error", "logistic"): losses.LOGISTIC_SQUARED,
    ("log_loss", "logistic"): losses.LOGISTIC_LOG,
    ("log_loss", "softmax"): losses.SOFTMAX_LOG,
}
NOTHING = np.empty((0, 0))  # for a kernel's optional arrays


def activated(kind: str, sums: np.ndarray) -> np.ndarray:
    """Apply a kind of unit in place, to lines as wide as ``padded`` makes them."""
    activations.activate(KINDS[kind], sums, NOTHING, sums.shape[1])
    return sums


def padded(n_rows: int) -> int:
    """The kernels take rows four vectors at a time, and a vector holds up to eight."""
    return -(-n_rows // 32) * 32


def steepness(kind: str) -> float:
    """How much larger than tanh's this kind's weights are, for the same curve."""
    return 2.0 if kind == "logistic" else 1.0
