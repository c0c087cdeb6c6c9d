"""The best network that a search has met at each length, and the choice among those."""

import numpy as np

from evonet.evolve.individual import Individual, loss_of
from evonet.evolve.space import Space

_STANDARD_ERRORS = 0.5  # by which a shorter network may be worse than the best


class Archive:
    def __init__(self, space: Space) -> None:
        self.space = space
        self._best: dict[int, Individual] = {}  # by the number of genes

    def update(self, individuals: list[Individual]) -> None:
        for individual in individuals:
            kept = self._best.get(length := len(individual.genes))
            if kept is None or individual.fitness.wvalues > kept.fitness.wvalues:
                self._best[length] = individual.clone()

    @property
    def entries(self) -> list[Individual]:
        """The shortest first."""
        return [self._best[length] for length in sorted(self._best)]

    @property
    def best(self) -> Individual:
        if not self._best:  # interrupted before any network was judged: nothing to keep
            raise KeyboardInterrupt
        return max(self._best.values(), key=lambda individual: individual.fitness.wvalues)

    def least_losses(self) -> dict[int, float]:
        """By the number of hidden units."""
        entries = sorted(self.entries, key=loss_of, reverse=True)
        return {self.space.structure(entry).n_hidden: loss_of(entry) for entry in entries}

    def shortest_as_good(self) -> Individual:
        """Breiman's standard-error rule, on each row's left-out density under the two networks."""
        best, weights = self.best, self.space.problem.data.lines.sample_weight
        posterior, shares = self.space.posterior(best), weights / weights.sum()

        def is_as_good(other: Individual) -> bool:
            gap, theirs = (
                other.fitness.values[0] - best.fitness.values[0],
                self.space.posterior(other),
            )
            if theirs.hyper.likelihood.name != posterior.hyper.likelihood.name or not gap < np.inf:
                return False
            gains = posterior.left_out_densities - theirs.left_out_densities
            variance = shares @ np.square(gains - shares @ gains) / weights.sum()
            return gap <= _STANDARD_ERRORS * np.sqrt(variance)

        shorter = (entry for entry in self.entries if len(entry) < len(best))
        return (
            best
            if posterior.hyper.likelihood.dependence
            else next(filter(is_as_good, shorter), best)
        )
