"""The settings that the training rows cover: inputs that went together must stay together."""

import numpy as np

from evonet.calibration.domain import Domain, Metric
from evonet.design.box import Box

_NEAR = 0.8  # deviations from a point; a search seeks out the model's faults, so it is kept close
_ROUNDING = 0.01  # in deviations


class Coverage:
    """Each set of dependent inputs must lie near a point. Independent ones may meet in any way."""

    def __init__(self, domain: Domain, box: Box, free: np.ndarray) -> None:
        """The ``free`` inputs have been sent outside the rows by their bounds."""
        owners, self.metrics = box.model.owners, []
        for features in domain.summary.dependent_sets:
            features = features[~free[owners[features]] & (features < box.model.spans[-1].stop)]
            if len(set(owners[features])) > 1:
                self.metrics.append(Metric(domain.scaling.take(features), domain.points))

    def measure(self, features: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The distance from the points in deviations, and how far that is too far: 0 if covered."""
        squares, excess = np.zeros((2, len(features)))
        for metric in self.metrics:
            distances = metric.nearest(features)[0]
            squares += np.square(distances)
            excess += np.maximum(distances - min(max(metric.usual, _NEAR), metric.edge), 0)
            # Nor may it go further than every point along one of their thin directions.
            thin = metric.points[:, : metric.points.shape[1] // 2]
            places = metric.placed(features)[:, : thin.shape[1]]
            beyond = np.abs(places - places.clip(thin.min(axis=0), thin.max(axis=0)))
            excess += np.maximum(beyond - _ROUNDING, 0).sum(axis=1)
        return np.sqrt(squares), excess
