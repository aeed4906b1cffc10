"""Curves that are unusual within the modes, or that the modes do not describe."""

from eigencurve.diagnostics.unusual import Outliers, outliers

__all__ = ["Outliers", "outliers"]
