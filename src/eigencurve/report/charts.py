"""Charts thinned to the resolution of a screen, for the page's script to draw."""

import math
from collections.abc import Iterable
from itertools import chain
from typing import Any

import numpy as np

from eigencurve.data import Domain, SparseCurves
from eigencurve.data.arrays import evenly
from eigencurve.data.panes import Pane, aspect, is_picture, panes
from eigencurve.model.view import Chart, Layer
from eigencurve.numerics import Array
from eigencurve.report.packing import places, side

_LINE_POINTS, _IMAGE_SIDE, _MOST_VISITS = 400, 64, 2000
#: A volume's images share these many cells, so with many, each is coarser.
_MOST_SLICES, _VOLUME_CELLS = 12, 20_000

Drawing = dict[str, Any]


class Frame:
    """The cells of a domain that are drawn.

    Of too many named variables, those of the highest `salience` are kept. A line keeps the points
    whose salience is infinite.
    """

    def __init__(self, domain: Domain, salience: Array | None = None) -> None:
        salience = np.zeros(domain.shape) if salience is None else salience
        self.whole = panes(domain)
        self.panes = [_thinned(pane, pane.of(salience)) for pane in self.whole]
        self.size = sum(pane.positions.size for pane in self.panes)

    def thin(self, functions: Array) -> Array:
        """The drawn cells of all the panes, end to end."""
        leading = functions.shape[: functions.ndim - self.panes[0].ndim]
        return np.concatenate([pane.of(functions).reshape(*leading, -1) for pane in self.panes], -1)

    def described(self, quantity: str) -> list[dict[str, Any]]:
        starts = np.cumsum([0, *(pane.positions.size for pane in self.panes)]).tolist()
        return [
            {**_described(pane, whole), "label": quantity.replace("{}", pane.label), "start": start}
            for pane, whole, start in zip(self.panes, self.whole, starts)
        ]


def _thinned(pane: Pane, salience: Array) -> Pane:
    if pane.form == "bars":
        return pane.only([np.sort(np.argsort(-salience, kind="stable")[:_LINE_POINTS])])
    if pane.form == "line":
        kept = np.flatnonzero(np.isinf(salience))
        return pane.only([np.union1d(evenly(len(salience), _LINE_POINTS), kept)])
    each = max(int(_MOST_SLICES ** (1 / max(len(pane.further), 1))), 1)
    slices = [evenly(len(axis), each) for axis in pane.further]
    cells = min(_IMAGE_SIDE**2, _VOLUME_CELLS // math.prod(map(len, slices)))
    most = max(math.isqrt(cells), cells // min(map(len, pane.axes)))  # a strip can be longer
    # One stride along an axis keeps the cells of an image equal in size.
    strides = [np.arange(0, len(axis), math.ceil(len(axis) / most)) for axis in pane.axes]
    return pane.only(slices + strides)


def _described(pane: Pane, whole: Pane) -> dict[str, Any]:
    axes = [
        {**side(axis), "names": axis.names, "breaks": axis.breaks(axis.points).tolist()}
        for axis in pane.axes
    ]
    content = {"form": pane.form, "variable": pane.variable, "axes": axes, "note": ""}
    if pane.positions.size < whole.positions.size:
        drawn, total = (" x ".join(map("{:,}".format, p.positions.shape)) for p in (pane, whole))
        content["note"] = (
            f"The page holds the {drawn} of {total} variables that matter most here."
            if pane.form == "bars"
            else f"Drawn at {drawn} of {total} points."
        )
    if pane.form != "image":
        return content
    indices = np.ndindex(*map(len, pane.further)) if pane.further else ()
    return content | {
        "slices": [pane.slice_name(index) for index in indices],
        "aspect": aspect(*whole.axes),
        "downward": is_picture(whole.axes[0]),
    }


def drawing(chart: Chart, frame: Frame | None = None) -> Drawing:
    """Each layer's values get the shape (curves to pick from, lines, cells)."""
    frame = frame or Frame(chart.domain, _departures(chart))
    return {
        "title": chart.title,
        "panes": frame.described(chart.quantity),
        "signed": chart.is_signed,
        "origin": None if chart.origin is None else frame.thin(chart.origin),
        "unit": None if chart.unit is None else frame.thin(chart.unit),
        "unitName": chart.unit_name,
        "layers": [_layer(layer, frame) for layer in chart.layers],
    }


def _departures(chart: Chart) -> Array | None:
    """How far any layer takes each cell from the origin."""
    if not any(pane.form == "bars" for pane in panes(chart.domain)):
        return None
    shape, values = chart.domain.shape, (layer.values for layer in chart.layers)
    stack = np.concatenate([v.reshape(-1, *shape) for v in values if not isinstance(v, dict)])
    sizes = np.fmax.reduce(np.abs(stack - (0 if chart.origin is None else chart.origin)))
    return sizes / (1 if chart.unit is None else chart.unit)


def _layer(layer: Layer, frame: Frame) -> dict[str, Any]:
    content = {"name": layer.name, "style": layer.style, "picked": layer.is_picked}
    if isinstance(layer.values, dict):
        return content | {"visits": {name: _visits(own) for name, own in layer.values.items()}}
    count = len(layer.values) if layer.is_picked else 1
    arrays = zip(("values", "lower", "upper"), (layer.values, *(layer.band or ())))
    return content | {key: frame.thin(own).reshape(count, -1, frame.size) for key, own in arrays}


def _visits(visits: SparseCurves) -> dict[str, Array]:
    """Visits whose value is NaN are left out."""
    known = ~np.isnan(visits.values)
    own = [start + np.flatnonzero(known[start:stop]) for start, stop in _spans(visits)]
    own = [rows[evenly(len(rows), _MOST_VISITS)] for rows in own]
    rows = np.concatenate(own)
    times = places(visits.axis(visits.times[:0]), visits.times[rows])
    return {"counts": np.array(list(map(len, own))), "times": times, "values": visits.values[rows]}


def _spans(visits: SparseCurves) -> Iterable[tuple[int, int]]:
    return zip(visits.starts[:-1], visits.starts[1:])


def joined(blocks: list[Drawing]) -> Drawing:
    """One drawing from those of successive blocks of curves."""

    def join(parts: list[Any]) -> Any:
        if isinstance(parts[0], dict):
            return {key: join([part[key] for part in parts]) for key in parts[0]}
        return np.concatenate(parts) if isinstance(parts[0], np.ndarray) else parts[0]

    layers = zip(*(block["layers"] for block in blocks))
    return blocks[0] | {
        "layers": [join(list(own)) if own[0]["picked"] else own[0] for own in layers]
    }


def picked_size(drawings: Iterable[Drawing]) -> int:
    """How many numbers the picked layers hold."""
    layers = [layer for each in drawings for layer in each["layers"] if layer["picked"]]
    holders = chain(layers, *(layer.get("visits", {}).values() for layer in layers))
    return sum(v.size for holder in holders for v in holder.values() if isinstance(v, np.ndarray))
