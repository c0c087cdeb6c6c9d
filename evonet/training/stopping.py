"""When a search ends."""

import math
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

Record = dict[str, Any]
_MEANINGFUL = 1e-3  # the least relative gain in fitness that counts as progress


@dataclass
class Stopping:
    n_generations: int
    n_iter_no_change: int | None = None
    target_loss: float | None = None
    deadline: float = math.inf  # on the clock of time.monotonic
    callback: Callable[[Record], Any] | None = None
    _generations: int = field(default=0, init=False)
    _stalled: int = field(default=0, init=False)
    _lowest: float = field(default=math.inf, init=False)

    def out_of_time(self) -> bool:
        return time.monotonic() >= self.deadline

    def reason(self, record: Record, watched: str) -> str | None:
        """The parameter that ends the search after this generation, if one does."""
        self._generations += 1
        self._stalled += 1
        if record[watched] + _MEANINGFUL * abs(record[watched]) < self._lowest:
            self._lowest, self._stalled = record[watched], 0
        reasons = {
            "callback": self.callback is not None and self.callback(dict(record)),
            "target_loss": self.target_loss is not None and record["loss"] <= self.target_loss,
            "max_time": self.out_of_time(),
            "n_generations": self._generations >= self.n_generations,
            "n_iter_no_change": self._stalled >= (self.n_iter_no_change or math.inf),
        }
        return next((name for name, holds in reasons.items() if holds), None)
