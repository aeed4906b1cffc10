"""The one result that every method returns, and what a method must provide."""

from eigencurve.model.assembly import Estimate, assemble
from eigencurve.model.model import Method, Model
from eigencurve.model.selection import Selection

__all__ = ["Estimate", "Method", "Model", "Selection", "assemble"]
