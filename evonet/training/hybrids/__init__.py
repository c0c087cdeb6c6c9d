"""Ways to combine a search with a refiner. Each works with any algorithm and any refiner."""

from evonet.training.hybrids.base import Hybrid
from evonet.training.hybrids.baselines import Plain, Restarts
from evonet.training.hybrids.fusion import Fusion
from evonet.training.hybrids.memetic import Memetic
from evonet.training.hybrids.sequential import Sequential
from evonet.training.hybrids.split import Split

HYBRIDS: dict[str, type[Hybrid]] = {
    "memetic": Memetic,
    "sequential": Sequential,
    "split": Split,
    "fusion": Fusion,
}

__all__ = ["HYBRIDS", "Hybrid", "Memetic", "Plain", "Restarts"]
