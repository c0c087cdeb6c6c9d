"""Plots, in scikit-learn's convention: ``from_estimator`` computes and draws, ``plot`` redraws."""

from evonet.plotting.comparison import BoxPlotDisplay, ComparisonDisplay
from evonet.plotting.forecast import ForecastDisplay
from evonet.plotting.front import FrontDisplay
from evonet.plotting.importance import ImportanceDisplay
from evonet.plotting.length import LengthDisplay
from evonet.plotting.network import NetworkDisplay
from evonet.plotting.predictions import PredictionDisplay, ResidualDisplay
from evonet.plotting.response import ResponseDisplay
from evonet.plotting.runs import InteractionDisplay, RunOrderDisplay
from evonet.plotting.search import (
    ConvergenceDisplay,
    LossCurveDisplay,
    ParetoDisplay,
    PheromoneDisplay,
)
from evonet.plotting.surface import SurfaceDisplay

__all__ = [
    "BoxPlotDisplay",
    "ComparisonDisplay",
    "ConvergenceDisplay",
    "ForecastDisplay",
    "FrontDisplay",
    "ImportanceDisplay",
    "InteractionDisplay",
    "LengthDisplay",
    "LossCurveDisplay",
    "NetworkDisplay",
    "ParetoDisplay",
    "PheromoneDisplay",
    "PredictionDisplay",
    "ResidualDisplay",
    "ResponseDisplay",
    "RunOrderDisplay",
    "SurfaceDisplay",
]
