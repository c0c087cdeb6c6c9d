"""Operators written once, for a whole generation, that also have DEAP's one-at-a-time form."""

from collections.abc import Callable, Iterable
from functools import partial
from typing import Any


class Batched:
    """Call it on one individual or pair; ``batch_map`` calls it once for them all.

    ``function`` takes one list for each positional argument. It returns a list of results, or
    None if it changes the individuals in place, as DEAP's ``mate`` and ``mutate`` do.
    """

    def __init__(self, function: Callable[..., list[Any] | None], **settings: Any) -> None:
        self.function = partial(function, **settings)

    def __call__(self, *individuals: Any) -> Any:
        return self.many(*([individual] for individual in individuals))[0]

    def many(self, *columns: list[Any]) -> list[Any]:
        results = self.function(*columns) if columns[0] else []
        return list(zip(*columns, strict=True)) if results is None else results


class Score(tuple[float, ...]):
    """A fitness's values, with the loss; an individual's own is lost in another process."""

    loss: float | None = None


class Evaluate(Batched):
    def __call__(self, individual: Any) -> Score:  # type: ignore[override]
        score = Score(super().__call__(individual))
        score.loss = individual.loss
        return score


def batch_map(function: Callable[..., Any], *iterables: Iterable[Any]) -> list[Any]:
    """``list(map(...))``, in one call if the function is a registered ``Batched`` operator."""
    if isinstance(function, partial) and not function.args and not function.keywords:
        function = function.func
    if isinstance(function, Batched):
        return function.many(*(one if isinstance(one, list) else list(one) for one in iterables))
    return list(map(function, *iterables, strict=False))
