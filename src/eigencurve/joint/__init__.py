"""Several variables that are each fitted by their own method, and linked through their scores."""

from eigencurve.joint.method import Joint

__all__ = ["Joint"]
