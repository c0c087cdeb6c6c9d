"""One fitted network, with all that is known of it."""

from dataclasses import dataclass, field

import numpy as np

from evonet.network.network import Network
from evonet.training.plan import Outcome
from evonet.uncertainty.spread import Spread


def _no_rows() -> np.ndarray:
    return np.empty(0, np.intp)


@dataclass(frozen=True, eq=False)
class Fit:
    network: Network
    topology: str
    outcome: Outcome
    spreads: list[Spread] = field(default_factory=list)  # one for each target; classes have none
    temperature: float = 1.0
    least_probability: float = 0.0
    suspects: np.ndarray = field(default_factory=_no_rows)  # whose targets look like gross errors
    outliers: np.ndarray = field(default_factory=_no_rows)  # those that the fit left out
    skills: np.ndarray = field(default_factory=_no_rows)  # as R², on held-out rows
    luck: float = 0.0  # of those rows; only the fitting needs it

    def outputs(self, X: np.ndarray) -> np.ndarray:
        """One column for each target, or for each class's probability."""
        outputs = self.network.predict(X)
        if self.spreads:
            return outputs
        if outputs.shape[1] == 1:
            outputs = np.hstack([1 - outputs, outputs])
        outputs = np.maximum(outputs, self.least_probability)
        return outputs / outputs.sum(axis=1, keepdims=True)
