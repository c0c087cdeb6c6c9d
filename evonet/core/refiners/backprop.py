"""Steepest descent with momentum and a decaying learning rate."""

from dataclasses import dataclass

import numpy as np

from evonet.checks import check_flag, check_number
from evonet.core.kernels.descent import descend
from evonet.core.kernels.tiles import Tiles
from evonet.core.refiners.base import Descent, Refiner

_WORK_BETWEEN_CHECKS = 2e7  # rows × weights × iterations; some milliseconds
_PATIENCE = 100  # iterations over which `tol` is measured; momentum makes single ones erratic


@dataclass(eq=False, repr=False)
class Backprop(Refiner):
    """Backpropagation: Δw ← −η·∂E/∂w + μ·Δw, with η = A·exp(−λ·t) at iteration t.

    Parameters
    ----------
    learning_rate : float or "auto"
        A. It multiplies the gradient of one row, or the mean gradient of the table, so a rate
        suits tables of any length. "auto" is a safe rate for the network's size.
    decay : float
        λ. Zero is plain backpropagation.
    momentum : float or "auto"
        μ. "auto" is 0.9 with the automatic rate, and 0 with a rate that you state.
    online : bool
        Step after each row, instead of once for the table. An iteration visits every row.
    max_iter : int
        The most iterations of a full refinement.
    short_iter : int
        The iterations that a hybrid gives an individual in one generation.
    tol : float
        Stop when 100 iterations lower the loss by less than this share of it. Zero never does.
    """

    learning_rate: float | str = "auto"
    decay: float = 0.0
    momentum: float | str = "auto"
    online: bool = False
    max_iter: int = 5000
    short_iter: int = 50
    tol: float = 1e-4

    def check(self) -> None:
        super().check()
        check_number("learning_rate", self.learning_rate, 0, above=True, also=["auto"])
        check_number("decay", self.decay, 0)
        check_number("momentum", self.momentum, 0, 1, also=["auto"])
        check_flag("online", self.online)

    def refine(self, descent: Descent) -> None:
        objective, data, start = descent.objective, descent.objective.data, descent.weights
        rate, momentum = self._rate_and_momentum(descent)
        penalties = descent.alphas / descent.hyper.beta / data.total_weight
        one_row = Tiles.of(*data.rows.head(int(self.online))[:3])
        state = np.stack([start, np.zeros_like(start), start])
        batch = max(1, int(_WORK_BETWEEN_CHECKS / (data.n_rows * len(start))))

        descent.move_to(start, objective.error_and_gradient(start)[0])
        curve, earlier_loss = descent.curve, descent.loss
        while steps := min(descent.steps_left, batch, _PATIENCE - len(curve) % _PATIENCE):
            rates = rate * np.exp(-self.decay * np.arange(len(curve), len(curve) + steps))
            target = descent.target_loss / data.loss_per_error
            errors = descend(
                data.tiles, one_row, objective.structure.program, state,
                objective.likelihood.compiled,
                rates, momentum, penalties, data.total_weight, target,
            )  # fmt: skip
            finite = errors[np.isfinite(errors)]
            curve.extend((finite * data.loss_per_error).tolist())
            if finite.min(initial=np.inf) * data.loss_per_error < descent.loss:
                descent.move_to(state[2].copy(), finite.min())
            if len(finite) < len(errors):
                return  # the weights overflowed; the best finite ones stand
            if len(curve) % _PATIENCE == 0:
                if earlier_loss - descent.loss < self.tol * descent.loss:
                    return
                earlier_loss = descent.loss

    def _rate_and_momentum(self, descent: Descent) -> tuple[float, float]:
        automatic = self.learning_rate == "auto"
        momentum = (0.9 if automatic else 0.0) if self.momentum == "auto" else float(self.momentum)
        if not automatic:
            return float(self.learning_rate), momentum
        # Descent is stable below about 2/(largest curvature), which the trace bounds.
        structure = descent.objective.structure
        relevances = structure.relevances(descent.weights)[structure.first_unit :]
        trace = relevances[: structure.n_hidden] @ [unit.n_weights for unit in structure.hidden]
        trace += max(unit.n_weights for unit in structure.outputs)
        flatter = 1 if descent.hyper.likelihood.activation == "identity" else 2
        return flatter * (0.05 if self.online else 2.0) / trace, momentum
