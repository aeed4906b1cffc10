"""What each route to the eigenpairs costs. This is tuning: no result depends on it."""

import math

from eigencurve.numerics import Array
from eigencurve.numerics.centred import Centred, Wide
from eigencurve.numerics.eigen import Goal, passes_to_gain

#: Data outside memory never gets a Gram matrix with a longer side.
MAX_GRAM = 4000
#: A Krylov block holds this many vectors beyond the wanted ones, which speeds their convergence.
SPARE_VECTORS = 4
#: A share of the variance usually needs no more modes than this, and seldom more than that.
_USUAL_COUNT = 4
_FORESEEN_COUNT = 32
#: With fewer cells, the exact Gram matrix takes less time than choosing another route.
_SMALL_CELLS = 500_000
#: With so few curves, a pilot would cost about as much as it could save.
_FEW_ROWS = 300
#: Single precision pays from this side on, for eigenvalues down to this share of the first.
_SINGLE_SIDE, _SINGLE_RANGE = 40, 1e-3
#: From a pilot's vectors, the error of an eigenvalue must fall by about this factor.
_ERROR_TO_REMOVE = 1e7
#: Krylov needs at least this many passes.
_LEAST_PASSES = 3


def block_width(goal: Goal, side: int) -> int:
    return min(goal.count if goal.is_count else _USUAL_COUNT, side) + SPARE_VECTORS


def pilot_width(goal: Goal, side: int) -> int:
    """For a share, the pilot looks further, so as to foresee how many modes that takes."""
    least = block_width(goal, side)
    return padded(least if goal.is_count else max(least, min(_FORESEEN_COUNT, side // 8)))


def padded(width: int) -> int:
    """BLAS works on four columns at once."""
    return 4 * math.ceil(width / 4)


def is_small(matrix: Centred, width: int) -> bool:
    """Whether the wanted vectors are a large part of all, or the matrix has few cells."""
    return 4 * width > matrix.side or matrix.count * matrix.size < _SMALL_CELLS


def has_few_rows(matrix: Centred) -> bool:
    return isinstance(matrix, Wide) and matrix.side <= _FEW_ROWS


def suits_single(matrix: Centred, wanted: Array | None = None) -> bool:
    """Whether to try a single-precision Gram matrix, given rough `wanted` eigenvalues if known."""
    if wanted is None:
        return matrix.side >= _SINGLE_SIDE
    unscaled = not matrix.shift.deflation and matrix.shift.gain == 1
    return matrix.side >= _SINGLE_SIDE and unscaled and wanted[-1] > _SINGLE_RANGE * wanted[0]


def direct_passes(matrix: Centred, width: int) -> float:
    """What the Gram matrix costs, in Krylov passes. Constants are measured nanoseconds."""
    side = matrix.count if isinstance(matrix, Wide) else matrix.size
    cells = matrix.count * matrix.size
    if side > 500 and 13 * side**2 > cells:
        return math.inf  # with its copies, it would take over a fifth of the data's memory
    reading = 1.3 if matrix.rows.in_memory else 5.3
    one_pass = (reading + 0.12 * width) * cells + 300 * width * matrix.size + 2e6
    product = 0.014 * side * cells
    decomposition = (0.15 * side + 150) * side**2
    return 1.5 + (product + decomposition) / one_pass  # it also reads the data twice


def krylov_is_quicker(wanted: Array, edge: float, direct: float, single: bool) -> bool:
    """`edge` is the last of the pilot's eigenvalues, and `direct` is from `direct_passes`."""
    passes = 1 + passes_to_gain(_ERROR_TO_REMOVE, wanted[-1], edge)
    rival = direct / 2 - 0.3 if single else direct  # single precision takes just under half
    return direct > _LEAST_PASSES and passes < rival
