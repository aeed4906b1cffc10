"""The rank, by adding one mode at a time for as long as the likelihood repays it."""

import math
from dataclasses import replace

import numpy as np

from eigencurve.families.latent.cells import Block
from eigencurve.families.latent.design import Design
from eigencurve.families.latent.posterior import LONGEST_STEP, Loadings, Posterior
from eigencurve.families.latent.response import Response
from eigencurve.families.latent.solver import State, solve
from eigencurve.numerics import Array
from eigencurve.numerics.eigen import spectral

MAX_RANK = 15
#: The best of all directions in noise gains about one unit of log likelihood for each parameter
#: that it has. A mode must gain this much for each, and a margin beyond that.
_PRICE, _MARGIN = 1.25, 2.0
#: Ranks are compared once a step gains less log likelihood than this, or this for each subject.
_TOLERANCE, _TOLERANCE_FOR_A_SUBJECT = 0.05, 2e-4
#: Multiples of that tolerance: on the way to a given rank, and for the last steps.
_UNCOMPARED, _FINAL = 50, 0.2
#: The rank is sought among about these many cells, but among no fewer subjects than these.
_SEARCHED_CELLS, _SEARCHED_SUBJECTS = 150_000, 800
#: Even if nothing calls for a new mode, it starts with this share of a subject's noise variance.
_LEAST_START = 0.05
#: In one of these many stretches, a fitted total is wrong if it misses by this share, by this share
#: of an average stretch's, and by these many standard errors.
_STRETCHES, _BIASED, _UNSEEN, _BEYOND_CHANCE = 8, 0.5, 0.02, 4


def fit(
    design: Design, response: Response, blocks: list[Block], least: int, rank: int | None = None
) -> tuple[State, bool]:
    """With `least` modes or more; and whether any beats the noise. Given a `rank`, neither that
    nor the kind of response is chosen."""
    cells = sum(len(block.totals) for block in blocks)
    step = min(math.ceil(cells / _SEARCHED_CELLS), max(_count(blocks) // _SEARCHED_SUBJECTS, 1))
    some = blocks[::step]
    most = min(MAX_RANK, design.factor_size, len(design.lattice), _count(some) - 1)

    def mean_alone(response: Response) -> State:
        return solve(State.first(design, response, blocks).on(some), some, _tolerance(some))

    state, stands_out = mean_alone(response), True
    if rank is not None:
        while state.rank < min(max(rank, least), most):
            state = solve(_widened(state, some), some, _UNCOMPARED * _tolerance(some))
    else:
        state, stands_out = _search(state, some, least, most)
        while (rival := state.response.rival) is not None:
            other = _search(mean_alone(rival), some, least, most)
            if _merit(other[0]) <= _merit(state) or _misses(other[0], some) > _misses(state, some):
                break
            state, stands_out = other
    if step > 1:
        return solve(state.on(blocks), blocks, _tolerance(blocks)), stands_out
    return solve(state, blocks, _FINAL * _tolerance(blocks)), stands_out


def _merit(state: State) -> float:
    return state.bound - _PRICE * state.freedom


def _misses(state: State, blocks: list[Block]) -> int:
    """In how many stretches of time the fitted counts add up to far more or less than those seen.

    Only the quadratic law keeps its means right when it is wrong, as for quiet nights between
    restless days. Another can have the higher likelihood and still triple them.
    """
    seen: list[Array] = []
    fitted: list[Array] = []
    starts = np.unique(np.arange(_STRETCHES) * blocks[0].shape[1] // _STRETCHES)
    for block, posterior in zip(blocks, state.posteriors):
        cells = state.loadings.cells(block, posterior)
        for sums, counts in (
            (seen, cells.totals),
            (fitted, cells.exposures * np.exp(cells.centre)),
        ):
            sums.append(np.add.reduceat(block.table(counts), starts, axis=1))
    errors, totals = np.vstack(fitted) - np.vstack(seen), np.vstack(seen).sum(axis=0)
    bias = np.abs(errors.sum(axis=0))
    is_real = bias > _BEYOND_CHANCE * np.linalg.norm(errors, axis=0)
    return int(np.sum(is_real & (bias > _BIASED * totals + _UNSEEN * totals.mean())))


def _count(blocks: list[Block]) -> int:
    return sum(block.shape[0] for block in blocks)


def _tolerance(blocks: list[Block]) -> float:
    return max(_TOLERANCE, _TOLERANCE_FOR_A_SUBJECT * _count(blocks))


def _search(state: State, blocks: list[Block], least: int, most: int) -> tuple[State, bool]:
    stands_out = False
    while state.rank < most:
        wider = solve(_widened(state, blocks), blocks, _tolerance(blocks))
        price = _PRICE * max(wider.freedom - state.freedom, 1) + _MARGIN
        if wider.bound - state.bound > price:
            stands_out = True
        elif state.rank >= least:
            break
        state = wider
    return state, stands_out


def profiled(
    loadings: Loadings, block: Block, posterior: Posterior, basis: Array
) -> tuple[Array, Array, Array]:
    """For a change of each subject's curve along `basis`: the slope of its log likelihood, its
    weights, and the rows H of what its own scores absorb. The information is B'WB - H'H."""
    expected = loadings.expected(block, posterior)
    weights = block.table(expected.weights)
    pairs = (loadings.factor[:, :, None] * basis[:, None]).reshape(len(basis), -1)
    overlaps = (weights @ pairs).reshape(len(weights), loadings.rank, basis.shape[1])
    absorbed = np.linalg.cholesky(posterior.covariances).mT @ overlaps
    return block.table(expected.residuals) @ basis, weights, absorbed


def _widened(state: State, blocks: list[Block]) -> State:
    """With a new mode, along which the residuals most exceed the variance expected of them."""
    design = state.design
    basis = design.basis[:, : design.factor_size]
    observed, expected = np.zeros((2, design.factor_size, design.factor_size))
    for block, posterior in zip(blocks, state.posteriors):
        slopes, weights, absorbed = profiled(state.loadings, block, posterior, basis)
        absorbed = absorbed.reshape(-1, design.factor_size)
        observed += slopes.T @ slopes
        expected += basis.T * weights.sum(axis=0) @ basis - absorbed.T @ absorbed
    shape = _best_shape(observed, expected, _count(blocks))
    column = np.zeros(len(design.roughness))
    column[: len(shape)] = shape
    column /= max(np.abs(design.basis @ column).max() / LONGEST_STEP, 1)
    penalty = min(len(shape) / (design.roughness @ column**2 + 1e-300), 1e4)
    return replace(
        state,
        coefficients=np.column_stack([state.coefficients, column]),
        penalties=np.r_[state.penalties, penalty],
        posteriors=[each.widened() for each in state.posteriors],
        bound=-np.inf,
    )


def _best_shape(observed: Array, expected: Array, count: int) -> Array:
    """Among the first few splines, or more if that pays. A variance of 1 + excess times the
    expected one gains count * (excess - log(1 + excess)) / 2."""
    from scipy.linalg import eigh

    # Approximations leave it not quite positive.
    expected = spectral(lambda values: np.maximum(values, 1e-6 * values[-1] + 1e-12), expected)
    candidates = []
    for size in np.unique(np.geomspace(3, len(observed), 7).round().astype(int)):
        ratios, shapes = eigh(observed[:size, :size], expected[:size, :size])
        excess = max(ratios[-1] - 1, _LEAST_START)
        gain = count * (excess - np.log1p(excess)) / 2 - _PRICE * size
        candidates.append((gain, shapes[:, -1] * np.sqrt(count * excess)))
    return max(candidates, key=lambda candidate: candidate[0])[1]
