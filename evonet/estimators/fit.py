"""One fitted network, with all that is known of it."""

from dataclasses import dataclass

import numpy as np

from evonet.network.network import Network
from evonet.training.plan import Outcome
from evonet.uncertainty.spread import Spread


@dataclass(frozen=True, eq=False)
class Fit:
    network: Network
    outcome: Outcome
    outliers: np.ndarray  # row numbers
    spread: Spread | None = None
    temperature: float = 1.0
