"""Figures. Each function draws on the given matplotlib axes, or on new ones, and returns them."""

from eigencurve.plot.answers import clusters, coefficient, outliers
from eigencurve.plot.samples import curves, reconstruction, scores
from eigencurve.plot.variation import components, covariance, modes, scree

__all__ = [
    "clusters",
    "coefficient",
    "components",
    "covariance",
    "curves",
    "modes",
    "outliers",
    "reconstruction",
    "scores",
    "scree",
]
