"""The one result that every method returns."""

from eigencurve.model.model import Model, assemble
from eigencurve.model.selection import Selection

__all__ = ["Model", "Selection", "assemble"]
