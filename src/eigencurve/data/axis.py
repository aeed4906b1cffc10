"""One axis of a grid: its points, in the caller's order, and how to show them."""

import datetime
import re
from dataclasses import dataclass, replace
from functools import lru_cache
from numbers import Real
from typing import Any, Literal, Self, TypeAlias

import numpy as np

from eigencurve.data import labels
from eigencurve.data.arrays import finite_vector, is_absent
from eigencurve.data.subjects import name_of
from eigencurve.numerics import Array, quadrature

#: Dates count days from 1970, durations count days, and clock times count hours.
Unit: TypeAlias = Literal["number", "date", "clock"]
Sphere: TypeAlias = Literal["latitude", "longitude"]
Holes: TypeAlias = tuple[tuple[float, float], ...]

#: Without a grid, a last axis holds channels if it is as short as a sensor's or a colour's; or as
#: short as the leads of an ECG, beside an axis that is many times longer.
_FEW_CHANNELS, _MANY_CHANNELS, _LONGER_AXIS = 4, 16, 5
#: Interpolation skips a point within this share of a step from its neighbour, since their
#: difference in noise would become a huge slope.
_LEAST_STEP = 0.02


def as_times(times: Any, name: str) -> tuple[Array, Unit]:
    """Numbers, dates, timestamps, durations or clock times, as floats."""
    are_periods = hasattr(times, "asi8") and hasattr(times, "to_timestamp")
    array = np.asarray(times.to_timestamp() if are_periods else times)
    is_text = array.dtype.kind in "OU" and array.size and isinstance(array.flat[0], str)
    if is_text and re.match(r"\d{4}-\d\d", array.flat[0]):
        array = array.astype("M8[us]")
    if array.dtype.kind == "O" and array.size:
        first = array.flat[0]
        if isinstance(first, datetime.time):
            return np.array([_hours(time) for time in array]), "clock"
        if hasattr(first, "calendar"):  # cftime: its dates need not exist in our calendar
            epoch = first.replace(year=1970, month=1, day=1, hour=0, minute=0, second=0)
            return np.array([(date - epoch) / datetime.timedelta(1) for date in array]), "number"
        if getattr(first, "tzinfo", None):
            seconds = [np.nan if is_absent(stamp) else stamp.timestamp() for stamp in array]
            return finite_vector(seconds, name) / 86400, "date"
        if isinstance(first, datetime.date | datetime.timedelta):
            array = array.astype("M8[us]" if isinstance(first, datetime.date) else "m8[us]")
    if array.dtype.kind == "M":
        days = (array.astype("M8[us]") - np.datetime64(0, "us")) / np.timedelta64(1, "D")
        return finite_vector(days, name), "date"
    if array.dtype.kind == "m":
        return finite_vector(array / np.timedelta64(1, "D"), name), "number"
    return finite_vector(times, name), "number"


def _hours(time: datetime.time) -> float:
    return time.hour + time.minute / 60 + (time.second + time.microsecond / 1e6) / 3600


def _stamps(days: Array) -> Array:
    """To the millisecond, which a float of days still resolves."""
    return (days * 86400e3).round().astype(np.int64).astype("M8[ms]")


