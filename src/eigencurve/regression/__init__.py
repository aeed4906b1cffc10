"""Regression of a number or a label on curves, through their scores."""

from eigencurve.regression.dicts import fpca, fregre_lm, model_selection_ncomp
from eigencurve.regression.fitting import regress
from eigencurve.regression.odds import Logistic
from eigencurve.regression.results import Regression

__all__ = ["Logistic", "Regression", "fpca", "fregre_lm", "model_selection_ncomp", "regress"]
