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
    spread: Spread | None = None
    temperature: float = 1.0
    least_probability: float = 0.0
    suspects: np.ndarray = field(default_factory=_no_rows)  # whose targets look like gross errors
    outliers: np.ndarray = field(default_factory=_no_rows)  # those that the fit left out
