"""Regression of a number on curves, through their scores."""

from eigencurve.regression.dicts import fpca, fregre_lm, model_selection_ncomp
from eigencurve.regression.linear import Regression, regress

__all__ = ["Regression", "fpca", "fregre_lm", "model_selection_ncomp", "regress"]
