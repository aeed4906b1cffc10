"""Penalised smoothing of single curves, and their derivatives."""

from eigencurve.basis.curves import PSplineFit, derivative, pspline_fit_gcv, smooth

__all__ = ["PSplineFit", "derivative", "pspline_fit_gcv", "smooth"]
