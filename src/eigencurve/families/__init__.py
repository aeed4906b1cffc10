"""Modes that stay possible: positive, binary and count curves, and densities."""

from eigencurve.families.family import Family, Plan, named, pointwise

__all__ = ["Family", "Plan", "named", "pointwise"]
