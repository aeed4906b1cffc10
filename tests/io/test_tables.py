"""Finding a table among other rows, and its header. Every remedy is run."""

import numpy as np
import pytest
from exports import answers, lines, numbers, written
from numpy.testing import assert_array_equal

import eigencurve as ec

PLATE = numbers(13, 8)
RATES = numbers(5, 11)


@pytest.mark.parametrize("corner", ['"",', ""])
@pytest.mark.parametrize("grid", [np.arange(1, 14), 5 * np.arange(13) ** 2])
def test_rs_row_names_are_the_grid_of_columns(tmp_path, corner, grid):
    text = corner + lines([list("abcdefgh"), *([t, *row] for t, row in zip(grid, PLATE))])
    curves = ec.read(written(tmp_path, text), layout="columns")
    assert_array_equal(curves.values, PLATE.T)
    assert_array_equal(curves.grid, grid)


def test_a_first_curve_that_rises_is_not_taken_for_the_grid(tmp_path):
    values = numbers(12, 20)
    values[0].sort()
    as_grid, as_curve = answers(written(tmp_path, lines(values)), "could be the grid or a curve")
    assert_array_equal(as_grid.grid, values[0])
    assert_array_equal(as_curve.values, values)
    path = written(tmp_path, lines(values.T))
    as_grid, as_curve = answers(path, "could be the time axis, or a curve", layout="columns")
    assert_array_equal(as_grid.grid, values[0])
    assert_array_equal(as_curve.values, values)


@pytest.mark.parametrize("title", ["", "Examplia, Yearly rates, \tRevised: 3 May 2020;  v2\n\n"])
@pytest.mark.parametrize("last", ["10", "10+"])
def test_a_life_table(tmp_path, title, last):
    ages = [*range(10), last]
    rows = [[1990 + y, ages[a], -RATES[y, a], RATES[y, a]] for y in range(5) for a in range(11)]
    path = written(tmp_path, title + lines([["Year", "Age", "Male", "Total"], *rows], "   "))
    male, total = answers(path, "Which column is the value", id="Year")
    assert_array_equal(ec.read(path, value="Total").values, RATES)
    assert_array_equal(male.values, -RATES)
    assert_array_equal(total.values, RATES)
    assert (total.ids[0], list(total.grid)) == ("1990", list(range(11)))


@pytest.mark.parametrize("first", ["NA", "5.8"])
@pytest.mark.parametrize(
    "units", [[], [["", *"-----"]], [["", "deg", *["n"] * 4]], [["name", "(deg)", *"abcd"]]]
)
def test_a_header_of_dates_is_no_row_of_data(tmp_path, first, units):
    header = ["Nation", "Lat", *(f"3/{day}/21" for day in range(11, 15))]
    rows = [[f"n{at}", first if at == 0 else at / 2, *row] for at, row in enumerate(PLATE[:, :4])]
    curves = ec.read(written(tmp_path, lines([header, *units, *rows])))
    assert_array_equal(curves.values, PLATE[:, :4])
    assert curves.ids[0] == "n0"


@pytest.mark.parametrize("at", [5, 12, 13])
@pytest.mark.parametrize("start", [[], [1.5]])
def test_rows_of_words_do_not_part_a_table(tmp_path, at, start):
    rows = [[f"s{number}", *row] for number, row in enumerate(PLATE)]
    rows[at:at] = [[name, *start, *["n.d."] * (8 - len(start))] for name in "xy"]
    (curves,) = answers(written(tmp_path, lines([["id", *range(8)], *rows])), "has 'n.d.'")
    assert_array_equal(curves[[f"s{number}" for number in range(13)]].values, PLATE)


def test_odd_rows_after_a_blank_one_are_kept(tmp_path):
    rows = [["id", *range(8)], *([at, *row] for at, row in enumerate(PLATE))]
    curves = ec.read(written(tmp_path, lines([*rows, [], ["late", *PLATE[0]]])))
    assert_array_equal(curves.values, [*PLATE, PLATE[0]])
    curves = ec.read(written(tmp_path, lines([*rows, [13, 0.5]]).replace("\n", "\n\n")))
    assert_array_equal(curves.values[-1, :2], [0.5, np.nan])


def test_numbered_subjects_over_a_blank_corner(tmp_path):
    rows = [["", 7, 3, 9], *([at / 2, *row] for at, row in enumerate(PLATE[:, :3]))]
    curves = ec.read(written(tmp_path, lines(rows)), layout="columns")
    assert_array_equal(curves.values, PLATE[:, :3].T)
    assert list(curves.ids) == ["7", "3", "9"]


def test_a_word_after_some_rows(tmp_path):
    rows = [
        [2001 + y, m + 1, RATES[y, m], *["Provisional"] * (y == 4)]
        for y in range(5)
        for m in range(11)
    ]
    text = lines([["yyyy", "mm", "tmax"], ["degC"], *rows], "  ")
    assert_array_equal(ec.read(written(tmp_path, text), id="yyyy", time="mm").values, RATES)


def test_either_decimal_mark_that_is_offered_is_used(tmp_path):
    path = written(tmp_path, "id\t1\t2\t3\na\t1,234\t2,345\t3,456\nb\t1,111\t2,222\t3,333\n")
    comma, point = answers(path, "decimals or thousands")
    assert (comma.values[0, 0], point.values[0, 0]) == (1.234, 1234)


def test_a_first_visit_without_a_number_is_no_row_of_units(tmp_path):
    text = "id,week,ill\np1,about 0,yes\np1,1,no\np1,2,no\np2,0,no\np2,1,yes\n"
    with pytest.raises(ValueError, match="Row 2, column 'week' has 'about 0'"):
        ec.read(written(tmp_path, text))
