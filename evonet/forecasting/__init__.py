"""A series' next values: smoothing carries trend and season on, and a network learns the rest."""

from evonet.forecasting.forecaster import Forecaster

__all__ = ["Forecaster"]
