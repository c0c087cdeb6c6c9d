"""A fit's formulas, and the chosen one's constants, as tables."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from evonet.estimators.precision import Precision, noise_of
from evonet.estimators.predictor import Predictor
from evonet.estimators.results import Fit, Formula
from evonet.estimators.text import Labels, Writer

_NUDGE = 1e-3  # in standard errors


def formula_table(fit: Fit, labels: Labels) -> pd.DataFrame:
    rows = [
        (labels.targets[f.target], f.n_weights, f.error, f.chosen, "\n".join(writer.lines()))
        for f, writer in _writers(fit, labels, chosen_only=False)
    ]
    return pd.DataFrame(rows, columns=["target", "n_weights", "error", "chosen", "formula"])


def constant_table(predictor: Predictor, labels: Labels) -> pd.DataFrame:
    """The errors follow from the weights' by the delta method. The intervals are Student's."""
    if len(predictor.fits) > 1 or predictor.radial:
        raise AttributeError("constants_ belongs to one formula. Each of estimators_ has its own.")
    writers, parts = list(_writers(predictor.fits[0], labels, chosen_only=True)), []
    for (network, _, target, _, spread), writer in writers:
        writer.lines()
        names = [
            f"{labels.targets[target]}: " * (len(writers) > 1) + n for n, _ in writer.constants
        ]
        values = _unrounded(writer, network.weights)
        errors = reach = np.full(len(values), np.nan)
        if spread:
            moved = [_unrounded(writer, network.weights + _NUDGE * way) for way in spread.root.T]
            errors = np.hypot.reduce(np.abs(moved - values)) / _NUDGE
            reach = errors * stdtrit(spread.freedom, 0.975)
        columns = {"std_error": errors, "lower": values - reach, "upper": values + reach}
        parts.append(pd.DataFrame({"value": values, **columns}, names))
    return pd.concat(parts)


def _writers(fit: Fit, labels: Labels, chosen_only: bool) -> Iterator[tuple[Formula, Writer]]:
    noise = noise_of(fit)
    for formula in fit.formulas or [Formula(fit.network, np.nan, chosen=True)]:
        network, k = formula.network.compact, formula.target
        if formula.chosen or not chosen_only:
            at = slice(None) if network.structure.n_outputs == len(noise) else slice(k, k + 1)
            precision = Precision.of(network, noise[at], labels.ranges)
            yield formula, Writer(network, precision, labels._replace(targets=labels.targets[at]))


class _Exact(Precision):
    def step(self, unit: int, factor: np.ndarray | float = 1.0) -> float:
        return 0.0


def _unrounded(writer: Writer, weights: np.ndarray) -> np.ndarray:
    """The same formula's constants, for these weights."""
    exact = Writer(
        replace(writer.network, weights=weights), _Exact(*writer.precision), writer.labels
    )
    exact.lines()
    return np.array([value for _, value in exact.constants])
