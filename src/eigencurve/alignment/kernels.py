"""Dynamic programmes for the piecewise linear warp that best matches a template.

A warp takes the knots t[i] to x[i]. With root(d) = sign(d) sqrt|d|, the cell before knot i gains

    template[i] root(f(x[i]) - f(x[i-1])) - penalty (root(dx[i]) - root(dt[i]))^2 / 2.

The first term sums to the inner product of square-root slopes, and is added up over the channels.
Curves come as `tables` of values at even points of [0, 1], of shape (channels, curves, points),
and `template` has a row for each channel.
Inner loops are branch-free, so that LLVM turns them into vector code.
"""

import numpy as np

from eigencurve.numerics import Array
from eigencurve.numerics.jit import kernel

#: The lattice has this many points in each cell, and a cell's warp may cover these many of them.
FINENESS = 5
STEPS = (5, 4, 6, 3, 7, 8, 2, 10, 12, 1, 15, 19, 24, 30)
_OFFSETS = (0.0, -1.0, 1.0, -2.0, 2.0)
#: A warp stays within these slopes, so that no cell can swallow a whole peak.
LEAST_SLOPE, GREATEST_SLOPE = 0.1, 7.0
_NEVER = np.float32(-1e30)


@kernel
def _root(change: np.float32) -> np.float32:
    return np.copysign(np.sqrt(np.abs(change)), change)


@kernel
def _value(tables: Array, curve: int, x: float) -> np.float32:
    position = min(max(x, 0.0), 1.0) * (tables.shape[1] - 1)
    left = np.uint64(min(int(position), tables.shape[1] - 2))
    part, before = np.float32(position - left), tables[curve, left]
    return before + part * (tables[curve, left + np.uint64(1)] - before)


@kernel
def _cell_roots(after: Array, before: Array, out: Array) -> None:
    for j in range(len(out)):
        out[j] = _root(after[j] - before[j])


@kernel
def _relax(row: Array, before: Array, roots: Array, weight: np.float32, cost: np.float32) -> None:
    for j in range(len(row)):
        row[j] = max(row[j], before[j] - cost + weight * roots[j])


@kernel
def _add(row: Array, roots: Array, weight: np.float32) -> None:
    for j in range(len(row)):
        row[j] += weight * roots[j]


