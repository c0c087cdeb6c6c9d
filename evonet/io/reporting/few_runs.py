"""The verdict on a planned experiment whose runs are too few to leave some out."""

import numpy as np
import pandas as pd

from evonet.inspection.baselines import OURS, QUADRATIC
from evonet.inspection.runs import Runs
from evonet.io.reporting.facts import CONSTANT_MODEL, N_WORST, Verdict, counted

BASIS = (
    "These are planned runs, and a fit that lacks a fifth of them cannot find every term. So the "
    "formula is judged on all the runs, by the analysis of variance."
)
_BLOCKS = (
    "The offsets of the {} blocks are taken out of these figures. The intervals are for a new "
    "block, and so few blocks make them wide."
)
_SIGNIFICANT = 0.05
_SHORTFALL = 0.2  # of the predicted R², below the adjusted one


def verdict_on_runs(runs: Runs, target: int, row_names: pd.Series) -> Verdict:
    name, actual, fitted = (
        runs.model.target_names[target],
        runs.targets[:, target],
        runs.fitted(target),
    )
    fits = runs.fits(target)
    table = pd.DataFrame({"row": row_names.array, "actual": actual, "predicted": fitted})
    worst, ours = table.iloc[np.argsort(-np.abs(actual - fitted))[:N_WORST]], fits.loc[OURS]
    named = f"The largest residuals are in {', '.join(worst.row[:3])}."
    findings = [_noise(runs, target, ours["lack of fit, p"]), *_beside_the_quadratic(fits), named]
    if runs.blocks.any():
        findings.insert(1, _BLOCKS.format(runs.blocks.max() + 1))
    if failure := _failure(runs, target, ours):
        advice = ["Check the runs named for mistakes.", "Widen the ranges, or replicate the runs."]
        headline = f"Do not rely on this model for {name}: {failure}."
        return Verdict(name, True, headline, findings, advice, worst)
    headline = (
        f"The formula fits the {len(actual)} runs of {name} with an R² of {ours['R2']:.4g}, and "
        f"its residuals have a standard deviation of {ours['residual SD']:.3g}."
    )
    return Verdict(
        name, False, headline, [_prediction(ours), *findings], _advice(runs, target, ours), worst
    )


def _failure(runs: Runs, target: int, ours: pd.Series) -> str | None:
    if target in runs.model.constant_outputs:
        return CONSTANT_MODEL
    if ours["predicted R2"] <= 0 or ours["adjusted R2"] <= 0:
        return "it predicts a run that is left out no better than the mean does"
    return None


def _prediction(ours: pd.Series) -> str:
    if np.isnan(predicted := ours["predicted R2"]):
        return "It has no predicted R², because some run is the only witness of a term."
    return (
        f"Its predicted R², for each run left out in turn, is {predicted:.4g}; that is a little "
        "hopeful, because the same runs chose the terms."
    )


def _noise(runs: Runs, target: int, chance: float) -> str:
    if not (pure := runs.pure_error(target)).freedom:
        return "No run is replicated, so there is no pure error, and lack of fit cannot be tested."
    degrees = counted(pure.freedom, "degree")
    measured = f"The replicates show a pure error of {pure.deviation:.3g} ({degrees} of freedom)"
    if np.isnan(chance):
        exact = pure.deviation <= 1e-9 * np.ptp(runs.targets[:, target])
        reason = "they agree exactly" if exact else "the formula has a term for every setting"
        return f"{measured}. Lack of fit cannot be tested, because {reason}."
    if chance < _SIGNIFICANT:
        return (
            f"{measured}. The formula misses by more, so there is lack of fit (p = {chance:.2g})."
        )
    return f"{measured}, and there is no lack of fit (p = {chance:.2g})."


def _beside_the_quadratic(fits: pd.DataFrame) -> list[str]:
    if QUADRATIC not in fits.index:
        return ["These runs cannot estimate the full quadratic."]
    theirs = fits.loc[QUADRATIC]
    predicted = f" and a predicted R² of {theirs['predicted R2']:.4g}"
    return [
        f"The full quadratic, with {theirs['terms']:.0f} terms against {fits['terms'][OURS]:.0f}, "
        f"has an R² of {theirs['R2']:.4g}{predicted * (not np.isnan(theirs['predicted R2']))}."
    ]


def _advice(runs: Runs, target: int, ours: pd.Series) -> list[str]:
    advice = []
    if ours["lack of fit, p"] < _SIGNIFICANT:
        advice.append("Look for a mistake in the runs named, or add runs between the levels.")
    elif ours["terms"] >= len(np.unique(runs.features, axis=0)):
        advice.append("Nothing is known between the settings that were run. Add runs there.")
    elif ours["adjusted R2"] - ours["predicted R2"] > _SHORTFALL:
        advice.append("A few runs decide much of the formula. Replicate those that are named.")
    advice.append("Find the best settings with evonet optimize, and confirm them with new runs.")
    return advice + ["Replicate a few runs, to measure the noise."] * (
        not runs.pure_error(target).freedom
    )
