"""Three routes to the leading eigenpairs of a centred matrix.

`_direct` decomposes the Gram matrix. `_polished` does so in single precision, and corrects the
result with one exact pass. `_iterate` is block Krylov. All are exact, and `costs` says which is
quickest.
"""

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from eigencurve.numerics import Array, costs
from eigencurve.numerics.blocks import Rows
from eigencurve.numerics.centred import Centred, NotFinite, Shift, Wide
from eigencurve.numerics.eigen import (
    EPSILON,
    TOLERANCE,
    Goal,
    Krylov,
    leading_eigenpairs,
    wanted_eigenpairs,
)

#: Products square the condition number, so one round resolves eigenvalues over this range only.
ROUND_RANGE = 1e-5
#: The error of a single-precision Gram matrix, as a share of its first eigenvalue.
_SINGLE_ERROR = 2e-8
#: Products of tall matrices are formed in this many rows at a time, so that they need no copy.
_PANEL = 4096
#: A pilot reads at most these many rows; no array of a route holds more than these many cells.
_PILOT_ROWS, _MAX_WORKING_CELLS, _MAX_PROJECTED_CELLS = 256, 8_000_000, 20_000_000
#: The length of the random vector that is added to each of a pilot's unit vectors.
_BLUR = 0.03
_MAX_KRYLOV_BASIS = 128
#: The next eigenvalue is this close to the last wanted one only among noise.
_CROWDED = 0.9


class Pilot(NamedTuple):
    """Rough eigenpairs from so many `rows`, whose variances add up to `total`."""

    values: Array
    vectors: Array
    total: float
    rows: int

    def foresee(self, goal: Goal) -> int:
        """How many pairs the goal will need, or more than the pilot has. Noise is louder in it."""
        if goal.noise:
            goal = replace(goal, noise=goal.noise._replace(rows=self.rows - 1))
        return goal.wanted(self.values, self.total)


class Round(NamedTuple):
    """Eigenpairs of `matrix`. Those with scores are accurate; the others are estimates."""

    matrix: Centred
    values: Array
    vectors: Array
    scores: Array


class Request(NamedTuple):
    """The goal, the number of pairs to estimate in any case, and the level of rounding noise."""

    goal: Goal
    estimates: int
    floor: float

    def resolved(self, matrix: Centred, values: Array) -> int:
        """How many of the wanted pairs this round can settle."""
        return min(self.clear(matrix, values), self.goal.wanted(values, matrix.total))

    def clear(self, matrix: Centred, values: Array) -> int:
        """How many pairs stand clear of this round's rounding error."""
        if not len(values):
            return 0
        drift = matrix.drift * matrix.root
        reach = min(ROUND_RANGE * (values[0] + drift @ drift), values[0] / 2)
        return int(np.count_nonzero(values > max(reach, self.floor)))


def solve(rows: Rows, shift: Shift, root: Array, request: Request) -> Round:
    """Take the cheapest route for this shape. If it gives up, the direct one follows."""
    count, size = rows.shape
    wide = count < size and rows.has_columns and (rows.in_memory or count <= costs.MAX_GRAM)
    matrix = (Wide if wide else Centred)(rows, shift, root)
    return _shortcut(matrix, request) or _direct(matrix, request)


def _shortcut(matrix: Centred, request: Request) -> Round | None:
    goal = request.goal
    width = costs.block_width(goal, matrix.side)
    gram_fits = isinstance(matrix, Wide) or matrix.rows.in_memory or matrix.size <= costs.MAX_GRAM
    if gram_fits and costs.is_small(matrix, width):
        return None
    if gram_fits and costs.has_few_rows(matrix):
        return _polished(matrix, request) if costs.suits_single(matrix) else None
    pilot = _pilot(matrix, costs.pilot_width(goal, matrix.side))
    count = pilot.foresee(goal)
    width = costs.padded(count + costs.SPARE_VECTORS)
    start, wanted = pilot.vectors[:, :width], pilot.values[:count]
    if not gram_fits:
        return _iterate(matrix, request, start, math.inf, insist=True)
    if count >= len(pilot.values):  # the share reaches far into the noise
        return None
    budget, single = costs.direct_passes(matrix, width), costs.suits_single(matrix, wanted)
    if costs.krylov_is_quicker(wanted, pilot.values[:width][-1], budget, single):
        return _iterate(matrix, request, start, budget)
    return _polished(matrix, request) if single else None


