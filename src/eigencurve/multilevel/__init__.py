"""Several curves for each subject: the modes between subjects, and those within."""

from eigencurve.multilevel.levels import Levels, fit_multilevel

__all__ = ["Levels", "fit_multilevel"]
