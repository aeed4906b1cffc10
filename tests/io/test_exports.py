"""Finding the table in an export, and the roles of its columns. Every remedy is run."""

import numpy as np
import openpyxl
import pandas as pd
import pytest
from exports import answers, lines, numbers, stamps, written
from numpy.testing import assert_allclose, assert_array_equal

import eigencurve as ec

WELLS = [f"{row}{column}" for row in "BD" for column in (2, 3, 4, 5)]
PLATE = numbers(13, 8)
CLOCK = [f"{at // 2}:{9 + 30 * (at % 2):02d}:40" for at in range(13)]
NM = 400 + 10 * np.arange(31)
SPECTRA = numbers(3, 31)
LOAD = numbers(4, 48)
STAMPS = stamps(4)
RATES = numbers(5, 11)


def kinetic(values):
    return [["", "Time", "T° 595", *WELLS], *(["", t, 37.1, *row] for t, row in zip(CLOCK, values))]


def folder_of(tmp_path, text, suffix=".txt"):
    for at, spectrum in enumerate(SPECTRA):
        written(tmp_path, text(spectrum), f"scans/s{at}{suffix}")
    return tmp_path / "scans"


def test_a_plate_readers_temperature_is_no_curve(tmp_path):
    curves = ec.read(written(tmp_path, lines([["Reader", "Bench 2"], [], *kinetic(PLATE)])))
    assert_array_equal(curves.values, PLATE.T)
    assert (list(curves.ids), curves.axes[0].extent) == (WELLS, "00:09:40 to 06:09:40")
    assert "'T° 595' left out" in repr(ec.fit(curves))


def test_a_plate_map_and_two_kinetic_tables(tmp_path):
    book = openpyxl.Workbook()
    plate_map = [["Layout"], ["", "", 1, 2, 3], ["", "A", "S1", "S2", "S3"], ["", "B", *"xyz"], []]
    for row in [*plate_map, ["Density"], *kinetic(PLATE), [], ["Glow"], *kinetic(PLATE + 9)]:
        book.active.append(row)
    book.save(tmp_path / "plate.xlsx")
    density, glow = answers(tmp_path / "plate.xlsx", r"several tables \(1: 'Density', rows 8 to 20")
    assert_array_equal(density.values, PLATE.T)
    assert_allclose(glow.values, PLATE.T + 9)
    assert "table 2 of 2 ('Glow'" in ec.read(tmp_path / "plate.xlsx", table="glow").origin
    assert len(answers(tmp_path / "plate.xlsx", "no table '3'", table=3)) == 2


@pytest.mark.parametrize("first", ["Cycle", "Read"])
def test_wells_are_curves_and_no_runs_of_points(tmp_path, first):
    rows = [[first, *WELLS], *([at + 1, *row] for at, row in enumerate(PLATE))]
    assert_array_equal(ec.read(written(tmp_path, lines(rows))).values, PLATE.T)


def test_time_may_follow_the_wells():
    plate = pd.DataFrame(PLATE[:, :6], columns=["H3", "H2", "H1", "G3", "G2", "G1"])
    assert_array_equal(ec.read(plate.assign(Time=CLOCK)).values, PLATE[:, :6].T)


def test_text_and_copies_of_the_time_beside_columns_of_curves(tmp_path):
    frame = pd.DataFrame(PLATE, columns=list("abcdefgh")).assign(phase=["light"] * 7 + ["dark"] * 6)
    frame.insert(0, "time", np.arange(13) ** 1.5)
    frame.insert(5, "time", frame["time"], allow_duplicates=True)
    for options in ({}, {"layout": "columns"}, {"time": "time"}):
        curves = ec.read(written(tmp_path, frame.to_csv(index=False)), **options)
        assert_array_equal(curves.values, PLATE.T)
        assert "'time', 'phase' left out" in curves.origin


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


def test_a_class_before_each_curve_is_a_covariate(tmp_path):
    values, classes = numbers(12, 30), np.arange(12) % 2 + 1
    np.savetxt(tmp_path / "train.txt", np.c_[classes, values], "%16.7e")
    curves = ec.read(tmp_path / "train.txt")
    assert_array_equal(curves.values, values)
    assert_array_equal(curves.meta["column 1"], classes)
    np.savetxt(tmp_path / "from_zero.txt", np.c_[np.zeros(12), values])
    assert ec.read(tmp_path / "from_zero.txt").values.shape == (12, 31)


def test_a_loggers_settings_are_no_header(tmp_path):
    settings = [["Name:", "Motion", "Light"], [], ["Bins:", 0, 0], []]
    path = written(tmp_path, lines([*settings, *zip(STAMPS, LOAD.ravel(), -LOAD.ravel())]))
    _, motion, light = answers(path, "series of one kind", cut="day")
    assert_array_equal([motion.values, light.values], [LOAD, -LOAD])


