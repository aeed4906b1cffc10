"""The roles of a table's columns. Every remedy is run."""

import numpy as np
import pandas as pd
import pytest
from exports import answers, lines, numbers, written
from numpy.testing import assert_array_equal

import eigencurve as ec

WELLS = [f"{row}{column}" for row in "BD" for column in (2, 3, 4, 5)]
PLATE = numbers(13, 8)
RATES = numbers(5, 11)


def test_text_and_copies_of_the_time_beside_columns_of_curves(tmp_path):
    frame = pd.DataFrame(PLATE, columns=list("abcdefgh")).assign(phase=["light"] * 7 + ["dark"] * 6)
    frame.insert(0, "time", np.arange(13) ** 1.5)
    frame.insert(5, "time", frame["time"], allow_duplicates=True)
    for options in ({}, {"layout": "columns"}, {"time": "time"}):
        curves = ec.read(written(tmp_path, frame.to_csv(index=False)), **options)
        assert_array_equal(curves.values, PLATE.T)
        assert "'time', 'phase' left out" in curves.origin


def test_a_class_before_each_curve_is_a_covariate(tmp_path):
    values, classes = numbers(12, 30), np.arange(12) % 2 + 1
    np.savetxt(tmp_path / "train.txt", np.c_[classes, values], "%16.7e")
    curves = ec.read(tmp_path / "train.txt")
    assert_array_equal(curves.values, values)
    assert_array_equal(curves.meta["column 1"], classes)
    np.savetxt(tmp_path / "from_zero.txt", np.c_[np.zeros(12), values])
    assert ec.read(tmp_path / "from_zero.txt").values.shape == (12, 31)


def test_a_table_that_only_looks_long_can_be_variables():
    table = pd.DataFrame(
        {"site": list("aabb"), "day": [1, 2] * 2, "u": RATES[0, :4], "v": RATES[1, :4]}
    )
    u, v, variables = answers(table, "Which column is the value")
    assert_array_equal([u.values.ravel(), v.values.ravel()], RATES[:2, :4])
    assert_array_equal(variables.values, table.iloc[:, 1:])


def test_dated_rows_with_labels_are_curves_or_variables():
    table = pd.DataFrame(PLATE[:, :3], columns=["births", "deaths", "moves"])
    table.insert(0, "date", pd.date_range("2020", periods=13))
    columns, variables = answers(table.assign(weekday=table["date"].dt.day_name()), "'date' could")
    assert_array_equal(columns.values, PLATE[:, :3].T)
    assert_array_equal(variables.values, PLATE[:, :3])
    assert_array_equal(ec.read(table.assign(note=["strike"] + [None] * 12)).values, columns.values)


def test_a_covariate_is_not_the_value_for_want_of_numbers():
    table = pd.DataFrame({"id": list("aabb"), "time": [1, 2] * 2, "age": [30, 30, 41, 41]})
    with pytest.raises(ValueError, match="No column can be the value"):
        ec.read(table.assign(level=["low", "high"] * 2))


@pytest.mark.parametrize("where", [None, {"EVID": 0}, {"evid": "0.0"}, {"AMT": [0, 1]}])
def test_doses_are_no_observations(where):
    visits = pd.DataFrame({"ID": [1, 1, 2, 2], "TIME": [1, 5, 2, 7], "DV": [9.5, 4, 8, 3]})
    doses = visits.assign(TIME=visits["TIME"] - 0.5, DV=0, AMT=50, EVID=1)
    table = pd.concat([doses, visits.assign(AMT=0, EVID=0)], ignore_index=True)
    found = ec.read(table, where=where)
    assert_array_equal(found.values, visits["DV"])
    assert "4 rows left out where" in found.origin


def test_rows_and_subjects_without_values_are_left_out(tmp_path):
    rows = [["Country Name", "Code", 2000, 2001, 2002], ["Aa", "A", "", "", ""]]
    rows += [["Bb", "B", 1, 5, 2], ["Cc", "C", "..", "..", ".."], ["Dd", "D", 7, 3, 4]]
    curves = ec.read(written(tmp_path, lines([*rows, ["Ee", "E", "", "", ""]])))
    assert (list(curves.ids), list(curves.meta["Code"])) == (["Bb", "Dd"], ["B", "D"])
    assert "3 curves without values left out ('Aa', 'Cc', 'Ee')" in curves.origin
    visits = ec.read(written(tmp_path, "id,time,y\na,1,2\na,2,1\nb,1,\nc,3,5\n"))
    assert list(visits.ids) == ["a", "c"]
    assert "1 subject without values left out ('b')" in visits.origin


def test_two_labels_name_a_row_together(tmp_path):
    rows = [["", "Aland", 5.8], ["North", "Borel", 3.2], ["South", "Borel", 4.4], ["", "Cy", 9.1]]
    header = ["State", "Nation", "Lat", "3/11/21", "3/12/21", "3/13/21"]
    curves = ec.read(written(tmp_path, lines([header, *([*row, 1, 2, 3] for row in rows)])))
    assert list(curves.ids) == ["Aland", "North_Borel", "South_Borel", "Cy"]


def test_columns_are_excluded_and_the_axes_named():
    frame = pd.DataFrame(PLATE.T, WELLS, [f"{at}min" for at in range(13)])
    curves = ec.read(frame, exclude=["0min", "1MIN"], axis_label="age", value_label="mass")
    assert_array_equal(curves.values, PLATE.T[:, 2:])
    assert (curves.axes[0].label, curves.value_label) == ("age", "mass")
    assert "2 columns excluded ('0min', '1min')" in curves.origin
    with pytest.raises(ValueError, match="no column 'x'"):
        ec.read(frame, exclude="x")
    with pytest.raises(ValueError, match="No row has Z9 in the column 'id', which has 'B2'"):
        ec.read(frame, where={"id": "Z9"})


def test_either_layout_that_is_offered_is_read_as_it_says():
    frame = pd.DataFrame(RATES, columns=np.arange(11) ** 2).assign(year=range(1990, 1995))
    columns, rows = answers(frame.set_index("year"), "'year' could be the time axis")
    assert_array_equal(columns.values, RATES.T)
    assert_array_equal(rows.values, RATES)


def test_each_run_that_is_offered_is_read():
    names = [f"{joint}{at}" for joint in ("hip", "knee") for at in range(4)]
    hip, knee = answers(pd.DataFrame(PLATE, columns=names), "more than one run")
    assert_array_equal(np.c_[hip.values, knee.values], PLATE)


def test_a_misnamed_point_can_be_excluded():
    frame = pd.DataFrame(PLATE[:, :5], columns=["850", "852", "85A", "856", "858"])
    (curves,) = answers(frame, "'85A' lies among")
    assert_array_equal(curves.values, PLATE[:, [0, 1, 3, 4]])


def test_an_id_is_asked_for_among_the_columns_that_repeat():
    table = pd.DataFrame({"time": [1, 2, 1, 2], "y": [5.5, 6, 7, 8], "plot": [4, 4, 9, 9]})
    (curves,) = answers(table, "Which column is the id", layout="long")
    assert_array_equal(curves.values, [[5.5, 6], [7, 8]])


def test_a_repeated_id_is_a_subject_and_declared_gaps_are_counted():
    frame = pd.DataFrame(numbers(6, 5), columns=[f"t{at}" for at in range(5)])
    frame.iloc[2, 1] = -999
    curves = ec.read(frame.assign(id=[7, 7, 8, 8, 9, 9], visit=[1, 2] * 3), missing=-999)
    assert curves.groups.tolist() == [0, 0, 1, 1, 2, 2]
    assert "1 value taken as missing" in curves.origin
