"""Moving settings onto equations, which a search would otherwise almost never hit."""

from collections.abc import Callable

import numpy as np

from evonet.design.box import Box

Equations = Callable[[np.ndarray], np.ndarray]  # each setting's excesses, in their tolerances
_NEWTON_STEPS, _UNIT_STEPS, _NUDGE = 6, 4, 1e-6


def repaired(settings: np.ndarray, equations: Equations, box: Box) -> np.ndarray:
    """Whole numbers are solved for as real ones, rounded, and then moved by one where it helps."""
    movable = box.numeric & (box.high > box.low)
    settings = box.snapped(_solved(settings, equations, box, movable))
    if not (whole := np.flatnonzero(movable & box.whole)).size:
        return settings
    settings, unit = _solved(settings, equations, box, movable & ~box.whole), np.eye(len(movable))
    moves = np.vstack([0 * unit[:1], unit[whole], -unit[whole]])
    for _ in range(_UNIT_STEPS):
        trials = (settings[:, None] + moves).clip(box.low, box.high)
        residuals = np.maximum(np.abs(equations(trials.reshape(-1, len(unit)))) - 1, 0).sum(axis=1)
        if not (best := residuals.reshape(trials.shape[:2]).argmin(axis=1)).any():
            break
        settings = trials[np.arange(len(trials)), best]
    return settings


def _solved(settings: np.ndarray, equations: Equations, box: Box, free: np.ndarray) -> np.ndarray:
    """Gauss-Newton's least steps. An input that is pushed past a bound stays on it."""
    n, spans = len(settings), (box.high - box.low)[free]
    nudges, moving = _NUDGE * np.diag(box.high - box.low)[free], np.ones((n, 1, len(spans)))
    for _ in range(_NEWTON_STEPS * bool(len(spans))):
        if np.abs(excess := equations(settings)).max() < 1e-3:
            break
        nudged = equations((settings[:, None] + nudges).reshape(-1, len(free)))
        slopes = (nudged.reshape(n, len(spans), -1) - excess[:, None]).mT * moving / _NUDGE
        sizes = np.linalg.norm(slopes, axis=2, keepdims=True) + 1e-300
        slopes /= sizes
        gram = slopes @ slopes.mT + 1e-12 * np.eye(excess.shape[1])
        with np.errstate(all="ignore"):
            steps = slopes.mT @ np.linalg.solve(gram, (excess[..., None] / sizes).clip(-9, 9))
        moved = settings.copy()
        moved[:, free] -= steps[..., 0] * spans
        settings = moved.clip(box.low, box.high)
        moving *= (settings == moved)[:, None, free]
    return settings