def past_midnight(hours: Array) -> Array:
    """Clock times that run on through midnight, forwards or backwards, as hours beyond 24."""
    unwrapped = np.unwrap(hours, period=24)
    steps = np.diff(unwrapped)
    if not ((steps > 0).all() or (steps < 0).all()) or (np.diff(hours) > 0).all():
        return hours
    return unwrapped - 24 * (unwrapped.min() // 24)


@lru_cache(maxsize=4)
def _quadrature(grid: bytes, period: float | None, rule: str) -> tuple[Array, Holes]:
    """Kept for the last few grids: in a loop of small fits they would take a sixth of the time."""
    points = np.frombuffer(grid)
    order, weights = points.argsort(), np.empty(len(points))
    ordered = points[order]
    if period is None:
        within = quadrature.simpson if rule == "auto" else quadrature.trapezoid
        weights[order] = quadrature.in_pieces(ordered, within)
        starts = quadrature.holes(ordered)
    else:  # the middle one of three cycles has both its neighbours
        size, ordered = len(points), np.r_[ordered - period, ordered, ordered + period]
        weights[order] = quadrature.in_pieces(ordered, quadrature.trapezoid)[size : 2 * size]
        starts = quadrature.holes(ordered)
        starts = starts[(starts >= size) & (starts < 2 * size)]
    return weights, tuple(zip(ordered[starts].tolist(), ordered[starts + 1].tolist()))


@dataclass(frozen=True, eq=False)
class Axis:
    """Points along one dimension. With `names` they are variables, which have no order."""

    points: Array
    label: str = "t"
    unit: Unit = "number"
    period: float | None = None
    names: tuple[str, ...] | None = None
    #: Set if the points are degrees on a sphere, whose cells are weighted by their area.
    sphere: Sphere | None = None
    #: Stretches without data that lie outside the domain, such as a band cut out of spectra.
    holes: Holes = ()

    @classmethod
    def of(cls, grid: Any, label: str | None = None) -> "Axis":
        """The axis of a grid of shape (points,): distinct numbers, dates or clock times.

        The default label is the name of a series, or else "t".

        Examples
        --------
        >>> import eigencurve as ec
        >>> axis = ec.Axis.of([850, 900, 950], "wavelength (nm)")
        >>> axis.label, axis.extent
        ('wavelength (nm)', '850 to 950')
        """
        if isinstance(grid, Axis):
            return grid
        points, unit = as_times(grid, "The grid")
        if unit == "clock":
            points = past_midnight(points)
        if len(points) > 1 and not (points[1:] > points[:-1]).all():
            ordered = np.sort(points)
            repeats = ordered[1:][ordered[1:] == ordered[:-1]]
            if len(repeats):
                raise ValueError(
                    f"The grid repeats the point {repeats[0]:g}; average those columns, "
                    "or use SparseCurves for repeated measurements."
                )
        return cls(points, label or name_of(grid, "t"), unit)

    @classmethod
    def variables(cls, names: list[str]) -> Self:
        return cls(np.arange(len(names), dtype=float), "variable", names=tuple(names))

    def __len__(self) -> int:
        return len(self.points)

    @property
    def order(self) -> Array:
        return self.points.argsort()

    @property
    def span(self) -> tuple[float, float]:
        return float(self.points.min()), float(self.points.max())

    @property
    def coordinates(self) -> Array:
        """The points as pandas and xarray hold them: names, dates or numbers."""
        if self.unit == "date":
            return _stamps(self.points).astype("M8[ns]")
        return np.array(self.names or self.points)

    def show(self, points: Array, digits: int = 12) -> list[str]:
        """Points as a person would write them."""
        if self.names:
            return [self.names[int(point)] for point in points]
        if self.unit == "number":
            return [f"{point:.{digits}g}" for point in points]
        if self.unit == "date":
            return np.datetime_as_string(_stamps(points), "auto").tolist()
        return list(map(_clock_text, points))

    @property
    def extent(self) -> str:
        return " to ".join(self.show(np.array(self.span), 7))

    def with_period(self, period: float | bool, closed: bool = False) -> Self:
        """With True, the cycle ends one step after the last point, or at it if `closed`."""
        low, high = self.span
        if period is True:
            step = 0 if closed else np.median(np.diff(np.sort(self.points)))
            return replace(self, period=float(high - low + step))
        if not isinstance(period, Real) or not (high - low) * (1 - 1e-9) <= float(period) < np.inf:
            raise ValueError(
                f"periodic must be True or a period of at least the grid's range, {high - low:g}; "
                f"not {period!r}."
            )
        return replace(self, period=float(period))

    def weights(self, rule: str = "auto") -> Array:
        if self.names is not None:
            return np.ones(len(self))
        if self.sphere is not None:
            areas = np.empty(len(self))
            areas[self.order] = quadrature.degrees(np.sort(self.points), self.sphere == "latitude")
            return areas
        return _quadrature(self.points.astype(float).tobytes(), self.period, rule)[0].copy()

    def with_holes(self, rule: str = "auto") -> Self:
        """Knowing the holes that its quadrature leaves out."""
        if self.names or self.sphere or len(self) < 2:
            return self
        holes = _quadrature(self.points.astype(float).tobytes(), self.period, rule)[1]
        return self if holes == self.holes else replace(self, holes=holes)

    def breaks(self, ascending: Array) -> Array:
        """The positions, among ascending times, before which a hole breaks a line."""
        return np.searchsorted(ascending, [start for start, _ in self.holes], "right")

    def in_holes(self, times: Array) -> Array:
        inside = np.zeros(len(times), bool)
        for start, stop in self.holes:
            inside |= (start < times) & (times < stop)
        return inside

    def locate(self, times: Array) -> Array:
        """Times as positions on this axis: wrapped if it is periodic, refused if outside it."""
        low, high = self.span
        if self.period is not None:
            return low + (times - low) % self.period
        times = self.on_same_day(times)
        outside = np.abs(times - times.clip(low, high)) > 1e-9 * (high - low)
        if outside.any():
            time, first, last = self.show(np.array([times[outside][0], low, high]), 7)
            raise ValueError(
                f"The time {time} is outside the fitted domain [{first}, {last}]; "
                "drop such points, or fit on a grid that covers them."
            )
        return times.clip(low, high)

    def on_same_day(self, times: Array) -> Array:
        """On a clock that runs past midnight, the small hours belong to the next day."""
        if self.unit != "clock" or self.span[1] < 24:
            return times
        return np.where(times < self.span[0], times + 24, times)

    def positions_among(self, given: Any, what: str) -> Array:
        """Where each of these points or variables is among the `given` ones of `what`."""
        if self.names:
            return labels.find(self.names, given, what)
        index, exact = Axis.of(given).nearest(self.points)
        if not exact.all():
            (point,) = self.show(self.points[~exact][:1])
            raise ValueError(f"{what} lack the point {point} of the axis {self.label!r}.")
        return index

    def nearest(self, times: Array) -> tuple[Array, Array]:
        """The index of the point nearest each time, and whether the two coincide."""
        order = self.order
        ordered = self.points[order]
        index = order[np.searchsorted((ordered[1:] + ordered[:-1]) / 2, times)]
        return index, np.abs(self.points[index] - times) <= 1e-9 * (ordered[-1] - ordered[0])

    def interpolate(self, values: Array, times: Array, axis: int = -1) -> Array:
        """Cubic interpolation, along `axis`, of values given at the points."""
        from scipy.interpolate import CubicSpline

        order, times = self.order, self.locate(times)
        steps = np.diff(self.points[order])
        usual = np.minimum(np.r_[steps[1:], np.inf], steps.mean())
        order = order[np.r_[True, steps > _LEAST_STEP * usual]]
        points = self.points[order]
        if self.period is None:
            return CubicSpline(points, values.take(order, axis), axis)(times)
        order = order[points < points[0] + self.period * (1 - 1e-9)]
        cycle = np.r_[self.points[order], points[0] + self.period]
        closed = values.take(np.r_[order, order[0]], axis)
        return CubicSpline(cycle, closed, axis, "periodic")(times)


def _clock_text(hours: float) -> str:
    minutes, milliseconds = divmod(round(hours * 3_600_000), 60_000)
    seconds = f":{milliseconds / 1000:06.3f}".rstrip("0").rstrip(".") if milliseconds else ""
    return f"{minutes // 60:02d}:{minutes % 60:02d}{seconds}"


def as_axes(grid: Any) -> tuple[Axis, ...]:
    """A grid as axes: one array, or a tuple or list with one array for each axis."""
    several = isinstance(grid, tuple | list) and len(grid) > 0 and hasattr(grid[0], "__len__")
    if several and not isinstance(grid[0], str):
        titles = "t" if len(grid) == 1 else [f"axis {at + 1}" for at in range(len(grid))]
        axes = [Axis.of(points) for points in grid]
        return tuple(replace(a, label=b) if a.label == "t" else a for a, b in zip(axes, titles))
    return (Axis.of(grid),)


def default_axes(shape: tuple[int, ...]) -> tuple[Axis, ...]:
    """Even points on [0, 1]; but a short last axis holds channels, as in (time, channel)."""
    axes = as_axes([np.linspace(0, 1, size) for size in shape]) if shape else ()
    if len(shape) < 2:
        return axes
    before, last = shape[-2:]
    few = last <= _FEW_CHANNELS < before
    if few or (last <= _MANY_CHANNELS and _LONGER_AXIS * last <= before):
        channels = Axis.variables([str(number) for number in range(last)])
        return (*axes[:-1], replace(channels, label="channel"))
    return axes
