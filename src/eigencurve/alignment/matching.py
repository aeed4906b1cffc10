"""The warps that best match templates: an exhaustive search, refined on ever finer knots."""

import math

import numpy as np

from eigencurve.alignment.warps import integrate, srvf
from eigencurve.numerics import Array
from eigencurve.numerics.interpolation import resample
from eigencurve.numerics.threads import parallel_map, shares

#: Where curves are flat every warp fits equally well; this much penalty picks the straightest.
_LEAST_PENALTY = 1e-3
#: The moves that refine a warp, in cells: after a search, and after a small change of template.
_STRIDES, _SMALL_STRIDES = (0.4, 0.2, 0.1, 0.05), (0.3, 0.1)
#: Fewer values than these are not worth a thread.
_LEAST_VALUES = 1500


def match(
    tables: Array,
    templates: Array,
    knots: Array,
    cells: int,
    penalty: float,
    near: Array | None = None,
) -> Array:
    """Warps, not yet centred: by a search over `cells`, or by small moves from `near`.

    `tables` and `templates` have a row for each channel. A template's size is its channel's weight.
    """
    from eigencurve.alignment import kernels

    penalty, shapes = penalty + _LEAST_PENALTY, integrate(templates)
    even, ladder = np.linspace(0, 1, cells + 1), [knots]
    while near is None and len(ladder[0]) > 2 * cells + 2:
        ladder.insert(0, np.r_[ladder[0][:-1:2], 1])
    coarse, *finer = (
        srvf(np.array([np.interp(at, knots, shape) for shape in shapes])).astype(np.float32)
        for at in (even, *ladder)
    )
    strides = [_strides(rung, _STRIDES if near is None else _SMALL_STRIDES) for rung in ladder]

    def run(share: range) -> Array:
        rows = slice(share.start, share.stop)
        own = np.ascontiguousarray(tables[:, rows])
        found = kernels.search(own, coarse, penalty) if near is None else near[rows]
        if near is None:  # even out the lattice's staircase
            found[:, 1:-1] = (found[:, :-2] + 2 * found[:, 1:-1] + found[:, 2:]) / 4
        last = even if near is None else knots
        for rung, template, moves in zip(ladder, finer, strides):
            found, last = resample(found, last, rung), rung
            kernels.refine(own, template, penalty, rung, found, moves)
        return found

    least_curves = math.ceil(_LEAST_VALUES / len(knots))
    return np.concatenate(parallel_map(run, shares(tables.shape[1], least_curves)))


def _strides(knots: Array, scales: tuple[float, ...]) -> Array:
    widths = np.diff(knots)
    local = np.zeros(len(knots))
    local[1:-1] = np.minimum(widths[1:], widths[:-1])
    return np.outer(scales, local).astype(np.float32)
