import itertools
from functools import cache

import numpy as np
import pytest
from numpy.testing import assert_allclose

from eigencurve.alignment import kernels


def gain(table, weight, penalty, width, start, stop):
    change = np.diff(np.interp([start, stop], np.linspace(0, 1, len(table)), table))[0]
    bend = np.sqrt(stop - start) - np.sqrt(width)
    return weight * np.sign(change) * np.sqrt(abs(change)) - penalty * bend**2 / 2


def total(table, template, penalty, knots, warp):
    cells = zip(template, np.diff(knots), warp, warp[1:])
    return sum(gain(table, weight, penalty, *cell) for weight, *cell in cells)


def problem(seed, cells):
    generator = np.random.default_rng(seed)
    tables = generator.standard_normal((2, 40)).cumsum(axis=1).astype(np.float32)
    return tables, generator.standard_normal(cells).astype(np.float32), 3.0 * (seed % 2)


@pytest.mark.parametrize("seed", range(4))
def test_the_search_finds_the_best_path_on_the_lattice(seed):
    tables, template, penalty = problem(seed, 9)
    end = 9 * kernels.FINENESS
    for table, warp in zip(tables, kernels.search(tables[None], template[None], penalty)):

        @cache
        def best(i, j, table=table):
            if i == 0:
                return 0 if j == 0 else -np.inf
            return max(
                (
                    best(i - 1, j - s)
                    + gain(table, template[i - 1], penalty, 1 / 9, (j - s) / end, j / end)
                    for s in kernels.STEPS
                    if s <= j
                ),
                default=-np.inf,
            )

        assert_allclose(
            total(table, template, penalty, np.linspace(0, 1, 10), warp), best(9, end), 1e-5
        )


@pytest.mark.parametrize("seed", range(4))
def test_refinement_finds_the_best_of_all_moves(seed):
    tables, template, penalty = problem(seed, 5)
    knots = np.array([0, 0.1, 0.3, 0.45, 0.8, 1])
    strides = np.array([[0, 0.03, 0.06, 0.05, 0.07, 0]], np.float32)
    warps = np.tile(knots, (2, 1))
    kernels.refine(tables[None], template[None], penalty, knots, warps, strides)
    moves = [
        knots + np.r_[0, move, 0] * strides[0] for move in itertools.product(range(-2, 3), repeat=4)
    ]
    valid = [
        warp for warp in moves if (np.diff(warp) >= kernels.LEAST_SLOPE * np.diff(knots)).all()
    ]
    best = max(total(tables[1], template, penalty, knots, warp) for warp in valid)
    assert_allclose(total(tables[1], template, penalty, knots, warps[1]), best, 1e-5)


@pytest.mark.parametrize("seed", range(2))
def test_the_gains_of_channels_add_up(seed):
    """Three cells are few enough to try every warp."""
    (first, one, penalty), (second, other, _) = problem(seed, 3), problem(seed + 10, 3)
    tables, templates, knots = np.array([first, second]), np.array([one, other]), np.arange(4) / 3

    def both(warp):
        return total(first[1], one, penalty, knots, warp) + total(second[1], other, 0, knots, warp)

    steps = [path for path in itertools.product(kernels.STEPS, repeat=3) if sum(path) == 15]
    best = max(both(np.r_[0, np.cumsum(path)] / 15) for path in steps)
    assert_allclose(both(kernels.search(tables, templates, penalty)[1]), best, 1e-5)
    strides, warps = np.array([[0, 0.05, 0.07, 0]], np.float32), np.tile(knots, (2, 1))
    kernels.refine(tables, templates, penalty, knots, warps, strides)
    moves = itertools.product(range(-2, 3), repeat=2)
    assert_allclose(
        both(warps[1]), max(both(knots + np.r_[0, m, 0] * strides[0]) for m in moves), 1e-5
    )
