"""From whatever a user passes to a sample."""

from collections.abc import Mapping
from typing import Any, TypeAlias

import numpy as np

from eigencurve.data.arrays import is_frame
from eigencurve.data.axis import as_axes
from eigencurve.data.checks import refuse_options
from eigencurve.data.curves import Curves
from eigencurve.data.sparse import SparseCurves

Sample: TypeAlias = Curves | SparseCurves


def as_sample(data: Any, grid: Any = None, dim: str | None = None) -> Sample:
    """Curves or visits. For visits, `grid` is left to the caller."""
    if isinstance(data, Mapping):
        raise ValueError(
            "The data is a mapping; use fit_multivariate for several variables, or pick one."
        )
    from_frame = is_frame(data)
    if not (from_frame or isinstance(data, Curves | SparseCurves)):
        return Curves(data, grid, dim=dim)
    refuse_options("unless the data is an xarray", dim=dim)
    sample = frame_sample(data, width_of(grid)) if from_frame else data
    if grid is None or isinstance(sample, SparseCurves):
        return sample
    if sample.has_grid and not (from_frame or sample.is_numbered):
        refuse_options("to Curves that have their own", grid=grid)
    regridded = sample.with_values(sample.values, as_axes(grid))
    if sample.reading and not np.array_equal(sample.axes[0].points, regridded.axes[0].points):
        regridded.reading = {**sample.reading, "grid": "given"}
    return regridded


def width_of(grid: Any) -> int | None:
    return None if grid is None else len(as_axes(grid)[0])


def frame_sample(
    frame: Any, width: int | None = None, layout: str | None = None, like: Mapping[str, Any] = {}
) -> Sample:
    """A data frame, read as `ec.read` would. This loads pandas and pyarrow."""
    from eigencurve.data.tables.frames import sample_of

    return sample_of(frame, width, layout, like)


def two_or_more(sample: Any) -> Any:
    if len(sample) < 2:
        raise ValueError(
            "The data has one curve, but variation needs a sample of two or more. A long series "
            "can be cut into periods when it is read."
        )
    return sample


def as_curves(data: Any, grid: Any, purpose: str, dim: str | None = None) -> Curves:
    sample = as_sample(data, grid, dim)
    if isinstance(sample, SparseCurves):
        raise ValueError(
            f"{purpose} needs curves on a shared grid. "
            "ec.fit(data).reconstruct(data) makes them from visits."
        )
    return sample