def _direct(matrix: Centred, request: Request) -> Round:
    """Decompose the Gram matrix of the shorter side."""
    values, vectors = wanted_eigenpairs(matrix.gram(), request.goal, request.estimates)
    return _both_sides(matrix, values, vectors, request.resolved(matrix, values), request.estimates)


def _both_sides(matrix: Centred, values: Array, vectors: Array, settled: int, spare: int) -> Round:
    """From eigenvectors of the shorter side's Gram matrix, those of the other side, in one pass."""
    kept = max(settled + 1, spare)
    if not isinstance(matrix, Wide):
        return Round(matrix, values[:kept], vectors[:, :kept], matrix.scores(vectors[:, :settled]))
    kept = min(kept, int(np.count_nonzero(values > 1e-14 * values[0])))
    singular = np.sqrt(values[:kept] * (matrix.count - 1))
    right = matrix.transposed_times(vectors[:, :kept] / singular)
    return Round(matrix, values[:kept], right, vectors[:, :settled] * singular[:settled])


def _polished(matrix: Centred, request: Request) -> Round | None:
    """Take the vectors from a single-precision Gram matrix, and their variances from the data.

    An error e in the Gram matrix then leaves only e^2 / gap in an eigenvalue. The exact pass
    shows how large e is. None if that is not good enough.
    """
    exact, matrix = matrix, matrix.for_single()
    gram = matrix.gram(single=True)
    if not (np.isfinite(gram).all() and 1e-25 < gram.trace() < 1e25):
        return None
    values, vectors = wanted_eigenpairs(gram, request.goal, request.estimates)
    settled = request.resolved(matrix, values)
    if not 0 < settled < len(values):
        return None
    gap = values[settled - 1] - values[settled]
    allowed_error = math.sqrt(TOLERANCE * values[settled - 1] * gap)
    if allowed_error >= _SINGLE_ERROR * values[0]:
        rough = _both_sides(matrix, values, vectors, settled, request.estimates)
        return _rayleigh_ritz(rough, allowed_error)
    if isinstance(matrix, Wide):
        return None
    # Crowded eigenvalues are told apart within a wider block, whose residuals bound the error.
    crowded = values[settled] > _CROWDED * values[settled - 1]
    start = vectors[:, : settled + max(2, crowded * settled)]
    return _iterate(matrix if matrix.shift.precision is np.float64 else exact, request, start, 4)


def _rayleigh_ritz(rough: Round, allowed_error: float) -> Round | None:
    """Diagonalise the exact covariance within the span of rough eigenvectors, in place."""
    matrix, values, vectors, scores = rough
    settled, wide = scores.shape[1], isinstance(matrix, Wide)
    leading, deviations = vectors[:, :settled], np.sqrt(values[:settled])
    # The exact pass gave the long side: the vectors of a wide matrix, the scores of a tall one.
    if wide:
        exact = deviations[:, None] * (leading.T @ leading) * deviations
    else:
        exact = scores.T @ scores / (matrix.count - 1)
    if np.linalg.norm(exact - np.diag(values[:settled])) > allowed_error / 2:
        return None
    values = values.copy()
    values[:settled], rotation = leading_eigenpairs(exact, settled)
    rescaling = deviations[:, None] / np.sqrt(values[:settled]) if wide else 1.0
    _rotate(leading, rotation * rescaling)
    _rotate(scores, rotation / rescaling)
    return Round(matrix, values, vectors, scores)


def _rotate(columns: Array, rotation: Array) -> None:
    for at in range(0, len(columns), _PANEL):
        columns[at : at + _PANEL] = columns[at : at + _PANEL] @ rotation


