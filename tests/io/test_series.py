"""The exports of loggers, meters and monitors: long series that are cut into periods."""

import numpy as np
import pandas as pd
import pytest
from exports import answers, lines, numbers, stamps, written
from numpy.testing import assert_allclose, assert_array_equal

import eigencurve as ec

LOAD = numbers(4, 48)
STAMPS = stamps(4)
RATES = numbers(5, 11)


def monitors(phase):
    times = pd.date_range(f"2024-03-01 00:{phase:02d}", periods=4 * 96, freq="15min")
    hours = np.asarray(times.hour + times.minute / 60)
    levels = np.arange(12).repeat(96)
    frame = pd.DataFrame({"id": np.repeat(["a", "b", "c"], 4 * 96), "time": np.tile(times, 3)})
    return frame.assign(glucose=100 + levels * np.tile(np.sin(hours / 4), 3))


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


def test_years_and_months(tmp_path):
    rows = [[2001 + y, m + 1, RATES[y, m]] for y in range(5) for m in range(11)]
    path = written(tmp_path, lines([["YR", "MON", "LEVEL"], *rows], " "))
    assert_array_equal(ec.read(path).values, RATES)
    assert_array_equal(ec.read(path, time=["YR", "MON"], cut="year").values, RATES)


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


def test_a_yes_or_no_that_changes_once_names_no_subjects():
    closed = np.where(STAMPS.day > 14, "yes", "no")
    days = ec.read(pd.DataFrame({"time": STAMPS, "kW": LOAD.ravel(), "closed": closed}), cut="day")
    assert days.roster.serial
    assert days.meta["closed"].tolist() == ["no", "no", "yes", "yes"]
