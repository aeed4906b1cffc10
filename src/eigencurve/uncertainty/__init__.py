"""How far a model's modes can be trusted, by resampling its subjects."""

from eigencurve.uncertainty.bands import Bootstrap, bootstrap

__all__ = ["Bootstrap", "bootstrap"]
