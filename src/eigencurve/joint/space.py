"""The space of several variables, some of which are on a scale of their own."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from eigencurve.data import Domain
from eigencurve.model.space import Scaled, Space
from eigencurve.numerics import Array


@dataclass(frozen=True, eq=False)
class OwnScales(Scaled):
    """Once its scaling is undone, each variable is decoded by its own model's space."""

    spaces: tuple[Space, ...]

    @property
    def is_linear(self) -> bool:
        return all(space.is_linear for space in self.spaces)

    @property
    def is_pointwise(self) -> bool:
        return True

    @property
    def _slices(self) -> list[slice]:
        return list(self.domain.slices().values()) if self.domain.parts else [slice(None)]

    def decode(self, points: Array) -> Array:
        return self.from_band_scale(self.to_band_scale(points))

    def to_band_scale(self, points: Array) -> Array:
        return points * self.scale

    def from_band_scale(self, values: Array) -> Array:
        parts = [own.decode(values[..., where]) for own, where in zip(self.spaces, self._slices)]
        return np.concatenate(parts, axis=-1)

    def part(self, domain: Domain, where: slice) -> "OwnScales":
        own = self.spaces[self._slices.index(where)]
        return OwnScales(own.domain, self.scale[where], (own,))

    def moved(self, old: Domain, new: Domain) -> tuple[Space, Callable[[Array], Array]]:
        own, move = self.spaces[0].moved(old, new)
        return replace(self, domain=own.domain, scale=move(self.scale)), move
