"""Three routes to the leading eigenpairs of a centred matrix, and the choice between them."""

import math
from typing import NamedTuple

import numpy as np

from eigencurve.numerics import Array
from eigencurve.numerics.blocks import Rows
from eigencurve.numerics.centred import Centred, NotFinite, Shift, Wide
from eigencurve.numerics.eigen import (
    EPSILON,
    TOLERANCE,
    Goal,
    Krylov,
    leading_eigenpairs,
    passes_to_gain,
    wanted_eigenpairs,
)

#: Products square the condition number, so one round resolves eigenvalues over this range only.
ROUND_RANGE = 1e-5
#: Data outside memory never gets a Gram matrix with a longer side.
_MAX_GRAM = 4000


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
        drift = matrix.drift * matrix.root
        reach = min(ROUND_RANGE * (values[0] + drift @ drift), values[0] / 2)
        clear = int(np.count_nonzero(values > max(reach, self.floor)))
        return min(clear, self.goal.wanted(values, matrix.total))


def solve(rows: Rows, shift: Shift, root: Array, request: Request) -> Round:
    """Take the cheapest route for this shape."""
    count, size = rows.shape
    wide = count < size and rows.has_columns and (rows.in_memory or count <= _MAX_GRAM)
    matrix = (Wide if wide else Centred)(rows, shift, root)
    side, goal = min(count, size), request.goal
    width = min(goal.count if goal.share > 1 else 4, side) + 4
    if not (wide or rows.in_memory) and size > _MAX_GRAM:
        start = _pilot(matrix, width)[1]
        return _iterate(matrix, request, start, math.inf, insist=True) or _direct(matrix, request)
    if 4 * width > side or count * size < 500_000:
        return _direct(matrix, request)
    budget, found = _direct_cost(matrix, width), None
    if wide and side <= 300:  # here a pilot would cost about as much as it could save
        return (side >= 40 and _polished(matrix, request)) or _direct(matrix, request)
    values, start = _pilot(matrix, 4 * -(-width // 4))
    last = values[width - 5]
    passes = 1 + passes_to_gain(1e7, last, values[-1])
    single = side >= 40 and last > 1e-3 * values[0] and not shift.deflation and shift.gain == 1
    if passes < (budget / 2 - 0.3 if single else budget) and budget > 3:
        found = _iterate(matrix, request, start, budget)
    elif single:
        found = _polished(matrix, request)
    return found or _direct(matrix, request)


def _direct_cost(matrix: Centred, width: int) -> float:
    """What the Gram matrix costs, in Krylov passes. Constants are nanoseconds per cell."""
    side = matrix.count if isinstance(matrix, Wide) else matrix.size
    cells = matrix.count * matrix.size
    if side > 500 and 13 * side**2 > cells:
        return math.inf  # it would take too much memory beside the data
    one_pass = 1.3 + 0.12 * width + (2e6 + 300 * width * matrix.size) / cells
    if not matrix.rows.in_memory:
        one_pass += 4
    return 1.5 + (0.014 * side + (0.15 * side + 150) * side**2 / cells) / one_pass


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
    gram = matrix.gram(single=True)
    if not (np.isfinite(gram).all() and 1e-25 < gram.trace() < 1e25):
        return None
    values, vectors = wanted_eigenpairs(gram, request.goal, request.estimates)
    settled = request.resolved(matrix, values)
    if not 0 < settled < len(values):
        return None
    allowed = math.sqrt(TOLERANCE * values[settled - 1] * (values[settled - 1] - values[settled]))
    if allowed < 2e-8 * values[0]:
        wide = isinstance(matrix, Wide)
        return None if wide else _iterate(matrix, request, vectors[:, : settled + 2], budget=4)
    _, values, vectors, scores = _both_sides(matrix, values, vectors, settled, request.estimates)
    lead, root = vectors[:, :settled], np.sqrt(values[:settled])
    if isinstance(matrix, Wide):
        exact = root[:, None] * (lead.T @ lead) * root
    else:
        exact = scores.T @ scores / (matrix.count - 1)
    if np.linalg.norm(exact - np.diag(values[:settled])) > allowed / 2:
        return None
    values = values.copy()
    values[:settled], turn = leading_eigenpairs(exact, settled)
    if isinstance(matrix, Wide):
        stretch = np.sqrt(values[:settled])
        _turn(lead, root[:, None] * turn / stretch)
        _turn(scores, turn / root[:, None] * stretch)
    else:
        _turn(lead, turn)
        _turn(scores, turn)
    return Round(matrix, values, vectors, scores)


def _turn(columns: Array, turn: Array) -> None:
    for at in range(0, len(columns), 4096):
        columns[at : at + 4096] = columns[at : at + 4096] @ turn


@np.errstate(all="ignore")
def _pilot(matrix: Centred, width: int) -> tuple[Array, Array]:
    """Rough eigenpairs from a few rows, blurred so that no direction is missed altogether."""
    rows = matrix.rows.sample(
        max(min(256, matrix.count // 16, 8_000_000 // matrix.size), 2 * width)
    )
    sample = matrix.shift(rows) * matrix.root
    sample -= sample.mean(axis=0)
    if not np.isfinite(np.vdot(sample, sample)):
        raise NotFinite
    generator = np.random.default_rng(0)
    left = generator.standard_normal((len(sample), min(width, len(sample))))
    for _ in range(2):
        left = np.linalg.qr(sample @ (sample.T @ left)).Q
    right = sample.T @ left
    values, rotation = leading_eigenpairs(right.T @ right, width)
    values = np.maximum(values, EPSILON * values[0] + 1e-300)
    blur = generator.uniform(-1, 1, right.shape) * (0.03 / math.sqrt(matrix.size))
    blur *= matrix.root[:, None] / np.sqrt(np.mean(matrix.root**2))  # or light cells would drown
    return values, right @ (rotation / np.sqrt(values)) + blur


def _iterate(
    matrix: Centred, request: Request, start: Array, budget: float, insist: bool = False
) -> Round | None:
    """Block Krylov. Gives up if it would need over `budget` passes, unless it must `insist`."""
    projections: list[Array] = []

    def apply(block: Array) -> Array:
        # Keeping A V saves a last pass for the scores, while it is small beside the data.
        held = sum(part.shape[1] for part in projections) + block.shape[1]
        keep = not projections or (
            held <= min(matrix.size // 8, 20_000_000 // matrix.count) and projections[-1].size > 0
        )
        images, projected = matrix.apply(block, keep)
        projections.append(projected)
        return images

    side = min(matrix.count, matrix.size)
    krylov = Krylov(apply, start, max_basis=min(side // 16, 128, 8_000_000 // matrix.size))
    while settled := request.resolved(matrix, krylov.values):
        wanted = request.goal.wanted(krylov.values, matrix.total)
        if settled + 2 > krylov.width:
            krylov.width = min(2 * krylov.width, settled + 8)
        residuals = krylov.residuals()
        left = 1.0
        if settled < residuals.shape[1]:
            left = krylov.passes_left(residuals, settled, wanted)
        if not left:
            break
        if (4 * krylov.width > side and not insist) or left > budget or krylov.passes > 2 * budget:
            return None
        krylov.extend(residuals)

    kept = max(settled + 1, request.estimates)
    vectors = krylov.basis @ krylov.rotation[:, :kept]
    if krylov.restarted or not projections[-1].size:
        projections.clear()
        return Round(matrix, krylov.values[:kept], vectors, matrix.scores(vectors[:, :settled]))
    edges = np.cumsum([part.shape[1] for part in projections[:-1]], dtype=int)
    turns = np.split(krylov.rotation[:, :settled], edges)
    scores = np.empty((matrix.count, settled))
    offset = (matrix.drift * matrix.root) @ vectors[:, :settled]
    for at in range(0, matrix.count, 4096):
        rows = slice(at, at + 4096)
        scores[rows] = sum((part[rows] @ turn for part, turn in zip(projections, turns)), -offset)
    return Round(matrix, krylov.values[:kept], vectors, scores)
