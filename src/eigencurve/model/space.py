"""The linear space in which a model is a PCA, and the maps between it and the data."""

from collections.abc import Callable
from dataclasses import dataclass, replace

from eigencurve.data import Domain
from eigencurve.data.intake import Sample
from eigencurve.numerics import Array
from eigencurve.numerics.blocks import Rows


@dataclass(frozen=True, eq=False)
class Space:
    """The data's own space. Subclasses map to another, whose inner product is `domain`'s."""

    domain: Domain

    @property
    def is_linear(self) -> bool:
        """Whether `decode` is linear, so that directions have a meaning in the data's units."""
        return True

    @property
    def is_pointwise(self) -> bool:
        """Whether `decode` takes each cell by itself to the same cell of the data."""
        return self.is_linear

    @property
    def shows_data(self) -> bool:
        """Whether `decode` gives something like the data, and not, say, its warps."""
        return True

    def latent(self, sample: Sample) -> Sample:
        """The sample as a Gaussian method would take it."""
        return sample

    def encode(self, rows: Rows) -> Rows:
        return rows

    def decode(self, points: Array) -> Array:
        return points

    def to_band_scale(self, points: Array) -> Array:
        """Points on the data's cells, on a scale where a band may be symmetric."""
        return self.decode(points)

    def from_band_scale(self, values: Array) -> Array:
        return values

    def per_unit(self, coefficients: Array) -> Array:
        """Coefficients on this space's points, as effects of one of the data's own units."""
        return coefficients

    def part(self, domain: Domain, where: slice) -> "Space":
        return replace(self, domain=domain)

    def moved(self, old: Domain, new: Domain) -> tuple["Space", Callable[[Array], Array]]:
        """This space for data on a new grid, and the map that takes points there."""
        cells = slice(None) if new.cells is None else new.cells

        def move(points: Array) -> Array:
            return old.interpolate(points, new.axes)[..., cells]

        return replace(self, domain=new), move


@dataclass(frozen=True, eq=False)
class Scaled(Space):
    """Each cell in units of its own `scale`."""

    scale: Array

    def encode(self, rows: Rows) -> Rows:
        return rows.divided(self.scale)

    def decode(self, points: Array) -> Array:
        return points * self.scale

    def per_unit(self, coefficients: Array) -> Array:
        return coefficients / self.scale

    def part(self, domain: Domain, where: slice) -> "Scaled":
        return Scaled(domain, self.scale[where])

    def moved(self, old: Domain, new: Domain) -> tuple[Space, Callable[[Array], Array]]:
        move = super().moved(old, new)[1]
        return Scaled(new, move(self.scale)), move
