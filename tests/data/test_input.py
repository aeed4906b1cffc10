import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose

import eigencurve as ec

VALUES = np.random.default_rng(0).integers(0, 50, (12, 7)).cumsum(axis=1).astype(float)
GRID = np.array([0, 1, 6, 12, 24, 36, 60.0])


def read_only(values):
    values = values.copy()
    values.flags.writeable = False
    return values


def changed(row, column, value):
    values = VALUES.copy()
    values[row, column] = value
    return values


@pytest.mark.parametrize(
    "convert",
    [
        np.ndarray.tolist,
        lambda x: x.astype(int),
        lambda x: x.astype(np.uint16),
        lambda x: x.astype(np.float32),
        np.asfortranarray,
        lambda x: x.repeat(2, axis=1)[:, ::2],
        read_only,
        np.ma.masked_invalid,
        pd.DataFrame,
        lambda x: pd.DataFrame(x).astype("Int64"),
        pl.DataFrame,
    ],
)
@pytest.mark.parametrize("copies", [1, 400])
def test_any_container_gives_the_same_fit(convert, copies):
    values = np.tile(VALUES, (copies, 1))
    model, clean = ec.fit(convert(values), GRID, 3), ec.fit(values, GRID, 3)
    assert_allclose(model.eigenvalues, clean.eigenvalues, rtol=1e-10)
    assert_allclose(clean.transform(convert(values)), clean.scores, atol=1e-8)


@pytest.mark.parametrize("unit", [1e-150, 1e150])
def test_extreme_units(unit):
    expected = ec.fit(VALUES, GRID, 3).eigenvalues * unit * unit
    assert_allclose(ec.fit(VALUES * unit, GRID, 3).eigenvalues, expected, rtol=1e-10)


@pytest.mark.parametrize(("origin", "unit"), [(2_460_000, 1), (1.7e9, 3600), (0, 1e-9)])
def test_time_in_any_unit(growth, origin, unit):
    age, heights, _ = growth
    expected = ec.fit(heights, age, 3).eigenvalues * unit
    assert_allclose(ec.fit(heights, origin + unit * age, 3).eigenvalues, expected, rtol=1e-9)


def test_dates_count_days():
    dates = pd.Timestamp("2024-01-01") + pd.to_timedelta(GRID, "D")
    assert_allclose(ec.fit(VALUES, dates).eigenvalues, ec.fit(VALUES, GRID).eigenvalues)


def test_nearly_equal_points_change_little(growth):
    age, heights, _ = growth
    model = ec.fit(np.c_[heights, heights[:, -1]], np.r_[age, 18 + 1e-12], 3)
    assert_allclose(model.eigenvalues, ec.fit(heights, age, 3).eigenvalues)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((changed(3, 2, np.inf), GRID), "infinite value in row 3, column 2"),
        ((changed(4, slice(None), np.nan), GRID), "row 4 has no observations"),
        ((VALUES, np.r_[GRID[:-1], np.nan]), "grid has NaN"),
        ((VALUES, np.r_[GRID[:-1], 6]), "repeats the point 6"),
        ((VALUES, GRID[1:]), "6 points, but each curve has 7"),
        ((VALUES.T, GRID), "transpose"),
        ((VALUES[:1], GRID), "one curve"),
        ((VALUES[0], GRID), "one curve"),
        ((np.full((5, 7), 0.1), GRID), "no variation"),
        ((np.tile(np.sin(np.arange(900.0)), (700, 1)),), "no variation"),
        (([[1, 2, 3], [1, 2]],), "differ in length"),
        (([["a", "b"], ["c", "d"]],), "must be numbers"),
        *[((VALUES, GRID, k), "n_components must") for k in (0, -1, 1.5, True, "all")],
    ],
)
def test_bad_input_is_named(arguments, message):
    with pytest.raises(ValueError, match=message):
        ec.fit(*arguments)


def test_new_data_must_suit_the_model():
    model = ec.fit(VALUES, GRID)
    with pytest.raises(ValueError, match="another grid"):
        model.transform(VALUES[:, 1:])
    with pytest.raises(ValueError, match="outside the fitted domain"):
        model.at([0, 61])
    with pytest.raises(ValueError, match="infinite value in row 1"):
        model.transform(changed(1, 1, -np.inf))
