"""A short table's reference: the average of the archive's graphs and of Gaussian processes."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy.special import softmax

from evonet.core.likelihoods.base import Likelihood
from evonet.core.posterior import Posterior
from evonet.ensemble.process import Process
from evonet.evolve.config import Outcome
from evonet.evolve.fitness import LEFT_OUT_SHARE, log_score
from evonet.evolve.problem import Problem

_PROCESS_COST, _SCARCITY = 2.5, 20.0  # in nats; the second is over the rows, or noise would pass
# No member is the truth, so Bayes's rule is too sure of the best. Scores are divided by these:
_WITHIN_KINDS, _BETWEEN_KINDS = 2.0, 5.0
_MARGIN = 0.1  # of the targets' range: how far beyond it a member is believed
_LEAST_SHARE = 0.01


class Member(NamedTuple):
    """It gives a column of predictions, in the user's units."""

    score: float  # in nats, less its costs
    predict: Callable[[np.ndarray], np.ndarray]
    left_out: Callable[[np.ndarray | None], np.ndarray]  # of each row, perhaps with its whole group


class Reference:
    """Bayesian model averaging. There is a process on the scale of each likelihood."""

    def __init__(self, problem: Problem, outcome: Outcome, rng: np.random.Generator) -> None:
        self.problem = problem
        graphs = [self._graph(*entry) for entry in outcome.archive]
        graphs = [graph for graph in graphs if graph.score > -np.inf]
        processes = [self._process(likelihood, rng) for likelihood in problem.likelihoods]
        ours, theirs = (np.array([one.score for one in kind]) for kind in (graphs, processes))
        self.graphs_lead = float(ours.max() - theirs.max())
        self.graphs_share, rest = softmax([self.graphs_lead / _BETWEEN_KINDS, 0])
        self.members, self.likelihood = graphs + processes, problem.likelihoods[theirs.argmax()]
        self.shares = np.append(
            self.graphs_share * softmax(ours / _WITHIN_KINDS),
            rest * softmax(theirs / _WITHIN_KINDS),
        )

    def predict(self, X: np.ndarray) -> np.ndarray:
        """Beyond an input's range it knows nothing new, and stays level."""
        inputs = self.problem.rows.inputs
        X = X.clip(inputs.min(axis=0), inputs.max(axis=0))
        return self._mean(lambda member: member.predict(X))

    def left_out(self, groups: np.ndarray | None = None) -> np.ndarray:
        return self._mean(lambda member: member.left_out(groups))

    @np.errstate(all="ignore")
    def _mean(self, outputs: Callable[[Member], np.ndarray]) -> np.ndarray:
        targets, kept = self.problem.rows.targets, np.flatnonzero(self.shares > _LEAST_SHARE)
        least, margin = targets.min(), _MARGIN * np.ptp(targets)
        low = max(least - margin, least / 2) if least >= 0 else least - margin
        each = np.clip([outputs(self.members[k]) for k in kept], low, targets.max() + margin)
        return np.average(each, axis=0, weights=self.shares[kept])

    def _graph(self, posterior: Posterior, description_length: float) -> Member:
        problem, likelihood = self.problem, posterior.hyper.likelihood
        network = problem.network(posterior.weights, posterior.objective.structure, likelihood)
        return Member(
            log_score(posterior) - description_length - problem.likelihood_cost(likelihood),
            network.predict,
            lambda groups: network.outputs(posterior.left_out.T[: problem.n_rows]),
        )

    def _process(self, likelihood: Likelihood, rng: np.random.Generator) -> Member:
        problem, (X, targets, sample_weight, _) = self.problem, self.problem.rows
        inputs = problem.input_scaling.take(np.flatnonzero(np.ptp(X, axis=0)))
        scaling = likelihood.scaling
        process = Process(inputs.apply(X), scaling.apply(targets)[:, 0], sample_weight, rng)
        score = process.log_evidence
        score += LEFT_OUT_SHARE * (process.left_out_densities.sum() - score)
        cost = _PROCESS_COST + _SCARCITY / problem.n_rows + problem.likelihood_cost(likelihood)
        return Member(
            score * sample_weight.mean() - cost,
            lambda X: scaling.undo(process.predict(inputs.apply(X))[:, None]),
            lambda groups: scaling.undo(process.left_out(groups)[:, None]),
        )
