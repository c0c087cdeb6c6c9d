"""What is wanted of the settings: the goals, and all that they must satisfy."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from evonet.calibration.relations import Relation
from evonet.design.box import Box
from evonet.design.coverage import Coverage
from evonet.design.expressions import Comparison, Formula
from evonet.design.repair import repaired

# How nearly == must hold, as a share of how much its two sides usually differ.
_INPUT_TOLERANCE, _OUTPUT_TOLERANCE = 1e-7, 2e-3
_DISTRUST = 25  # with R² = 0.9, a record is then beaten by a fifth of a deviation at most
_WORST = 1e12  # in place of an undefined value, such as the logarithm of a negative one


class Goal(NamedTuple):
    name: str
    aim: str | float  # "max", "min", or the value to hit
    formula: Formula
    output: int | None  # if it is one output, and no formula

    def values(self, table: np.ndarray) -> np.ndarray:
        return self.formula(table) + np.zeros(len(table))

    def cost(self, table: np.ndarray) -> np.ndarray:
        value = self.values(table)
        if isinstance(self.aim, str):
            return -value if self.aim == "max" else value
        return np.abs(value - self.aim)


class Scores(NamedTuple):
    settings: np.ndarray
    violations: np.ndarray  # 0 where every requirement is met
    costs: np.ndarray  # a column for each goal; less is better

    def take(self, which: np.ndarray | slice | list[int]) -> Scores:
        return Scores(*(part[which] for part in self))

    def ranked(self) -> Scores:
        """By violation first, and then by the first goal."""
        return self.take(np.lexsort([self.costs[:, 0], self.violations]))

    def joined(self, other: Scores) -> Scores:
        return Scores(*map(np.concatenate, zip(self, other, strict=True)))


@dataclass(frozen=True, eq=False)
class Task:
    box: Box
    goals: list[Goal]
    requirements: list[Comparison]
    relations: list[Relation]
    coverage: Coverage | None
    rows: np.ndarray  # settings like the real ones, to start from
    avoided: tuple[np.ndarray, ...] = ()  # settings that an answer must clearly differ from

    def table(self, settings: np.ndarray) -> np.ndarray:
        """The inputs, and then the outputs: what the formulas take."""
        return np.hstack([settings, self.box.model.outputs(self.box.features(settings))])

    def score(self, settings: np.ndarray) -> Scores:
        """The nearest settings that are allowed and solve the equations, and how good they are."""
        settings = self.box.snapped(settings)
        with np.errstate(all="ignore"):
            if self.relations or self._equations:
                settings = repaired(settings, self._excesses, self.box)
            features, table = self.box.features(settings), self.table(settings)
            violations = sum(
                (_violation(*pair, table) for pair in self._scaled), np.zeros(len(table))
            )
            for relation in self.relations:
                violations += np.maximum(np.abs(relation.excess(settings)) - relation.tolerance, 0)
            distances, excess = self.coverage.measure(features) if self.coverage else (0.0, 0.0)
            violations += excess + self._impossibility(table[:, len(self.box.low) :])
            for avoided in self.avoided:
                violations += np.maximum(1 - self.difference(settings, avoided), 0)
            costs = np.column_stack([goal.cost(table) for goal in self.goals])
        doubts = self._doubts(features, table[:, len(self.box.low) :], distances)
        for costs_of_goal, goal in zip(costs.T, self.goals, strict=True):
            costs_of_goal += 0 if goal.output is None else doubts[:, goal.output]
        return Scores(settings, _finite(violations), _finite(costs))

    def _impossibility(self, outputs: np.ndarray) -> np.ndarray | float:
        """A formula that makes a positive target negative, within the rows, is wrong there."""
        domain = self.box.model.predictor.domain
        if domain is None or self.coverage is None or self.box.model.classes:
            return 0.0
        least, _, spread = domain.summary.targets
        below = np.maximum(np.where(least > 0, least / 2, -np.inf) - outputs, 0)
        return (below / spread).sum(axis=1) * bool(self.coverage.metrics)

    def _doubts(self, features: np.ndarray, outputs: np.ndarray, distances: Any) -> np.ndarray:
        """What counts against each prediction, since the best of many is likely to be too good.

        Where inputs went together, the formula has seen few of their combinations. There a setting
        also pays for its distance from the rows, and for promising more than any row gave. Both
        cost the less, the more exactly the formula fits.
        """
        model = self.box.model
        doubts, domain = model.predictor.epistemic_std(features), model.predictor.domain
        if model.classes or domain is None or not (self.coverage and self.coverage.metrics):
            return doubts
        skills = model.predictor.skills
        (*ends, spread), noise_share = domain.summary.targets, np.clip(1 - skills, 1e-12, 1)
        beyond = outputs - outputs.clip(*ends)
        costs = np.square(distances)[:, None] * noise_share**0.5
        return doubts + spread * (costs + _DISTRUST * noise_share * np.square(beyond / spread))

    def difference(self, settings: np.ndarray, other: np.ndarray) -> np.ndarray:
        """1 is clear: another level, or a quarter of the range, of an input that matters."""
        box, gaps = self.box, np.abs(settings - other)
        gaps = np.where(box.numeric, 4 * gaps / np.maximum(box.high - box.low, 1e-300), gaps > 0)
        return (gaps * (box.model.relevances > 0)).max(axis=1)

    @cached_property
    def _scaled(self) -> list[tuple[Comparison, float]]:
        """Each requirement with how much its two sides usually differ, as a common unit."""
        table, scaled = self.table(self.box.random(200, np.random.default_rng(0))), []
        for rule in self.requirements:
            gaps = _finite(rule.gaps(table))
            scaled.append((rule, float(np.median(np.abs(gaps - np.median(gaps))) or 1)))
        return scaled

    @cached_property
    def _equations(self) -> list[tuple[Comparison, float]]:
        return [pair for pair in self._scaled if pair[0].sign == "==" and not pair[0].on_outputs]

    def _excesses(self, settings: np.ndarray) -> np.ndarray:
        found = [relation.excess(settings) / relation.tolerance for relation in self.relations]
        for rule, scale in self._equations:
            found.append(rule.gaps(settings) / (scale * _INPUT_TOLERANCE))
        return _finite(np.column_stack(found))


def _violation(rule: Comparison, scale: float, table: np.ndarray) -> np.ndarray:
    gap = rule.gaps(table) / scale
    if rule.sign == "==":
        return np.maximum(
            np.abs(gap) - (_OUTPUT_TOLERANCE if rule.on_outputs else _INPUT_TOLERANCE), 0
        )
    if rule.sign == "!=":
        return 1.0 * (gap == 0)
    strictness = _INPUT_TOLERANCE * (len(rule.sign) == 1)
    return np.maximum((gap if rule.sign[0] == "<" else -gap) + strictness, 0)


def _finite(values: np.ndarray) -> np.ndarray:
    return np.where(np.isfinite(values), values, _WORST)
