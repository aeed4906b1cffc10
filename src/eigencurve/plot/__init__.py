"""Figures. Each function draws on the given matplotlib axes, or on new ones, and returns them."""

from eigencurve.plot.answers import clusters, coefficient, effect, predictions
from eigencurve.plot.points import biplot, scores
from eigencurve.plot.samples import curves, reconstruction
from eigencurve.plot.successive import forecast, series
from eigencurve.plot.timing import alignment
from eigencurve.plot.unusual import contributions, control_chart, distances, outliers
from eigencurve.plot.variation import components, covariance, modes, scree
from eigencurve.plot.visits import design, trajectories

__all__ = [
    "alignment",
    "biplot",
    "clusters",
    "coefficient",
    "components",
    "contributions",
    "control_chart",
    "covariance",
    "curves",
    "design",
    "distances",
    "effect",
    "forecast",
    "modes",
    "outliers",
    "predictions",
    "reconstruction",
    "scores",
    "scree",
    "series",
    "trajectories",
]