@kernel
def search(tables: Array, template: Array, penalty: float) -> Array:
    """The best of all warps from even knots to the lattice, for each curve.

    best[i, j] = max over steps s of best[i - 1, j - s] + gain(i, j - s, j).
    """
    (channels, cells), curves = template.shape, tables.shape[1]
    end, pad = cells * FINENESS, 32
    width = pad + (end // 64 + 1) * 64  # whole vectors: a scalar tail would take most of the time
    warps = np.zeros((curves, cells + 1))
    best = np.empty((cells + 1, width), np.float32)
    best.fill(_NEVER)
    best[0, pad] = 0
    values = np.zeros(width, np.float32)
    roots = np.zeros((channels, len(STEPS), width), np.float32)
    carried = np.empty(width - pad, np.float32)
    costs = np.empty(len(STEPS), np.float32)
    for s in range(len(STEPS)):
        costs[s] = penalty * (np.sqrt(STEPS[s]) - np.sqrt(FINENESS)) ** 2 / (2 * end)
    for curve in range(curves):
        for c in range(channels):
            table = tables[c]
            for j in range(end + 1):
                values[pad + j] = _value(table, curve, j / end)
            for s in range(len(STEPS)):
                _cell_roots(values[pad:], values[pad - STEPS[s] :], roots[c, s, pad:])
        for i in range(1, cells + 1):
            row, before = best[i, pad:], best[i - 1]
            row.fill(_NEVER)
            weight = template[0, i - 1]
            for s in range(len(STEPS)):
                if channels == 1:
                    _relax(row, before[pad - STEPS[s] :], roots[0, s, pad:], weight, costs[s])
                    continue
                carried.fill(0)
                _add(carried, before[pad - STEPS[s] :], np.float32(1))
                for c in range(1, channels):
                    _add(carried, roots[c, s, pad:], template[c, i - 1])
                _relax(row, carried, roots[0, s, pad:], weight, costs[s])
        j = pad + end
        for i in range(cells, 0, -1):
            warps[curve, i] = (j - pad) / end
            top, step = _NEVER, 0
            for s in range(len(STEPS)):
                total = best[i - 1, j - STEPS[s]] - costs[s] + template[0, i - 1] * roots[0, s, j]
                for c in range(1, channels):
                    total += template[c, i - 1] * roots[c, s, j]
                if total > top:
                    top, step = total, STEPS[s]
            j -= step
    return warps


@kernel
def _at_offsets(tables: Array, curve: int, warp: Array, stride: Array, out: Array) -> None:
    for a in range(len(_OFFSETS)):
        for i in range(len(warp)):
            out[a, i] = _value(tables, curve, warp[i] + _OFFSETS[a] * stride[i])


@kernel
def refine(
    tables: Array, template: Array, penalty: float, knots: Array, warps: Array, strides: Array
) -> None:
    """For each row of `strides`, move every knot's image by the best of -2..2 strides, in place.

    best[i, b] = max over offsets a of best[i - 1, a] + gain(i, a, b).
    """
    (channels, cells), count = template.shape, len(_OFFSETS)
    values = np.empty((count, cells + 1), np.float32)
    gains = np.empty((count, count, cells), np.float32)
    best = np.zeros((cells + 1, count))
    spans, widths = np.empty(cells, np.float32), np.empty(cells, np.float32)
    least = np.empty(cells, np.float32)
    most = np.empty(cells, np.float32)
    half = np.float32(penalty / 2)
    for curve in range(len(warps)):
        for p in range(len(strides)):
            _at_offsets(tables[0], curve, warps[curve], strides[p], values)
            for i in range(cells):
                spans[i], width = warps[curve, i + 1] - warps[curve, i], knots[i + 1] - knots[i]
                least[i] = min(LEAST_SLOPE * width, spans[i])
                most[i], widths[i] = max(GREATEST_SLOPE * width, spans[i]), np.sqrt(width)
            for a in range(count):
                for b in range(count):
                    left, right = np.float32(_OFFSETS[a]), np.float32(_OFFSETS[b])
                    for i in range(cells):
                        span = spans[i] + right * strides[p, i + 1] - left * strides[p, i]
                        bend = np.sqrt(np.abs(span)) - widths[i]
                        gain = (
                            template[0, i] * _root(values[b, i + 1] - values[a, i])
                            - half * bend * bend
                        )
                        allowed = (span >= least[i]) & (span <= most[i])
                        gains[a, b, i] = gain if allowed else _NEVER
            for c in range(1, channels):
                _at_offsets(tables[c], curve, warps[curve], strides[p], values)
                for a in range(count):
                    for b in range(count):
                        for i in range(cells):
                            gains[a, b, i] += template[c, i] * _root(
                                values[b, i + 1] - values[a, i]
                            )
            for i in range(cells):
                for b in range(count):
                    top = best[i, 0] + gains[0, b, i]
                    for a in range(1, count):
                        top = max(top, best[i, a] + gains[a, b, i])
                    best[i + 1, b] = top
            b = 0
            for i in range(cells - 1, 0, -1):
                top, chosen = best[i, 0] + gains[0, b, i], 0
                for a in range(1, count):
                    total = best[i, a] + gains[a, b, i]
                    top, chosen = max(top, total), a if total > top else chosen
                b = chosen
                warps[curve, i] += _OFFSETS[b] * strides[p, i]


@kernel
def compose(tables: Array, warps: Array) -> Array:
    """Each curve of one channel at the points of its warp."""
    out = np.empty(warps.shape)
    for curve in range(len(warps)):
        for i in range(warps.shape[1]):
            out[curve, i] = _value(tables, curve, warps[curve, i])
    return out
