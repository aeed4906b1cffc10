"""Penalised smoothing of single curves, and their derivatives."""

from eigencurve.basis.curves import PSplineFit, choose_penalty, derivative, pspline_fit_gcv, smooth

__all__ = ["PSplineFit", "choose_penalty", "derivative", "pspline_fit_gcv", "smooth"]
