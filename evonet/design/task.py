"""What is wanted of the settings: the goals, and all that they must satisfy."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from evonet.calibration.relations import Relation
from evonet.design.box import Box, features_of
from evonet.design.coverage import Coverage
from evonet.design.expressions import Comparison, Formula

# How nearly == must hold, as a share of how much its two sides usually differ.
_INPUT_TOLERANCE, _OUTPUT_TOLERANCE = 1e-7, 2e-3
_WORST = 1e12  # in place of an undefined value, such as the logarithm of a negative one
_NEWTON_STEPS, _UNIT_STEPS, _NUDGE = 6, 4, 1e-6


class Goal(NamedTuple):
    name: str
    aim: str | float  # "max", "min", or the value to hit
    formula: Formula
    output: int | None  # if it is one output, and no formula

    def cost(self, table: np.ndarray) -> np.ndarray:
        value = self.formula(table)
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
        return np.hstack([settings, self.box.model.outputs(features_of(self.box.model, settings))])

    def score(self, settings: np.ndarray) -> Scores:
        """The nearest settings that are allowed and solve the equations, and how good they are."""
        settings = self.box.snapped(settings)
        with np.errstate(all="ignore"):
            if self.relations or self._equations:
                settings = self._repaired(settings)
            features, table = features_of(self.box.model, settings), self.table(settings)
            violations = np.zeros(len(table))
            for rule, scale in self._scaled:
                violations += _violation(rule.gaps(table) / scale, rule)
            for relation in self.relations:
                violations += np.maximum(np.abs(relation.excess(settings)) - relation.tolerance, 0)
            # The best of many predictions is likely to be too good, so uncertainty is a cost.
            penalties = self.box.model.predictor.epistemic_std(features)
            if self.coverage:
                uncovered, more = self.coverage.judge(features, table[:, len(self.box.low) :])
                violations, penalties = violations + uncovered, penalties + more
            for avoided in self.avoided:
                violations += np.maximum(1 - self.difference(settings, avoided), 0)
            costs = [
                goal.cost(table) + (0 if goal.output is None else penalties[:, goal.output])
                for goal in self.goals
            ]
        return Scores(settings, _finite(violations), _finite(np.column_stack(costs)))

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
        """Of each setting over each equation, in that equation's tolerances."""
        found = [relation.excess(settings) / relation.tolerance for relation in self.relations]
        for rule, scale in self._equations:
            found.append(rule.gaps(settings) / (scale * _INPUT_TOLERANCE))
        return _finite(np.column_stack(found))

    def _repaired(self, settings: np.ndarray) -> np.ndarray:
        """Moved onto the equations, which a search would otherwise almost never hit.

        Stepped inputs are solved for as real numbers, rounded, and moved by a step if that helps.
        """
        box = self.box
        movable = box.numeric & (box.high > box.low)
        settings = box.snapped(self._solved(settings, movable))
        if not (movable & box.stepped).any():
            return settings
        settings = self._solved(settings, movable & ~box.stepped)
        ups = np.diag(box.steps)[movable & box.stepped]
        moves = np.vstack([np.zeros(len(movable)), ups, -ups])
        for _ in range(_UNIT_STEPS):
            trials = (settings[:, None] + moves).clip(box.low, box.high)
            excesses = self._excesses(trials.reshape(-1, len(movable)))
            residuals = np.maximum(np.abs(excesses) - 1, 0).sum(axis=1)
            if not (best := residuals.reshape(trials.shape[:2]).argmin(axis=1)).any():
                break
            settings = trials[np.arange(len(trials)), best]
        return settings

    def _solved(self, settings: np.ndarray, free: np.ndarray) -> np.ndarray:
        """Gauss-Newton's least steps. An input that is pushed past a bound stays on it."""
        n, spans = len(settings), self.box.high - self.box.low
        nudges, moving = _NUDGE * np.diag(spans)[free], np.ones((n, 1, free.sum()))
        for _ in range(_NEWTON_STEPS if free.any() else 0):
            if np.abs(excess := self._excesses(settings)).max() < 1e-3:
                break
            nudged = self._excesses((settings[:, None] + nudges).reshape(-1, len(free)))
            slopes = (nudged.reshape(n, len(nudges), -1) - excess[:, None]).mT * moving / _NUDGE
            sizes = np.linalg.norm(slopes, axis=2, keepdims=True) + 1e-300
            slopes /= sizes
            gram = slopes @ slopes.mT + 1e-12 * np.eye(excess.shape[1])
            steps = slopes.mT @ np.linalg.solve(gram, (excess[..., None] / sizes).clip(-9, 9))
            moved = settings.copy()
            moved[:, free] -= steps[..., 0] * spans[free]
            settings = moved.clip(self.box.low, self.box.high)
            moving *= (settings == moved)[:, None, free]
        return settings


def _violation(gap: np.ndarray, rule: Comparison) -> np.ndarray:
    if rule.sign == "==":
        tolerance = _OUTPUT_TOLERANCE if rule.on_outputs else _INPUT_TOLERANCE
        return np.maximum(np.abs(gap) - tolerance, 0)
    if rule.sign == "!=":
        return 1.0 * (gap == 0)
    strictness = _INPUT_TOLERANCE * (len(rule.sign) == 1)
    return np.maximum((gap if rule.sign[0] == "<" else -gap) + strictness, 0)


def _finite(values: np.ndarray) -> np.ndarray:
    return np.where(np.isfinite(values), values, _WORST)
