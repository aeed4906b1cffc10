"""The methods for several variables: numbers, or functions on their own domains."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from eigencurve.data import Curves, Domain
from eigencurve.dense.methods import OnGrid
from eigencurve.model.space import Scaled, Space
from eigencurve.numerics.moments import deviations


@dataclass(frozen=True)
class Vector(OnGrid):
    scale: bool = False

    name = "vector"
    title = "PCA"
    options: ClassVar[tuple[str, ...]] = ("scale", "scheduler", "robust")

    @property
    def is_plain_pca(self) -> bool:
        return not self.scale

    def space(self, curves: Curves, domain: Domain) -> Space:
        return _scaled_space(curves, domain) if self.scale else Space(domain)


@dataclass(frozen=True)
class Multivariate(Vector):
    name = "multivariate"
    title = "Multivariate functional PCA"
    options = ("scale", "robust")


def _scaled_space(curves: Curves, domain: Domain) -> Scaled:
    """Each variable, a column or a whole function, in units of its own standard deviation."""
    spread = deviations(curves.rows)
    if not np.isfinite(spread).all():
        curves.count_gaps()
    names = (
        {name: slice(at, at + 1) for at, name in enumerate(domain.axes[0].names or ())}
        if domain.axes
        else domain.slices()
    )
    for name, where in names.items():
        if domain.parts:
            spread[where] = np.linalg.norm(spread[where] * np.sqrt(domain.weights[where]))
        if not spread[where][0] > 0:
            raise ValueError(f"The variable {name!r} is constant or empty; remove it.")
    return Scaled(domain, spread)
