"""The intervals of settings that a search has chosen."""

import numpy as np

from evonet.calibration.conformal import LEVEL
from evonet.design.box import features_of
from evonet.model import Model

# A search ends where the formula errs in its favour, so its intervals are wider than a new row's:
_SELECTION = 0.08  # by this share of the change from the nearest row


def chosen_interval(model: Model, settings: np.ndarray, level: float = LEVEL) -> np.ndarray:
    """The lower bounds and the upper, each with a column for each target."""
    predictor, features = model.predictor, features_of(model, settings)
    doubt = predictor.doubt(features)
    if predictor.domain is not None:
        nearest = predictor.domain.points[predictor.domain.novelty(features)[1]]
        chosen = np.square(_SELECTION * (doubt.outputs - predictor.outputs(nearest)))
        doubt = doubt._replace(variance=doubt.variance + chosen)
    return predictor.interval(features, doubt, level)