def test_a_meters_records(tmp_path):
    rows = [[100, "FORMAT", 202201010000, "RETAILER", ""]]
    for channel, days in (("E1", LOAD), ("B1", LOAD + 1)):
        rows.append([200, "SITE01", "E1B1", channel, channel, "N1", "M77", "kWh", 30, ""])
        for at, day in enumerate(np.r_[days, days[:1]]):
            rows.append([300, 20220301 + at, 0, *day, "A", "", "", 20220310000000, ""])
    used, returned = answers(written(tmp_path, lines([*rows, [900]])), "several tables")
    assert_array_equal(used.values[:4, 1:], LOAD)
    assert_allclose(returned.values[:4, 1:], LOAD + 1)
    assert used.ids[0] == "20220301"


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("Spectrometer export\nIntegration (ms): 40\n>>>>>Start<<<<<\n", ">>>>>End<<<<<\n"),
        ("Title\tleaf\nPoints\t31\nFirst\t400\n", "\nMax\t3\nOperator\tme\n"),
        ("".join(f"Setting {at}\t{at}\n" for at in range(99)) + "nm\tcounts\n", ""),
        ("# a leaf\n# nm\tcounts\n", "# done\n"),
    ],
)
def test_text_around_each_spectrum(tmp_path, before, after):
    curves = ec.read(folder_of(tmp_path, lambda y: before + lines(zip(NM, y), "\t") + after))
    assert_array_equal(curves.values, SPECTRA)
    assert_array_equal(curves.grid, NM)


def test_blocks_of_a_spectrum_are_not_averaged(tmp_path):
    def blocks(y):
        return "".join(f"##TITLE= {k}\n{lines(zip(NM, y * k))}##END=\n" for k in (1, 2))

    sample, lamp = answers(folder_of(tmp_path, blocks), "s0.txt: There are several tables")
    assert_array_equal(sample.values, SPECTRA)
    assert_array_equal(lamp.values, 2 * SPECTRA)


@pytest.mark.parametrize("suffix", [".Absorbance", ".001", ""])
def test_a_folder_of_any_extension(tmp_path, suffix):
    folder = folder_of(tmp_path, lambda y: lines(zip(NM, y)), suffix)
    written(folder, "What we did", "notes.txt")
    curves = ec.read(folder)
    assert_array_equal(curves.values, SPECTRA)
    assert "1 other file left out (.txt)" in curves.origin


def test_a_folders_files_with_several_values(tmp_path):
    folder = folder_of(tmp_path, lambda y: lines([["nm", "raw", "dark"], *zip(NM, y, -y)]))
    raw, dark = answers(folder, "Which column is the value")
    assert_array_equal(raw.values, SPECTRA)
    assert_array_equal(dark.values, -SPECTRA)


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


def test_a_covariate_is_not_the_value_for_want_of_numbers():
    table = pd.DataFrame({"id": list("aabb"), "time": [1, 2] * 2, "age": [30, 30, 41, 41]})
    with pytest.raises(ValueError, match="No column can be the value"):
        ec.read(table.assign(level=["low", "high"] * 2))


def test_numbered_subjects_over_a_blank_corner(tmp_path):
    rows = [["", 7, 3, 9], *([at / 2, *row] for at, row in enumerate(PLATE[:, :3]))]
    curves = ec.read(written(tmp_path, lines(rows)), layout="columns")
    assert_array_equal(curves.values, PLATE[:, :3].T)
    assert list(curves.ids) == ["7", "3", "9"]


def test_years_and_months(tmp_path):
    rows = [[2001 + y, m + 1, RATES[y, m]] for y in range(5) for m in range(11)]
    path = written(tmp_path, lines([["YR", "MON", "LEVEL"], *rows], " "))
    assert_array_equal(ec.read(path).values, RATES)
    assert_array_equal(ec.read(path, time=["YR", "MON"], cut="year").values, RATES)


def test_a_word_after_some_rows(tmp_path):
    rows = [
        [2001 + y, m + 1, RATES[y, m], *["Provisional"] * (y == 4)]
        for y in range(5)
        for m in range(11)
    ]
    text = lines([["yyyy", "mm", "tmax"], ["degC"], *rows], "  ")
    assert_array_equal(ec.read(written(tmp_path, text), id="yyyy", time="mm").values, RATES)


