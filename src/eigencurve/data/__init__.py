"""Samples and the domains that they live on. All input is checked here."""

from eigencurve.data.axis import Axis
from eigencurve.data.curves import Curves
from eigencurve.data.domain import Domain
from eigencurve.data.sparse import SparseCurves

__all__ = ["Axis", "Curves", "Domain", "SparseCurves"]
