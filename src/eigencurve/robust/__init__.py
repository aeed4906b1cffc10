"""Modes of the bulk of a sample, which neither bad curves nor bad cells can turn."""

from eigencurve.robust.method import Robust, robustly
from eigencurve.robust.screened import Screened

__all__ = ["Robust", "Screened", "robustly"]
