"""Three routes to the leading eigenpairs of a centred matrix, and the choice between them."""

import math
from typing import NamedTuple

import numpy as np

from eigencurve.numerics import Array
from eigencurve.numerics.blocks import Rows
from eigencurve.numerics.centred import Centred, NotFinite, Shift, Wide
from eigencurve.numerics.eigen import EPSILON, Goal, Krylov, leading_eigenpairs, passes_to_gain

#: Products square the condition number, so one round resolves eigenvalues over this range only.
ROUND_RANGE = 1e-5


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
    wide = count < size and rows.in_memory
    matrix = (Wide if wide else Centred)(rows, shift, root)
    side, goal = min(count, size), request.goal
    width = min(goal.count if goal.share > 1 else 4, side) + 4
    if 4 * width > side or count * size < 200_000:
        return _direct(matrix, request)
    budget, found = _direct_cost(matrix, width), None
    plain = rows.in_memory and not (wide or shift.deflation or shift.gain != 1)
    if budget > 3:
        values, start = _pilot(matrix, 4 * -(-width // 4))
        last = values[width - 5]
        passes = 1 + passes_to_gain(1e7, last, values[-1])
        if plain and size > 150 and last > 1e-3 * values[0] and passes > budget / 2 + 1:
            found = _polish_single(matrix, request)
        elif passes < budget:
            found = _iterate(matrix, request, start, budget)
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


def _eigenpairs(gram: Array, request: Request) -> tuple[Array, Array]:
    goal = request.goal
    count = max(goal.count + 2 if goal.share > 1 else 12, request.estimates)
    values, vectors = leading_eigenpairs(gram, count)
    if len(values) < len(gram) and goal.wanted(values, gram.trace()) >= len(values):
        return leading_eigenpairs(gram, len(gram))
    return values, vectors


def _direct(matrix: Centred, request: Request) -> Round:
    """Decompose the Gram matrix of the shorter side."""
    gram = matrix.inner_products() if isinstance(matrix, Wide) else matrix.covariance()
    values, vectors = _eigenpairs(gram, request)
    settled = request.resolved(matrix, values)
    kept = max(settled + 1, request.estimates)
    if not isinstance(matrix, Wide):
        return Round(matrix, values[:kept], vectors[:, :kept], matrix.scores(vectors[:, :settled]))
    kept = min(kept, int(np.count_nonzero(values > 1e-14 * values[0])))
    singular = np.sqrt(values[:kept] * (matrix.count - 1))
    right = matrix.transposed_times(vectors[:, :kept] / singular)
    return Round(matrix, values[:kept], right, vectors[:, :settled] * singular[:settled])


def _polish_single(matrix: Centred, request: Request) -> Round | None:
    """Start from the single-precision Gram matrix; one exact pass then usually settles it."""
    gram = matrix.covariance(single=True)
    values, vectors = _eigenpairs(gram, request)
    width = request.goal.wanted(values, gram.trace()) + 2
    if 4 * width > matrix.size or not 1e-25 < values[0] < 1e25:
        return None
    found = _iterate(matrix, request, vectors[:, :width], budget=4)
    if found is None:
        return None
    known, spare = len(found.values), request.estimates
    return found._replace(
        values=np.concatenate([found.values, values[known:spare]]),
        vectors=np.hstack([found.vectors, vectors[:, known:spare]]),
    )


@np.errstate(all="ignore")
def _pilot(matrix: Centred, width: int) -> tuple[Array, Array]:
    """Rough eigenpairs from a few rows, blurred so that no direction is missed altogether."""
    rows = matrix.rows.sample(max(min(256, matrix.count // 16), 2 * width))
    sample = matrix.shift(rows) * matrix.root
    sample -= sample.mean(axis=0)
    if not np.isfinite(np.vdot(sample, sample)):
        raise NotFinite
    generator = np.random.default_rng(0)
    left = generator.standard_normal((len(sample), width))
    for _ in range(2):
        left = np.linalg.qr(sample @ (sample.T @ left)).Q
    right = sample.T @ left
    values, rotation = leading_eigenpairs(right.T @ right, width)
    values = np.maximum(values, EPSILON * values[0] + 1e-300)
    blur = generator.uniform(-1, 1, right.shape) * (0.03 / math.sqrt(matrix.size))
    return values, right @ (rotation / np.sqrt(values)) + blur


def _iterate(matrix: Centred, request: Request, start: Array, budget: float) -> Round | None:
    """Block Krylov. Gives up if it would need over `budget` passes."""
    projections: list[Array] = []

    def apply(block: Array) -> Array:
        # Keeping A V saves a last pass for the scores, while it is small beside the data.
        held = sum(part.shape[1] for part in projections) + block.shape[1]
        keep = not projections or (held <= matrix.size // 8 and projections[-1].size > 0)
        images, projected = matrix.apply(block, keep)
        projections.append(projected)
        return images

    side = min(matrix.count, matrix.size)
    krylov = Krylov(apply, start, max_basis=min(side // 16, 128))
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
        if 4 * krylov.width > side or left > budget or krylov.passes > 2 * budget:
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
