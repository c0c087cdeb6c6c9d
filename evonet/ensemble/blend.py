"""How an ensemble turns its members' outputs into its own."""

from dataclasses import dataclass

import numpy as np
from scipy.special import softmax

from evonet.ensemble.radial import RadialLayer


@dataclass(frozen=True, eq=False)
class Blend:
    """A target is gain·(the members' weighted mean) + the radial layer's output.

    A class's score is the same, with the logarithm of the mean probability.
    """

    shares: np.ndarray  # of the members, in the mean
    gains: np.ndarray  # for each target or class
    radial: RadialLayer | None
    skills: np.ndarray  # as a member's
    narrowing: np.ndarray  # for each target, its residuals over those of a member
    amplitudes: np.ndarray  # of what the radial layer describes, as a deviation
    usual_closeness: float  # of a row to the nearest centre

    def targets(self, mean: np.ndarray, X: np.ndarray) -> np.ndarray:
        return self.gains * mean + (self.radial.predict(X) if self.radial else 0)

    def probabilities(self, mean: np.ndarray, X: np.ndarray) -> np.ndarray:
        return softmax(self.targets(np.log(mean), X), axis=1)

    def remote_variance(self, X: np.ndarray) -> np.ndarray | float:
        """What the radial layer cannot know of a row that has no neighbour as close as usual."""
        if self.radial is None:
            return 0.0
        shortfall = np.maximum(self.usual_closeness - self.radial.nearest_closeness(X), 0)
        return 2 * np.square(np.outer(shortfall**0.5, self.amplitudes))  # the rise in the variogram
