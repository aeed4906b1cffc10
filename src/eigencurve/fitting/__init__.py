"""The front door: choose a method for the data, and run it."""

from eigencurve.fitting.curves import fit
from eigencurve.fitting.multivariate import fit_multivariate
from eigencurve.fitting.variables import pca

__all__ = ["fit", "fit_multivariate", "pca"]