def test_a_date_in_three_columns(tmp_path):
    dates = pd.date_range("2015-01-01", "2016-12-31")
    rows = [[d.year, f"{d.month:02d}", d.day, at / 4, f"f{at}"] for at, d in enumerate(dates)]
    header = [["Year", "Month", "Day", "Area", "Origin"], ["YYYY", "MM", "DD", "km2", "file"]]
    path = written(tmp_path, lines([*header, *rows], ", "))
    assert len(answers(path, "one long series", value="Area")) == 2
    weeks, years = answers(path, "one long series")
    assert_array_equal(weeks.values[1], np.arange(4, 11) / 4)
    assert_array_equal(years.values[1], np.arange(365, 731) / 4)
    (whole,) = answers(path, "only a part of the date", time="Day", cut="year")
    assert_array_equal(whole.values, years.values)


def test_the_last_and_longest_of_several_tables(tmp_path):
    summary = [["Kind", "From", "Length", "Mean"], *(["REST", "13/04/2022", 480, 5.1],) * 3]
    epochs = zip(range(1, 193), STAMPS.strftime("%d/%m/%Y"), STAMPS.time, LOAD.ravel())
    rows = [
        ["Logger"],
        [],
        *summary,
        [],
        ["Epochs"],
        ["Line", "Date", "Time", "Count"],
        [],
        *epochs,
    ]
    for options in ({}, {"time": "Time", "value": "Count"}, {"time": ["Date", "Time"]}):
        days = ec.read(written(tmp_path, lines(rows)), cut="day", **options)
        assert_array_equal(days.values, LOAD)
        assert "table 2 of 2" in days.origin


def test_a_sensors_settings_and_states(tmp_path):
    settings = [[1, "", "Name", "Sample", ""], [2, "", "Alert", "", 180]]
    states = np.where(STAMPS.hour < 7, "asleep", "awake")
    readings = zip(range(3, 195), STAMPS, states, [""] * 192, LOAD.ravel())
    rows = [["Index", "Timestamp", "Event", "Patient Info", "Glucose"], *settings, *readings]
    days = ec.read(written(tmp_path, lines(rows, "\t")), cut="day")
    assert_array_equal(days.values, LOAD)
    assert "2 rows without a time left out" in days.origin


def test_the_value_before_two_times():
    table = pd.DataFrame({"Use": LOAD.ravel(), "Start": STAMPS, "End": STAMPS.shift(1)})
    start, end = answers(table, "Which column is the time", cut="day")
    assert_array_equal(start.values, LOAD)
    assert_array_equal(end.values[1, 1:], LOAD[1, :-1])


def test_unlike_channels_are_not_pooled():
    table = pd.DataFrame({"time": STAMPS, "steps": LOAD.ravel(), "pulse": LOAD.ravel() + 30})
    both, steps, pulse = answers(table, "series of one kind", cut="day")
    assert_array_equal(both.values, [*LOAD, *(LOAD + 30)])
    assert_array_equal(steps.values, LOAD)
    assert_array_equal(pulse.values, LOAD + 30)
    assert len(ec.read(table.set_axis(["time", "MT_1", "MT_2"], axis=1), cut="day")) == 8


def test_kinds_of_reading_in_a_series_are_not_averaged():
    table = pd.DataFrame({"id": "m", "time": STAMPS, "kW": LOAD.ravel(), "flow": "in"})
    table = pd.concat([table, table.assign(kW=0.0, flow="out")], ignore_index=True)
    inward, outward, apart, pooled = answers(table, "differ in 'flow'", cut="day")
    assert_array_equal(inward.values, LOAD)
    assert_array_equal(apart.values, [*LOAD, *outward.values])
    assert_array_equal(pooled.values, LOAD / 2)
    assert "192 readings averaged" in pooled.origin


def test_stages_that_share_a_cycle_are_not_pooled():
    rows = [[well, 1, at + 1, PLATE[at, w]] for w, well in enumerate(WELLS) for at in range(13)]
    rows += [[well, 2, 1, 0.5 * at] for well in WELLS for at in range(5)]
    table = pd.DataFrame(rows, columns=["Well", "Stage", "Cycle", "Signal"])
    first, melt, apart, pooled = answers(table, "differ in 'Stage'", id="Well", value="Signal")
    assert_array_equal(first.values, PLATE.T)
    assert (len(melt.times), len(apart), len(pooled.times)) == (40, 16, 144)
    assert "40 repeated times kept" in pooled.origin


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


def test_either_decimal_mark_that_is_offered_is_used(tmp_path):
    path = written(tmp_path, "id\t1\t2\t3\na\t1,234\t2,345\t3,456\nb\t1,111\t2,222\t3,333\n")
    comma, point = answers(path, "decimals or thousands")
    assert (comma.values[0, 0], point.values[0, 0]) == (1.234, 1234)


