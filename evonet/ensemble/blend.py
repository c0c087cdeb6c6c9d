"""How an ensemble turns its members' outputs into its own."""

from dataclasses import dataclass

import numpy as np
from scipy.special import softmax

from evonet.ensemble.radial import RadialLayer


@dataclass(frozen=True, eq=False)
class Blend:
    """A target is gain·(the members' weighted mean) + bias + the radial layer's output.

    A class's score is the same, with the logarithm of the mean probability.
    """

    shares: np.ndarray  # of the members, in the mean
    gains: np.ndarray  # for each target or class
    biases: np.ndarray
    radial: RadialLayer | None
    skills: np.ndarray  # as a member's
    narrowing: np.ndarray  # for each target, the size of its residuals over that of a member

    def targets(self, mean: np.ndarray, X: np.ndarray) -> np.ndarray:
        return self.gains * mean + self.biases + (self.radial.predict(X) if self.radial else 0)

    def probabilities(self, mean: np.ndarray, X: np.ndarray) -> np.ndarray:
        return softmax(self.targets(np.log(mean), X), axis=1)
