"""The linear space of an elastic model, and the maps between it and curves."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from eigencurve.alignment.grids import PURPOSE, in_grid_order, in_grid_units, knots_of
from eigencurve.alignment.registration import Registration
from eigencurve.alignment.warps import integrate, shoot, shooting_vectors, srvf, unwarp
from eigencurve.data import Axis, Curves, Domain
from eigencurve.model.space import Space
from eigencurve.numerics import Array, quadrature
from eigencurve.numerics.blocks import Rows
from eigencurve.numerics.interpolation import resample


def linear_domain(axis: Axis, kind: str) -> Domain:
    """Amplitude is a square-root slope for each cell and a level; phase is a shooting vector."""
    points = np.sort(axis.points)
    cells, widths = (replace(axis, points=(points[1:] + points[:-1]) / 2),), np.diff(points)
    phase = Domain(cells, widths / widths.sum(), "phase")
    if kind == "horizontal":
        return phase
    parts = {
        "amplitude": Domain(cells, widths, "amplitude"),
        "level": Domain((Axis.variables(["level"]),), np.ones(1), "level"),
    }
    return Domain.join(parts if kind == "vertical" else {**parts, "phase": phase})


@dataclass(frozen=True, eq=False)
class ElasticSpace(Space):
    """Curves are given and shown on `axis`, and aligned on the registration's own knots."""

    axis: Axis
    span: tuple[float, float]
    registration: Registration
    kind: str
    #: A curve's mean level is divided by this, so that it weighs as a change of slope does.
    level_unit: float
    #: Shooting vectors are multiplied by this in a joint model.
    balance: float

    @property
    def is_linear(self) -> bool:
        return False

    @property
    def shows_data(self) -> bool:
        return self.kind != "horizontal"

    @property
    def _widths(self) -> Array:
        return np.diff(self.registration.knots) * (self.span[1] - self.span[0])

    @property
    def _shown(self) -> Array:
        return knots_of(self.axis, self.span)

    def on_knots(self, ascending: Array) -> Array:
        return resample(ascending, self._shown, self.registration.knots)

    def on_grid(self, values: Array) -> Array:
        """From the registration's knots to the model's grid."""
        return in_grid_order(resample(values, self.registration.knots, self._shown), self.axis)

    def as_times(self, warps: Array) -> Array:
        """Warps of the knots, on the model's grid and in its units."""
        shown = resample(warps, self.registration.knots, self._shown)
        return in_grid_units(shown, self.axis, self.span)

    def encode(self, rows: Rows) -> Rows:
        values = Curves(rows.read(), self.axis).complete_values(PURPOSE)[:, self.axis.order]
        if self._shown[0] > 1e-9 or self._shown[-1] < 1 - 1e-9:
            raise ValueError(f"{PURPOSE} needs curves over the whole fitted domain, {self.span}.")
        values = self.on_knots(values)
        warps = self.registration.warps(values)
        return Rows(self.points(self.registration.composed(values, warps), warps))

    def points(self, aligned: Array, warps: Array) -> Array:
        knots = self.registration.knots
        if self.kind == "horizontal":
            return shooting_vectors(warps, knots)
        level = aligned @ quadrature.trapezoid(knots) / self.level_unit
        parts = [srvf(aligned) / np.sqrt(self._widths), level[:, None]]
        if self.kind == "joint":
            parts.append(self.balance * shooting_vectors(warps, knots))
        return np.hstack(parts)

    def decode(self, points: Array) -> Array:
        knots, cells = self.registration.knots, len(self._widths)
        if self.kind == "horizontal":
            return self.as_times(shoot(points, knots))
        curves = integrate(points[..., :cells] * np.sqrt(self._widths))
        shifts = points[..., cells] * self.level_unit - curves @ quadrature.trapezoid(knots)
        curves += shifts[..., None]
        if self.kind == "joint":
            curves = unwarp(curves, shoot(points[..., cells + 1 :] / self.balance, knots), knots)
        return self.on_grid(curves)

    def moved(self, old: Domain, new: Domain) -> tuple[Space, Callable[[Array], Array]]:
        old.axes[0].locate(new.axes[0].points)
        return replace(self, axis=new.axes[0]), lambda points: points
