"""The exports of plate readers: wells, their times, and the conditions beside them."""

import numpy as np
import openpyxl
import pandas as pd
import pytest
from exports import answers, lines, numbers, written
from numpy.testing import assert_allclose, assert_array_equal

import eigencurve as ec

WELLS = [f"{row}{column}" for row in "BD" for column in (2, 3, 4, 5)]
PLATE = numbers(13, 8)
CLOCK = [f"{at // 2}:{9 + 30 * (at % 2):02d}:40" for at in range(13)]


def kinetic(values):
    return [["", "Time", "T° 595", *WELLS], *(["", t, 37.1, *row] for t, row in zip(CLOCK, values))]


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


def test_stages_that_share_a_cycle_are_not_pooled():
    rows = [[well, 1, at + 1, PLATE[at, w]] for w, well in enumerate(WELLS) for at in range(13)]
    rows += [[well, 2, 1, 0.5 * at] for well in WELLS for at in range(5)]
    table = pd.DataFrame(rows, columns=["Well", "Stage", "Cycle", "Signal"])
    first, melt, apart, pooled = answers(table, "differ in 'Stage'", id="Well", value="Signal")
    assert_array_equal(first.values, PLATE.T)
    assert (len(melt.times), len(apart), len(pooled.times)) == (40, 16, 144)
    assert "40 repeated times kept" in pooled.origin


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
