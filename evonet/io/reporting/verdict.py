"""What the held-out rows say of a model, in words that need no statistics."""

import numpy as np
import pandas as pd

from evonet.inspection.baselines import CONSTANT, LAST_VALUE, LINEAR, OURS, QUADRATIC
from evonet.inspection.validation import Validation
from evonet.io.reporting.facts import CONSTANT_MODEL, N_WORST, Verdict
from evonet.io.reporting.few_runs import verdict_on_runs
from evonet.model import Model

_GUESSES = {CONSTANT: "always guessing the mean", LAST_VALUE: "repeating the last known value"}
_CLASS_GUESSES = {CONSTANT: "always guessing the commonest class"}
_CLEAR = 1.65  # standard errors, for a difference to count
_LEAST_GAIN = 0.02  # of the loss, for a difference to matter
_NEARLY_AS_GOOD = 1.05  # as a ratio of errors
_LEAST_COVERAGE = 0.8
_FEW_ROWS = 100


def verdicts(model: Model, validation: Validation, row_names: pd.Series) -> list[Verdict]:
    targets = range(len(model.target_names))
    if runs := validation.few_runs:
        return [verdict_on_runs(runs, target, row_names) for target in targets]
    return [_Judge(model, validation, k).verdict(row_names.iloc[validation.rows]) for k in targets]


class _Judge:
    def __init__(self, model: Model, validation: Validation, target: int) -> None:
        self.model, self.validation, self.target = model, validation, target
        self.name, self.scores = model.target_names[target], validation.scores(target)
        self.groups = validation.experiment.groups[validation.rows]
        self.guesses = _CLASS_GUESSES if model.classes else _GUESSES

    def verdict(self, row_names: pd.Series) -> Verdict:
        failure, worst = self._failure(), self._worst(row_names)
        named = f"The largest errors are in {', '.join(worst.row[:3])}."
        if failure:
            headline = f"Do not rely on this model for {self.name}: {failure}. {named}"
            return Verdict(self.name, True, headline, [self._size()], self._remedies(), worst)
        findings = [self._against_baselines(), *self._trust(), named]
        return Verdict(self.name, False, self._size(), findings, self._advice(), worst)

    def _failure(self) -> str | None:
        if self.target in self.model.constant_outputs:
            return CONSTANT_MODEL
        for name, guess in self.guesses.items():
            if name in self.scores.index and self._standing(name) <= 0:
                return f"on held-out rows it is no better than {guess}"
        if self.scores.loc[OURS].get("R2", 1) <= 0:
            return "on held-out rows its R² is below zero, which is worse than their mean"
        return None

    def _standing(self, other: str) -> int:
        """1 if we are clearly better than the other model, −1 if clearly worse, and else 0."""
        ours, theirs = (self.validation.losses(name, self.target) for name in (OURS, other))
        # Each group counts once. Ranks keep one wild row from hiding a steady lead.
        gains = pd.Series(theirs - ours).groupby(self.groups).mean()
        signed_ranks = np.sign(gains) * gains.abs().rank()
        lead = signed_ranks.sum() / (np.sqrt(np.square(signed_ranks).sum()) or 1)
        clear = _CLEAR if len(gains) > 5 else 1  # so few groups can never be surer
        if lead > clear and ours.mean() < (1 - _LEAST_GAIN) * theirs.mean():
            return 1
        return -1 if lead < -clear and theirs.mean() < (1 - _LEAST_GAIN) * ours.mean() else 0

    def _error(self, name: str) -> str:
        if self.model.classes:
            return f"{1 - self.scores.accuracy[name]:.1%} wrong"
        return f"{self.scores.MAE[name]:.3g}"

    def _size(self) -> str:
        if self.model.classes:
            right = self.scores.accuracy[OURS]
            return f"It gives the right {self.name} in {right:.1%} of the held-out rows."
        actual = self.validation.actual[:, self.target]
        most = np.quantile(self.validation.losses(OURS, self.target), 0.9) ** 0.5
        return (
            f"A prediction of {self.name} is off by {self._error(OURS)} on average, and by less "
            f"than {most:.3g} nine times in ten. Its values run from {actual.min():.4g} to "
            f"{actual.max():.4g}."
        )

    def _against_baselines(self) -> str:
        def standing(name: str) -> str:
            verb = ["is about as good as", "beats", "is worse than"][self._standing(name)]
            return f"{verb} {'a' if name == LINEAR else 'the'} {name} ({self._error(name)})"

        # A design's folds may not determine the quadratic; its fit to all the runs is shown.
        fair = QUADRATIC in self.scores.index and not self.validation.runs
        quadratic = f" It {standing(QUADRATIC)}." if fair else ""
        guess = f"{self.guesses[CONSTANT]} ({self._error(CONSTANT)})"
        return f"It beats {guess}, and {standing(LINEAR)}.{quadratic}"

    def _trust(self) -> list[str]:
        if not self.model.classes:
            held = self.validation.coverage(self.target)
            caution = " Allow for more than it says." * (held < _LEAST_COVERAGE)
            return [f"The 90% interval held {held:.0%} of the held-out rows.{caution}"]
        sure = self.validation.outputs[OURS].max(axis=1).mean()
        caution = " Trust them less." if sure > self.scores.accuracy[OURS] + 0.1 else ""
        return [f"Its probabilities expected {sure:.1%} to be right.{caution}"]

    def _worst(self, row_names: pd.Series) -> pd.DataFrame:
        outputs, classes = self.validation.outputs[OURS], self.model.classes
        predicted = np.take(classes, outputs.argmax(axis=1)) if classes else outputs[:, self.target]
        actual = self.validation.actual[:, self.target]
        table = pd.DataFrame({"row": row_names.array, "actual": actual, "predicted": predicted})
        return table.iloc[np.argsort(-self.validation.losses(OURS, self.target))[:N_WORST]]

    def _remedies(self) -> list[str]:
        advice = ["Check that this is the right target, and look for mistakes in the rows named."]
        if self._standing(LINEAR) < 0:
            advice.append("A linear model does better here. Try --hidden-size 0:0, or --robust.")
        return [*advice, "Measure more rows, or other inputs: these may not decide the target."]

    def _advice(self) -> list[str]:
        estimator, advice = self.model.estimator, []
        errors = self.validation.scores_by_length(self.target)
        errors = errors["log-loss" if self.model.classes else "RMSE"]
        if len(short := errors[:-1][errors[:-1] <= _NEARLY_AS_GOOD * errors.iloc[-1]]):
            advice.append(f"A shorter formula does nearly as well: --max-weights {short.index[0]}.")
        elif estimator.n_weights_ == estimator.max_weights:
            advice.append("The formula is as long as you allowed. A longer one may do better.")
        if len(self.model.networks) == 1:
            advice.append(
                "If accuracy matters more than a short formula, and the model's file may hold the "
                "training rows, try --ensemble 8 --with-rows."
            )
        if len(np.unique(self.groups)) < _FEW_ROWS:
            advice.append("With so few independent rows these figures are rough; more would help.")
        return [*advice, "Check the rows with the largest errors for mistakes."]
