"""Functions thinned to screen resolution and packed for the page's script."""

import base64
from typing import Any

import numpy as np

from eigencurve.data import Axis, Domain
from eigencurve.data.arrays import evenly
from eigencurve.numerics import Array

_LINE_POINTS, _IMAGE_SIDE = 400, 48
_MISSING = 65535


def pack(values: Array) -> dict[str, Any]:
    """16 bits for each value, spread between the least and the greatest."""
    known = np.isfinite(values)
    low, high = (values[known].min(), values[known].max()) if known.any() else (0.0, 0.0)
    step = (high - low) / (_MISSING - 1) or 1.0
    codes = np.where(known, np.round((values - low) / step), _MISSING).astype("<u2")
    data = base64.b64encode(codes.tobytes()).decode()
    return {"low": float(low), "step": float(step), "shape": values.shape, "data": data}


def positions(axis: Axis, points: Array) -> list[Any]:
    """Points as the script plots them: names, milliseconds for dates and clocks, or numbers."""
    if axis.names:
        return list(axis.show(points))
    return (points * {"date": 86400e3, "clock": 3600e3, "number": 1}[axis.unit]).tolist()


class View:
    """The cells of a domain that are drawn: a line or an image for each variable."""

    def __init__(self, domain: Domain) -> None:
        self.parts: list[dict[str, Any]] = []
        cells: list[Array] = []
        start = 0
        for part in domain.parts.values() or [domain]:
            most = _LINE_POINTS if len(part.axes) == 1 else _IMAGE_SIDE
            # A volume is cut through the middle of its further axes.
            picks = [axis.order[evenly(len(axis), most)] for axis in part.axes[:2]]
            picks += [axis.order[[len(axis) // 2]] for axis in part.axes[2:]]
            own = part.unflatten(np.arange(start, start + part.size), fill=-1)[
                np.ix_(*picks)
            ].ravel()
            axes = [
                {
                    "label": axis.label,
                    "unit": "name" if axis.names else axis.unit,
                    "at": positions(axis, axis.points[pick]),
                    "breaks": axis.breaks(axis.points[pick]).tolist(),
                }
                for axis, pick in zip(part.axes[:2], picks)
            ]
            if part.size > 1:
                self.parts.append(
                    {
                        "label": part.value_label,
                        "axes": axes,
                        "start": sum(map(len, cells)),
                        "size": len(own),
                    }
                )
                cells.append(own)
            start += part.size
        self.domain, self.cells = domain, np.concatenate(cells or [np.zeros(0, int)])

    def thin(self, values: Array) -> Array:
        """From functions shaped as the grid is, their drawn cells."""
        flat = values.reshape(*values.shape[: values.ndim - len(self.domain.shape)], -1)
        used = self.cells if self.domain.cells is None else self.domain.cells[self.cells]
        return np.where(self.cells < 0, np.nan, flat[..., used])

    def pack(self, values: Array) -> list[dict[str, Any]]:
        return self.pack_thinned(self.thin(values))

    def pack_thinned(self, thinned: Array) -> list[dict[str, Any]]:
        return [pack(thinned[..., part["start"] :][..., : part["size"]]) for part in self.parts]
