"""Weighted principal components of a matrix of any shape, from any source of row blocks."""

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from eigencurve.numerics import Array
from eigencurve.numerics.blocks import Rows
from eigencurve.numerics.centred import NotFinite, Shift
from eigencurve.numerics.eigen import EPSILON, Goal
from eigencurve.numerics.routes import ROUND_RANGE, Request, solve
from eigencurve.numerics.threads import blas_threads

#: Eigenvalues below this share of the total are rounding error, and end the rank.
_RANK_CUT = 1e-20
#: Columns with more extreme units could overflow a product in single precision.
_MAX_FOLDED_DIGITS = 10


class Spectrum(NamedTuple):
    """Principal components. Those with scores are accurate; any after them are estimates."""

    mean: Array
    variance: Array
    total: float
    eigenvalues: Array
    components: Array
    scores: Array


@np.errstate(all="ignore")
def _first_shift(rows: Rows, root: Array) -> tuple[Shift, float]:
    """The shift, if one is needed, and the variance of the rounding error in the stored values."""
    sample = rows.sample(min(16, max(rows.shape[0] // 32, 5)))
    origin = np.add.reduce(sample, axis=0, dtype=float) / len(sample)
    peak = max(float(sample.max()), -float(sample.min()))
    if not math.isfinite(peak):
        raise NotFinite
    gain = 1.0 if 1e-30 < peak < 1e30 else 2.0 ** -max(math.frexp(peak)[1], -1000)
    level = origin * gain * root
    offset = float(level @ level)
    worthwhile = gain == 1 and rows.shape[0] * rows.shape[1] > 50_000
    # The median, because one wild row must not pass for the spread of all.
    if worthwhile and offset < 10 * np.median(np.square((sample - origin) * root).sum(axis=1)):
        return Shift(), offset * EPSILON**2
    return Shift(origin, gain), offset * EPSILON**2


@np.errstate(all="ignore")
def _in_one_step(values: Array, weights: Array, goal: Goal, estimates: int) -> Spectrum | None:
    """A small matrix, without the cost of blocks and rounds. None if it needs their care."""
    count, root = len(values), np.sqrt(weights)
    mean = np.add.reduce(values, dtype=float) / count
    centred = (values - mean) * root
    gram = centred.T @ centred
    squares, level = gram.diagonal() / (count - 1), mean * root
    total = float(np.add.reduce(squares))
    if not 1e-100 + 1e-16 * (level @ level) < total < 1e100:
        return None
    eigenvalues, vectors = np.linalg.eigh(gram)
    eigenvalues, vectors = eigenvalues[::-1] / (count - 1), vectors[:, ::-1]
    wanted = min(goal.wanted(eigenvalues, total), len(root))
    if eigenvalues[wanted - 1] < ROUND_RANGE * eigenvalues[0]:
        return None
    kept = min(max(wanted + 1, estimates), int(np.count_nonzero(eigenvalues > 1e-13 * total)))
    components, scores = vectors[:, :kept].T / root, centred @ vectors[:, :wanted]
    return Spectrum(mean, squares / weights, total, eigenvalues[:kept], components, scores)


def principal_components(rows: Rows, weights: Array, goal: Goal, estimates: int = 0) -> Spectrum:
    """Eigenpairs of the covariance of the rows under the inner product diag(weights).

    Fewer pairs than the goal come back only when the rank ends. At least `estimates` come back
    where that is free.
    """
    count, size = rows.shape
    if size <= 64 and count * size <= 20_000:
        small = _in_one_step(rows.read(), weights, goal, estimates)
        if small is not None:
            return small
    scale = rows.scale
    if scale is None or rows.fill or np.abs(np.log10(scale)).max() > _MAX_FOLDED_DIGITS:
        return _in_rounds(rows, weights, goal, estimates)
    # Dividing the weights is the same as dividing the rows, and takes no pass over them.
    raw = _in_rounds(replace(rows, scale=None), weights / scale**2, goal, estimates)
    return raw._replace(
        mean=raw.mean / scale, variance=raw.variance / scale**2, components=raw.components / scale
    )


@blas_threads(1)
def _in_rounds(rows: Rows, weights: Array, goal: Goal, estimates: int) -> Spectrum:
    """What is settled is removed from the data, block by block, so that the next round sees the
    small eigenvalues of a steep spectrum at full precision.
    """
    count, size = rows.shape
    limit = min(goal.count, count - 1, size)
    heaviest = float(weights.max())
    root = np.sqrt(weights / heaviest)
    shift, floor = _first_shift(rows, root)
    goal = goal if goal.count == limit else replace(goal, count=limit)
    request = Request(goal, estimates, floor)
    first, values, vectors, scores = solve(rows, shift, root, request)
    total, settled, rounds = first.total, scores.shape[1], 1
    origin = first.shift.origin
    mean = first.drift / shift.gain + (0 if origin is None else origin)
    floor = max(floor, _RANK_CUT * total)
    # A round that resolves more pairs than it settles has seen where the goal ends.
    is_open = request.clear(first, values) <= settled
    while is_open and 0 < settled < min(limit, goal.wanted(values[:settled], total)):
        values, vectors = values[:settled], vectors[:, :settled]
        explained = float(values.sum())
        share = (goal.share * total - explained) / max(total - explained, floor)
        deflated = Shift(mean, shift.gain, (vectors * root[:, None], vectors.T / root))
        request = Request(goal.after(settled, share), estimates - settled, floor)
        later = solve(rows, deflated, root, request)
        if not later.scores.size:
            break
        values = np.concatenate([values, later.values])
        vectors = np.hstack([vectors, later.vectors - vectors @ (vectors.T @ later.vectors)])
        settled, rounds = settled + later.scores.shape[1], rounds + 1
        is_open = request.clear(later.matrix, later.values) <= later.scores.shape[1]
    if rounds > 1:
        scores = first.scores(vectors[:, :settled])

    unit = math.sqrt(heaviest) / shift.gain
    scores *= unit
    real = max(settled, np.count_nonzero(values > max(floor, 1e-13 * total)))
    if settled and not 1e-307 < total * unit * unit < 1e308:
        raise ValueError("The variance is beyond the range of floating point: rescale the values.")
    components = vectors[:, :real].T
    components /= root * math.sqrt(heaviest)
    return Spectrum(
        mean=mean,
        variance=first.variance / shift.gain / shift.gain,
        total=total * unit * unit,
        eigenvalues=values[:real] * unit * unit,
        components=components,
        scores=scores,
    )
