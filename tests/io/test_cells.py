"""Numbers, times, labels and missing values, however they are written."""

import datetime
import gzip
import tarfile

import numpy as np
import openpyxl
import pandas as pd
import pytest
from exports import answers, lines, numbers, stamps, written
from numpy.testing import assert_allclose, assert_array_equal

import eigencurve as ec

VALUES = numbers(6, 4)
HEADER = ["id", 850, 852, 854, 856]
ROWS = [[f"s{at}", *row] for at, row in enumerate(VALUES.tolist())]


def grid_of(times, **options):
    table = pd.DataFrame({"id": "a", "time": times, "y": np.arange(len(times))})
    return ec.read(pd.concat([table, table.assign(id="b")], ignore_index=True), **options).axes[0]


def workbook(folder, rows, change=lambda sheet: None):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    change(book.active)
    book.save(folder / "book.xlsx")
    return folder / "book.xlsx"


@pytest.mark.parametrize(
    ("times", "options", "expected"),
    [
        (
            ["01/02/2024 10:00+01:00", "03/02/2024 10:00+01:00"],
            {"dayfirst": True},
            ["2024-02-01T09:00", "2024-02-03T09:00"],
        ),
        (["31/12/60", "31/12/75", "31/12/90"], {}, ["1960-12-31", "1975-12-31", "1990-12-31"]),
        (["31/12/98", "31/12/03"], {}, ["1998-12-31", "2003-12-31"]),
        (
            ["2024-01-01 05:00-06:00", "2024-01-01 06:00-07:00", "2024-01-01 23:00-00:00"],
            {},
            ["2024-01-01T05:00", "2024-01-01T06:00", "2024-01-01T23:00"],
        ),
        (
            ["2024-01-01 05:00-06:00", "2024-01-01 06:00-06:00"],
            {},
            ["2024-01-01T11:00", "2024-01-01T12:00"],
        ),
        (
            ["2024-01-13T10:00:00-06:00", "2024-07-13T11:00:00-05:00"],
            {},
            ["2024-01-13T16:00", "2024-07-13T16:00"],
        ),
        (
            ["2024-01-01T10:00+01:00[Europe/Paris]", "2024-07-01T10:00+02:00[Europe/Paris]"],
            {},
            ["2024-01-01T09:00", "2024-07-01T08:00"],
        ),
        (
            ["Mon Jan 15 2024 10:00:00 GMT+0100 (CET)", "Tue Jan 16 2024 10:00:00 GMT+0100 (CET)"],
            {},
            ["2024-01-15T09:00", "2024-01-16T09:00"],
        ),
        (["03.01.2023", "13.01.2023"], {}, ["2023-01-03", "2023-01-13"]),
        (["1/13/2024 12:30 AM", "1/13/2024 1:30 PM"], {}, ["2024-01-13T00:30", "2024-01-13T13:30"]),
        (
            ["5 March 2024", "06-Mar-24", "Mar 7, 2024"],
            {},
            ["2024-03-05", "2024-03-06", "2024-03-07"],
        ),
        (["2024-01-01 23:00", "2024-01-01 24:00"], {}, ["2024-01-01T23:00", "2024-01-02"]),
        (["2023Q4", "2024-Q1", "2024M02"], {}, ["2023-10-01", "2024-01-01", "2024-02-01"]),
    ],
)
def test_dates(times, options, expected):
    assert_array_equal(grid_of(times, **options).coordinates, np.array(expected, "M8[ns]"))


def test_clock_intervals_count_from_their_start():
    assert_allclose(grid_of(["05:00-06:00", "06:00-07:00", "07:00 - 08:00"]).points, [5, 6, 7])


def test_an_ambiguous_date_with_dots_is_asked_about(tmp_path):
    path = written(tmp_path, "date;a;b\n03.01.2023;1;2\n04.01.2023;2;1\n05.01.2023;3;5\n")
    day_first, month_first = answers(path, "'03.01.2023' could have its day or its month first")
    assert_allclose(np.diff(day_first.grid), 1)
    assert_allclose(np.diff(month_first.grid), [31, 30])


