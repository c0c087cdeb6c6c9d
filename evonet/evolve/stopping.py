"""When a search ends."""

import math
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from evonet.evolve.budget import Budget

Record = dict[str, Any]
_LEAST_LOSS = 1e-4  # a closer fit earns no more patience
_NO_FIT = 0.9  # above this loss nothing is found yet, and the first find may need a lucky change


@dataclass
class Stopping:
    budget: Budget
    target_loss: float | None = None
    deadline: float = math.inf  # on the clock of time.monotonic
    callback: Callable[[Record], Any] | None = None
    logarithmic: bool = False  # whether the fitness is a logarithm, so that a share is a difference
    _generations: int = field(default=0, init=False)
    _stalled: int = field(default=0, init=False)
    _lowest: float = field(default=math.inf, init=False)

    def out_of_time(self) -> bool:
        return time.monotonic() >= self.deadline

    def reason(self, record: Record, watched: str, spent: float) -> str | None:
        """What ends the search after this generation, if anything does."""
        self._generations += 1
        self._stalled += 1
        scale = 1 if self.logarithmic else abs(record[watched])
        if record[watched] + self.budget.least_gain * scale < self._lowest:
            self._lowest, self._stalled = record[watched], 0
        decades = -math.log10(min(max(record["loss"], _LEAST_LOSS), 1))
        if self.logarithmic and record["loss"] > _NO_FIT:
            decades = 1
        patience = (self.budget.n_iter_no_change or math.inf) + self.budget.more_patience * decades
        reasons = {
            "callback": self.callback is not None and self.callback(dict(record)),
            "target_loss": self.target_loss is not None and record["loss"] <= self.target_loss,
            "max_time": self.out_of_time(),
            "n_generations": self._generations >= self.budget.n_generations or spent >= 1,
            "n_iter_no_change": self._stalled >= patience,
        }
        return next((name for name, holds in reasons.items() if holds), None)
