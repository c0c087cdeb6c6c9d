"""Random units along given directions, for the mutations to choose among."""

from typing import NamedTuple

import numpy as np

from evonet.core.kernels.activations import activated
from evonet.core.structure import BIAS
from evonet.core.units import UNITS
from evonet.evolve.graph.screening import Parent, moments, pick


def random_kind(parent: Parent, rng: np.random.Generator) -> str:
    allowed = (kind for kind in parent.kinds if kind in UNITS)
    return pick([kind for kind in allowed for _ in range(UNITS[kind].frequency or 1)], rng)


class Shapes(NamedTuple):
    """Unit i computes the kind's function of biases[i] + gains[i]·directions[i]."""

    gains: np.ndarray
    biases: np.ndarray
    values: np.ndarray

    @classmethod
    def random(
        cls, parent: Parent, kind: str, directions: np.ndarray, rng: np.random.Generator
    ) -> Shapes:
        """Each bends near some row."""
        (low, high), (means, deviations) = UNITS[kind].gains, moments(directions, parent.shares)
        sharpness, sign, place = rng.random((3, len(directions)))
        gains = np.copysign(low * (high / low) ** sharpness**1.5, sign - 0.5) / deviations
        rows = np.arange(len(directions)), (place * parent.n_rows).astype(np.intp)
        biases = -gains * (means if kind == "exp" else directions[rows])  # exp bends everywhere
        sums = directions * gains[:, None]
        sums += biases[:, None]
        return cls(gains, biases, activated(kind, sums))

    def links(self, index: int, direction: dict[int, float]) -> dict[int, float]:
        gain = float(self.gains[index])
        links = {source: gain * weight for source, weight in direction.items()}
        links[BIAS] = links.get(BIAS, 0.0) + float(self.biases[index])
        return links