def test_fractions_of_a_second_stay_apart(tmp_path):
    times = pd.date_range("2024-01-01 23:59:59", periods=20, freq="100ms")
    series = pd.DataFrame({"time": times, "y": np.arange(20.0)})
    for source in (series, written(tmp_path, series.to_csv(index=False))):
        assert_array_equal(np.sort(ec.read(source, cut="day").values, axis=None)[:20], series["y"])
        assert_array_equal(ec.read(source, cut=1 / 86400).values, np.arange(20).reshape(2, 10))
    ticks = [[datetime.timedelta(seconds=at / 4), at, at**2] for at in range(5)]
    curves = ec.read(workbook(tmp_path, [["Time", "a", "b"], *ticks]))
    assert_allclose(curves.grid * 3600, np.arange(5) / 4)


@pytest.mark.parametrize(
    ("header", "grid"),
    [
        ("3M,6M,1Y,10Y", [3, 6, 12, 120]),
        ("1 Mo,6 Mo,1 Yr,30 Yr", [1, 6, 12, 360]),
        ("15m,30m,1h,2h", [15, 30, 60, 120]),
        ("1m,2m,5m,10m", [1, 2, 5, 10]),
        ("100,105,109,110+", [100, 105, 109, 110]),
        ("30.01.1970,31.01.1970,01.02.1970,02.02.1970", [29, 30, 31, 32]),
    ],
)
def test_terms_and_dates_as_headers(tmp_path, header, grid):
    curves = ec.read(written(tmp_path, f"id,{header}\n{lines(ROWS)}"))
    assert_allclose(curves.grid, grid)
    assert_array_equal(curves.values, VALUES)


def test_a_workbooks_numbers_stay_numbers(tmp_path):
    rows = [[name, 8.969, 1.25, 2.125, "1,5"] for name in "abc"]
    path = workbook(tmp_path, [HEADER, *rows])
    for options in ({}, {"decimal": ","}):
        assert_array_equal(ec.read(path, **options).values[0], [8.969, 1.25, 2.125, 1.5])


def test_numbers_beside_a_word_stay_numbers_too(tmp_path):
    rows = [[time, "1,5", "2,5"] for time in (1.125, 2.125, 3.125, "Total")]
    assert_array_equal(ec.read(workbook(tmp_path, [["time", "a", "b"], *rows])).grid[0], 1.125)


def test_a_broken_reference_is_reported(tmp_path):
    path = workbook(tmp_path, [HEADER, *ROWS, ["x", 1, "#REF!", "#N/A", 4]])
    (curves,) = answers(path, "Row 8, column '852' has '#REF!'")
    assert_array_equal(curves.values, [*VALUES, [1, np.nan, np.nan, 4]])


def test_a_hidden_sheet_is_read_only_by_name(tmp_path):
    def hide_a_larger_one(sheet):
        hidden = sheet.parent.create_sheet("raw")
        hidden.sheet_state = "hidden"
        for row in [HEADER, *ROWS * 9]:
            hidden.append(row)

    path = workbook(tmp_path, [HEADER, *ROWS], hide_a_larger_one)
    assert_array_equal(ec.read(path).values, VALUES)
    assert "hidden sheet 'raw' left out" in ec.read(path).origin
    assert [len(each) for each in answers(path, "no sheet 'x'", sheet="x")] == [6, 54]


def test_merged_cells_label_all_their_rows(tmp_path):
    groups = ["control", None, None, "dosed", None, None]
    rows = [["Spectra"], [], ["group", *HEADER], *([g, *row] for g, row in zip(groups, ROWS))]
    path = workbook(tmp_path, rows, lambda s: list(map(s.merge_cells, ["A1:F1", "A4:A6", "A7:A9"])))
    assert list(ec.read(path).meta["group"]) == ["control"] * 3 + ["dosed"] * 3


def test_long_numeric_ids_are_written_out(tmp_path):
    ids = 20240000001 + np.arange(6.0)
    frame = pd.DataFrame(VALUES, columns=HEADER[1:]).assign(id=ids)
    frame.to_excel(tmp_path / "a.xlsx", index=False)
    for source in (frame, tmp_path / "a.xlsx"):
        assert ec.read(source).ids[0] == "20240000001"