def test_an_id_is_asked_for_among_the_columns_that_repeat():
    table = pd.DataFrame({"time": [1, 2, 1, 2], "y": [5.5, 6, 7, 8], "plot": [4, 4, 9, 9]})
    (curves,) = answers(table, "Which column is the id", layout="long")
    assert_array_equal(curves.values, [[5.5, 6], [7, 8]])


def test_a_plate_with_a_row_for_each_well_has_its_times_above_it(tmp_path):
    seconds, rows = 836.8 * np.arange(13), [["Gain", "", "", "", 100], []]
    for title, scale in [("OD", 1), ("Green", 900)]:
        rows += [[title], ["Cycle Nr.", *range(1, 21)], ["Time [s]", *seconds]]
        rows += [
            ["Temp. [°C]", *[30.1] * 13],
            *([w, *v] for w, v in zip(WELLS, PLATE.T * scale)),
            [],
        ]
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    book.save(tmp_path / "plate.xlsx")
    curves = ec.read(tmp_path / "plate.xlsx", table="Green", exclude="B2")
    assert curves.ids.tolist() == WELLS[1:]
    assert_allclose(curves.grid, seconds)
    assert_allclose(curves.values, 900 * PLATE.T[1:])


@pytest.mark.parametrize("turned", [False, True])
def test_a_run_that_was_stopped_early_loses_its_padding_and_its_temperature(tmp_path, turned):
    rows = [["Time", "T OD:600", *WELLS], *([t, 37.1, *row] for t, row in zip(CLOCK, PLATE))]
    rows += [["0:00:00", 0.0, *[""] * 8]] * 4
    curves = ec.read(written(tmp_path, lines(list(zip(*rows)) if turned else rows)))
    assert curves.ids.tolist() == WELLS
    assert_allclose(curves.values, PLATE.T)
    assert "4 empty times left out" in curves.origin


def test_headers_in_hours_and_minutes(tmp_path):
    header = ["well", "0 h", "0 h 45 min", "1 h 30 min", "2 h 15 min", "3 h"]
    curves = ec.read(
        written(tmp_path, lines([header, *([w, *v] for w, v in zip(WELLS, PLATE.T[:, :5]))]))
    )
    assert_allclose(curves.grid, 0.75 * np.arange(5))


def monitors(phase):
    times = pd.date_range(f"2024-03-01 00:{phase:02d}", periods=4 * 96, freq="15min")
    hours = np.asarray(times.hour + times.minute / 60)
    levels = np.arange(12).repeat(96)
    frame = pd.DataFrame({"id": np.repeat(["a", "b", "c"], 4 * 96), "time": np.tile(times, 3)})
    return frame.assign(glucose=100 + levels * np.tile(np.sin(hours / 4), 3))


def test_monitors_are_cut_into_the_days_of_their_subjects():
    with pytest.raises(ValueError, match="Set cut to 'day', or layout to 'long'"):
        ec.read(monitors(3))
    days = ec.read(monitors(3), cut="day")
    assert_array_equal(days.groups, np.arange(12) // 4)
    assert ec.read(monitors(3), cut="day", where={"id": "a"}).roster.serial
    assert_array_equal(ec.read(monitors(3), cut="day", subjects=False).groups, np.arange(12))
    assert ec.read(monitors(3), cut="12h").values.shape == (24, 48)


def test_a_device_whose_clock_is_less_than_a_step_off_is_scored():
    model = ec.fit(ec.read(monitors(3), cut="day"))
    assert_allclose(model.transform(ec.read(monitors(11), cut="day")), model.scores, atol=0.02)


def test_a_repeated_id_is_a_subject_and_declared_gaps_are_counted():
    frame = pd.DataFrame(numbers(6, 5), columns=[f"t{at}" for at in range(5)])
    frame.iloc[2, 1] = -999
    curves = ec.read(frame.assign(id=[7, 7, 8, 8, 9, 9], visit=[1, 2] * 3), missing=-999)
    assert curves.groups.tolist() == [0, 0, 1, 1, 2, 2]
    assert "1 value taken as missing" in curves.origin


def test_one_spectrum_on_a_shifted_grid_is_interpolated(tmp_path):
    grid, heights = np.arange(200.0), np.array([1.0, 4, 2, 7, 5, 3])
    for at, height in enumerate(heights):
        own = grid - 0.01 * (at == 2)
        written(tmp_path, lines(list(zip(own, height * np.sin(own / 30)))), f"scans/s{at}.txt")
    model = ec.fit(ec.read(tmp_path / "scans"))
    assert_allclose(model.mean, heights.mean() * np.sin(model.grid / 30), atol=0.01)
