"""Numbers as the page's script reads them."""

import base64
from typing import Any

import numpy as np

from eigencurve.data import Axis
from eigencurve.numerics import Array

#: Smaller arrays are not worth shortening.
_SHORT = 20_000
#: Single precision keeps six digits. They suffice for a cell whose values are at most this multiple
#: of their range, and lie between these sizes: beyond the second, whole numbers would be rounded.
_MOST_OFFSET, _SMALLEST, _LARGEST = 500, 1e-30, 1e6
_MILLISECONDS = {"date": 86400e3, "clock": 3600e3, "number": 1}


def packed(content: Any) -> Any:
    """Nested lists and dicts for JSON, with each array as base64."""
    if isinstance(content, dict):
        return {key: packed(value) for key, value in content.items()}
    if isinstance(content, list | tuple):
        return list(map(packed, content))
    if not isinstance(content, np.ndarray):
        return content
    values = content.astype(float)
    width = 4 if values.size > _SHORT and _fits_single(values) else 8
    data = base64.b64encode(values.astype(f"<f{width}").tobytes()).decode()
    return {"width": width, "shape": values.shape, "base64": data}


def _fits_single(values: Array) -> bool:
    cells = values.reshape(-1, values.shape[-1] if values.ndim > 1 else 1)
    low, high = np.fmin.reduce(cells), np.fmax.reduce(cells)
    size = np.fmax(np.abs(low), np.abs(high))
    is_offset = (size > _MOST_OFFSET * (high - low)) & (high > low)
    return not is_offset.any() and bool(_SMALLEST < np.fmax.reduce(size) < _LARGEST)


def places(axis: Axis, points: Array) -> Array:
    """Dates and clock times become milliseconds, which the script reads in no time zone."""
    scaled = points * _MILLISECONDS[axis.unit]
    return scaled if axis.unit == "number" else scaled.round()


def side(axis: Axis) -> dict[str, Any]:
    """An axis of a plot, with its points."""
    return {"label": axis.label, "unit": axis.unit, "values": places(axis, axis.points)}