def test_missing_codes_match_by_value_and_reach_covariates(tmp_path, any_size):
    text = "id,age,arm,0,1,2\n" + "a,-999.0,unk,0.0,2,3\n0,40,b,1,0,-999\n" * 50
    curves = ec.read(written(tmp_path, text), missing=["-999", 0, "UNK"])
    assert_array_equal(curves.values[-2:], [[np.nan, 2, 3], [1, np.nan, np.nan]])
    assert_array_equal(curves.meta["age"][-2:], [np.nan, 40])
    assert list(curves.meta["arm"][-2:].isna()) == [True, False]
    assert (list(curves.ids[-2:]), list(curves.grid)) == (["a", "0"], [0, 1, 2])


@pytest.mark.parametrize("gap", [" ", "   "])
@pytest.mark.parametrize("header", [[HEADER], []])
def test_spaces_between_decimal_commas(tmp_path, header, gap):
    text = lines([*header, *ROWS], gap).replace(".", ",")
    assert_array_equal(ec.read(written(tmp_path, text)).values, VALUES)


def test_quoted_fields_full_of_semicolons(tmp_path):
    frame = pd.DataFrame(ROWS, columns=HEADER).assign(note="a;b;c;d;e;f;g;h,i")
    curves = ec.read(written(tmp_path, frame.to_csv(index=False)))
    assert_array_equal(curves.values, VALUES)
    assert curves.meta["note"][0] == "a;b;c;d;e;f;g;h,i"


@pytest.mark.parametrize(("name", "encoding"), [("東京", "shift_jis"), ("Zoë µ°", "cp1252")])
def test_older_encodings(tmp_path, name, encoding):
    curves = ec.read(written(tmp_path, lines([HEADER, [name, 1, 2, 3, 4], *ROWS]).encode(encoding)))
    assert curves.ids[0] == name
    assert "decoded as" in curves.origin


def test_spaces_that_cannot_be_told_apart_make_one_id(tmp_path):
    text = "id,time,y\nA 1,0,1\nA\u00a01,1,2\nA 1\u00a0,2,3\nB,0,4\nB\u200b,1,5\nB,2,7\n"
    assert list(ec.read(written(tmp_path, text)).ids) == ["A 1", "B"]


def test_a_tar_archive_holds_its_file(tmp_path, any_size):
    values = numbers(90, 5)
    path = written(tmp_path, lines(values))
    with tarfile.open(tmp_path / "data.tar.gz", "w:gz") as archive:
        archive.add(path, "data.csv")
    assert_array_equal(ec.read(tmp_path / "data.tar.gz").values, values)
    with pytest.raises(ValueError, match="damaged"):
        ec.read(written(tmp_path, gzip.compress(path.read_bytes())[:200], "cut.csv.gz"))


def test_a_reading_at_24_closes_its_day():
    table = pd.DataFrame({"Day": np.repeat([13, 14], 24), "Hour": np.tile(np.arange(1, 25), 2)})
    dates = "2024-01-" + table["Day"].astype(str)
    clocks = table["Hour"].astype(str) + ":00"
    for time in (
        {"t": dates + " " + clocks},
        {"d": dates, "t": clocks},
        table.assign(Year=2024, Month=1),
    ):
        days = ec.read(pd.DataFrame(time).assign(kW=np.arange(48.0)), cut="day")
        assert_array_equal(days.values, np.arange(48).reshape(2, 24))
        assert (days.ids[0], days.axes[0].extent) == ("2024-01-13", "01:00 to 24:00")


def test_days_of_a_clock_that_slips_share_a_grid():
    times = stamps(4, "15min")
    times = times - pd.to_timedelta(np.arange(len(times)) // 300, "min")
    days = ec.read(pd.DataFrame({"time": times, "y": np.arange(384.0)}), cut="day")
    assert_array_equal(days.values, np.arange(384).reshape(4, 96))
    assert "84 times moved by up to 60 s" in days.origin