@np.errstate(all="ignore")
def _pilot(matrix: Centred, width: int) -> Pilot:
    """Rough eigenpairs from a few rows, blurred so that no direction is missed altogether."""
    affordable = min(_PILOT_ROWS, matrix.count // 16, _MAX_WORKING_CELLS // matrix.size)
    sample = matrix.shift(matrix.rows.sample(max(affordable, 2 * width))) * matrix.root
    sample -= sample.mean(axis=0)
    total = float(np.vdot(sample, sample))
    if not math.isfinite(total):
        raise NotFinite
    generator = np.random.default_rng(0)
    left = generator.standard_normal((len(sample), min(width, len(sample))))
    for _ in range(2):
        left = np.linalg.qr(sample @ (sample.T @ left)).Q
    right = sample.T @ left
    values, rotation = leading_eigenpairs(right.T @ right, width)
    values = np.maximum(values, EPSILON * values[0] + 1e-300)
    blur = generator.uniform(-1, 1, right.shape) * (_BLUR / math.sqrt(matrix.size))
    blur *= matrix.root[:, None] / np.sqrt(np.mean(matrix.root**2))  # or light cells would drown
    return Pilot(values, right @ (rotation / np.sqrt(values)) + blur, total, len(sample))


class _Operator:
    """V -> A'A V / (n - 1). It keeps each A V while they are small beside the data, which saves
    a last pass for the scores."""

    def __init__(self, matrix: Centred) -> None:
        self.matrix = matrix
        self.projections: list[Array] = []
        self.kept_all = True

    def __call__(self, block: Array) -> Array:
        held = sum(part.shape[1] for part in self.projections) + block.shape[1]
        room = min(self.matrix.size // 8, _MAX_PROJECTED_CELLS // self.matrix.count)
        self.kept_all &= held <= room or not self.projections
        images, projected = self.matrix.apply(block, self.kept_all)
        self.projections.append(projected)
        return images

    def scores(self, krylov: Krylov, vectors: Array) -> Array:
        """A V, for the leading Ritz vectors V."""
        matrix, count = self.matrix, vectors.shape[1]
        if krylov.restarted or not self.kept_all:
            self.projections.clear()
            return matrix.scores(vectors)
        edges = np.cumsum([part.shape[1] for part in self.projections[:-1]], dtype=int)
        terms = list(zip(self.projections, np.split(krylov.rotation[:, :count], edges)))
        offset = (matrix.drift * matrix.root) @ vectors
        scores = np.empty((matrix.count, count))
        for rows in (slice(at, at + _PANEL) for at in range(0, matrix.count, _PANEL)):
            scores[rows] = sum((part[rows] @ rotation for part, rotation in terms), -offset)
        return scores


def _iterate(
    matrix: Centred, request: Request, start: Array, budget: float, insist: bool = False
) -> Round | None:
    """Block Krylov. Gives up if it would need over `budget` passes, unless it must `insist`."""
    operator = _Operator(matrix)
    max_basis = min(matrix.side // 16, _MAX_KRYLOV_BASIS, _MAX_WORKING_CELLS // matrix.size)
    krylov = Krylov(operator, start, max_basis)
    while settled := request.resolved(matrix, krylov.values):
        if settled + 2 > krylov.width:  # a share needs more vectors than was foreseen
            krylov.width = min(2 * krylov.width, settled + 2 * costs.SPARE_VECTORS)
        residuals = krylov.residuals()
        passes_left = 1.0
        if settled < residuals.shape[1]:
            wanted = request.goal.wanted(krylov.values, matrix.total)
            passes_left = krylov.passes_left(residuals, settled, wanted)
        if not passes_left:
            break
        too_wide = 4 * krylov.width > matrix.side and not insist
        if too_wide or passes_left > budget or krylov.passes > 2 * budget:
            return None
        krylov.extend(residuals)

    kept = max(settled + 1, request.estimates)
    vectors = krylov.basis @ krylov.rotation[:, :kept]
    scores = operator.scores(krylov, vectors[:, :settled])
    return Round(matrix, krylov.values[:kept], vectors, scores)
