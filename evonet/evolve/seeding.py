"""Repeatable results from operators that draw on the global random state, as DEAP's own do."""

import random
import threading
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np

from evonet.evolve.algorithm import Algorithm

_TURNS = threading.RLock()  # there is one such state, so fits on several threads must take turns


@contextmanager
def seeded_globals(algorithm: Algorithm, rng: np.random.Generator) -> Iterator[None]:
    """For a user's own algorithm, seed Python's and NumPy's states, and then restore them."""
    if type(algorithm).__module__.startswith("evonet."):
        yield
        return
    with _TURNS:
        pythons, numpys = random.getstate(), np.random.get_state()  # noqa: NPY002
        random.seed(seed := int(rng.integers(2**32)))
        np.random.seed(seed)  # noqa: NPY002
        try:
            yield
        finally:
            random.setstate(pythons)
            np.random.set_state(numpys)  # noqa: NPY002
