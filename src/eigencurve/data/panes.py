"""A domain cut into what one panel can show: a line, named variables, or an image."""

import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal, Self

import numpy as np

from eigencurve.data import labels
from eigencurve.data.axis import Axis, as_times
from eigencurve.data.domain import Domain
from eigencurve.data.units import unit_of
from eigencurve.numerics import Array

#: Up to these many channels get a line each. More make an image.
_MOST_CHANNELS = 16
#: Sides that differ by more than this factor are hardly in the same unit, or too thin to read.
_MOST_OBLONG = 6
_NORTH = re.compile(r"r?lat(itude)?\b.*", re.IGNORECASE)
_EAST = re.compile(r"r?lon(gitude)?\b.*", re.IGNORECASE)


@dataclass(frozen=True, eq=False)
class Pane:
    """Its `axes` ascend. A volume is a stack of images along its `further` axes."""

    label: str
    axes: tuple[Axis, ...]
    further: tuple[Axis, ...]
    #: Of shape (*further, *axes): each cell's place in a flattened function, or -1 if it has none.
    positions: Array
    #: How many axes a function on the whole domain has.
    ndim: int
    #: The part of the domain that it shows, if there are several.
    variable: str = ""

    @property
    def form(self) -> Literal["line", "bars", "image"]:
        return "image" if len(self.axes) > 1 else "bars" if self.axes[0].names else "line"

    @property
    def domain(self) -> Domain:
        return Domain(self.axes, np.empty(0), self.label)

    def of(self, functions: Array) -> Array:
        """This pane's share of functions on the whole domain."""
        flat = functions.reshape(*functions.shape[: functions.ndim - self.ndim], -1)
        return np.where(self.positions < 0, np.nan, flat[..., self.positions])

    def only(self, picks: Sequence[Array]) -> Self:
        """Some points of each further axis, and then of each drawn one."""
        axes = [_taken(axis, own) for axis, own in zip(self.further + self.axes, picks)]
        further, drawn = axes[: len(self.further)], axes[len(self.further) :]
        positions = self.positions[np.ix_(*picks)]
        return replace(self, axes=tuple(drawn), further=tuple(further), positions=positions)

    def sliced(self, at: Mapping[str, Any]) -> Self:
        """One image of a volume: the nearest to these points, or else through the middle."""
        index = tuple(_nearest(axis, at.get(axis.label)) for axis in self.further)
        label = f"{self.label} at {self.slice_name(index)}" if index else self.label
        return replace(self, label=label, further=(), positions=self.positions[index])

    def slice_name(self, index: Sequence[int]) -> str:
        shown = [axis.show(axis.points[[at]], 6)[0] for axis, at in zip(self.further, index)]
        return ", ".join(f"{axis.label} = {point}" for axis, point in zip(self.further, shown))


def panes(domain: Domain) -> list[Pane]:
    if not domain.parts:
        shape = domain.shape
        return _panes_of(domain, np.arange(math.prod(shape)).reshape(shape), len(shape), "")
    found = []
    for (name, part), where in zip(domain.parts.items(), domain.slices().values()):
        positions = part.unflatten(np.arange(where.start, where.stop), fill=-1)
        label = part.value_label
        label = label if re.match(rf"{re.escape(name)}($| \()", label) else f"{name}: {label}"
        found += _panes_of(replace(part, value_label=label), positions, 1, name)
    return found


def slices(domain: Domain, at: Mapping[str, Any] | None = None) -> list[Pane]:
    """The panes, with each volume cut `at` a point of the axes that this names."""
    whole = panes(domain)
    further = [axis.label for pane in whole for axis in pane.further]
    if unknown := [name for name in at or () if name not in further]:
        allowed = f"one of {labels.listed(further)}" if further else "an axis of a volume"
        raise ValueError(f"at must name {allowed}, not {unknown[0]!r}.")
    return [pane.sliced(at or {}) for pane in whole]


