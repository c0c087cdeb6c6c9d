"""The settings that the training rows cover: inputs that went together must stay together."""

from dataclasses import dataclass

import numpy as np

from evonet.calibration.domain import Domain, Metric
from evonet.model import Model

_NEAR = 0.8  # deviations from a point; a search seeks out the model's faults, so it is kept close
_ROUNDING = 0.01  # in deviations
_DISTRUST = 25  # with R² = 0.9, a record is then beaten by a fifth of a deviation at most


@dataclass(frozen=True, eq=False)
class Coverage:
    """Each set of dependent inputs must lie near a point. Independent ones may meet in any way."""

    model: Model
    domain: Domain
    metrics: list[Metric]  # one for each set

    @classmethod
    def of(cls, model: Model, domain: Domain, free: np.ndarray) -> Coverage | None:
        """None if no inputs are tied. The ``free`` ones have bounds outside the rows."""
        owners, metrics = model.owners, []
        for features in domain.summary.dependent_sets:
            features = features[~free[owners[features]] & (features < model.spans[-1].stop)]
            if len(set(owners[features])) > 1:
                metrics.append(Metric(domain.scaling.take(features), domain.points))
        return cls(model, domain, metrics) if metrics else None

    def judge(self, features: np.ndarray, outputs: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each setting's violation, 0 if it is covered; and a penalty on each of its outputs.

        The formula has seen few of these inputs' combinations. So a setting pays for its distance
        from the rows, and for promising more than any row gave. Both cost the less, the more
        exactly the formula fits.
        """
        squares, violations = np.zeros((2, len(features)))
        for metric in self.metrics:
            distances = metric.nearest(features)[0]
            squares += np.square(distances)
            violations += np.maximum(distances - min(max(metric.usual, _NEAR), metric.edge), 0)
            # Nor may it go further than every point along one of their thin directions.
            thin = metric.points[:, : metric.points.shape[1] // 2]
            places = metric.placed(features)[:, : thin.shape[1]]
            beyond = np.abs(places - places.clip(thin.min(axis=0), thin.max(axis=0)))
            violations += np.maximum(beyond - _ROUNDING, 0).sum(axis=1)
        if self.model.classes:
            return violations, np.zeros_like(outputs)
        least, greatest, spread = self.domain.summary.targets
        # A formula that makes a positive target negative, within the rows, is wrong there.
        below = np.maximum(np.where(least > 0, least / 2, -np.inf) - outputs, 0) / spread
        beyond = (outputs - outputs.clip(least, greatest)) / spread
        noise_share = np.clip(1 - self.model.predictor.skills, 1e-12, 1)
        penalties = squares[:, None] * noise_share**0.5 + _DISTRUST * noise_share * beyond**2
        return violations + below.sum(axis=1), spread * penalties