def _panes_of(domain: Domain, positions: Array, ndim: int, variable: str) -> list[Pane]:
    axes = [_in_one_piece(axis) for axis in domain.axes]
    positions = positions[np.ix_(*(axis.order for axis in axes))]
    axes = [_taken(axis, axis.order) for axis in axes]
    named = [at for at, axis in enumerate(axes) if axis.names]
    if len(axes) == 2 and len(named) == 1 and len(axes[named[0]]) <= _MOST_CHANNELS:
        channels, along = axes[named[0]], (axes[1 - named[0]],)
        prefix = "" if domain.value_label == "value" else f"{domain.value_label}, "
        return [
            Pane(f"{prefix}{channels.label} {name}", along, (), own, ndim, variable)
            for name, own in zip(channels.names or (), np.moveaxis(positions, named[0], 0))
        ]
    drawn = _drawn_axes(axes)
    others = [at for at in range(len(axes)) if at not in drawn]
    own, further = (tuple(axes[at] for at in group) for group in (drawn, others))
    positions = positions.transpose(*others, *drawn)
    return [Pane(domain.value_label, own, further, positions, ndim, variable)]


def _in_one_piece(axis: Axis) -> Axis:
    """Longitudes across Greenwich or the date line, such as 280 to 40, run from -80."""
    if axis.sphere != "longitude" or len(axis) < 2:
        return axis
    points = np.sort(axis.points)
    steps = np.diff(points)
    if steps.max() < 2 * max(360 - np.ptp(points), np.median(steps)):
        return axis
    is_west = axis.points > points[steps.argmax()]
    return replace(axis, points=axis.points - 360 * is_west + 360 * (points[0] < 0))


def _drawn_axes(axes: Sequence[Axis]) -> list[int]:
    """Those of a map, with north upward; or else the two longest."""
    compass = [
        [at for at, axis in enumerate(axes) if axis.sphere == side or name.fullmatch(axis.label)]
        for side, name in (("latitude", _NORTH), ("longitude", _EAST))
    ]
    if all(compass):
        return [found[0] for found in compass]
    return sorted(sorted(range(len(axes)), key=lambda at: -len(axes[at]))[:2])


def _taken(axis: Axis, picks: Array) -> Axis:
    if axis.names:
        return replace(Axis.variables([axis.names[at] for at in picks]), label=axis.label)
    return replace(axis, points=axis.points[picks])


def _nearest(axis: Axis, point: Any) -> int:
    if point is None:
        return len(axis) // 2
    if axis.names:
        if str(point) not in axis.names:
            raise ValueError(f"{axis.label!r} has {labels.listed(axis.names)}, not {point!r}.")
        return axis.names.index(str(point))
    return int(axis.nearest(axis.locate(as_times([point], "at")[0]))[0][0])


def is_map(rows: Axis) -> bool:
    return rows.sphere == "latitude" or bool(_NORTH.fullmatch(rows.label))


def is_picture(rows: Axis) -> bool:
    """Whether these are rows of pixels, of which the first belongs at the top."""
    is_default = re.fullmatch(r"axis \d", rows.label) and rows.span == (0, 1)
    return bool(is_default or rows.label.lower() in ("row", "rows"))


def aspect(rows: Axis, columns: Axis) -> float | None:
    """The length of a unit of the rows, in those of the columns; None if they differ in kind."""
    if any(axis.names or axis.unit != "number" or len(axis) < 2 for axis in (rows, columns)):
        return None
    if is_map(rows):  # meridians draw together towards the poles
        stretch = float(1 / np.cos(np.radians(np.mean(rows.span)).clip(-1.2, 1.2)))
    elif rows.span == columns.span == (0, 1):  # no grid was given, so pixels are square
        stretch = (len(rows) - 1) / (len(columns) - 1)
    elif _unit(rows) == _unit(columns):
        stretch = 1.0
    else:
        return None
    shape = stretch * np.ptp(rows.points) / np.ptp(columns.points)
    return stretch if 1 / _MOST_OBLONG <= shape <= _MOST_OBLONG else None


def _unit(axis: Axis) -> str | None:
    """A single letter, such as y, names a direction and not years."""
    return unit_of(axis.label) if len(axis.label) > 1 else None
