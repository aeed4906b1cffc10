"""NetCDF, Zarr, SAS, Stata, SPSS, JCAMP-DX and pipes."""

import os
import sys
import threading

import numpy as np
import pandas as pd
import pyreadstat
import pytest
import xarray
from exports import answers, lines, numbers, written
from numpy.testing import assert_allclose, assert_array_equal

import eigencurve as ec
from eigencurve.io import arrays

VALUES = numbers(12, 5, 6, digits=2)
VALUES[:, 0, 0] = np.nan
COORDINATES = {
    "time": pd.date_range("2000", periods=12, freq="MS"),
    "lat": np.linspace(-60, 60, 5),
    "lon": 10.0 * np.arange(6),
}
FIELD = xarray.DataArray(VALUES, COORDINATES, name="sst")
PACKING = {"sst": {"dtype": "int16", "scale_factor": 0.01, "add_offset": 50, "_FillValue": -32767}}
LONG = pd.DataFrame({"id": [1.0, 1, 2, 2], "time": [0.0, 1, 0, 1], "y": [0, 2.5, 3, np.nan]})


def saved(dataset, path, version=3):
    if path.suffix == ".nc":
        dataset.to_netcdf(path, encoding=PACKING)
    else:
        dataset.to_zarr(path, encoding=PACKING, zarr_format=version, consolidated=False)
    return path


@pytest.mark.parametrize("is_large", [False, True])
@pytest.mark.parametrize(("name", "version"), [("a.nc", None), ("a.zarr", 2), ("a.zarr", 3)])
def test_fill_values_packing_and_coordinates(tmp_path, monkeypatch, name, version, is_large):
    if is_large:
        monkeypatch.setattr(arrays, "_MAX_LOADED", 1)
    path = saved(FIELD.T.to_dataset(), tmp_path / name, version)
    expected = ec.fit(FIELD, n_components=3)
    for source in [path, path / "sst"] if version else [path]:
        model = ec.fit(ec.read(source), n_components=3)
        assert_allclose(model.eigenvalues, expected.eigenvalues)
        assert_array_equal(model.ids, expected.ids)


@pytest.mark.parametrize("unit", ["hour since 0000-01-01 00:00:00", "months since 1960-01-01"])
def test_times_that_make_no_dates_stay_numbers(tmp_path, unit):
    field = FIELD.assign_coords(time=("time", np.arange(12) + 0.5, {"units": unit}))
    curves = ec.read(saved(field, tmp_path / "a.nc"))
    assert_allclose(curves.values, VALUES)
    assert_array_equal(curves.ids, field["time"])
    assert f"'time' kept as numbers in {unit!r}" in curves.origin


def test_an_empty_npy_file_is_damaged(tmp_path):
    with pytest.raises(ValueError, match="damaged"):
        ec.read(written(tmp_path, "", "a.npy"))


def test_a_variable_and_a_dimension_are_asked_for(tmp_path):
    path = saved(xarray.Dataset({"sst": FIELD, "ice": -FIELD}), tmp_path / "a.nc")
    ice, sst = answers(path, "Which variable")
    assert_allclose(ice.values, -VALUES)
    assert_allclose(sst.values, VALUES)
    path = saved(FIELD.rename(time="depth").assign_coords(depth=range(12)), tmp_path / "b.nc")
    assert [len(each) for each in answers(path, "Which dimension")] == [12, 5, 6]


@pytest.mark.parametrize(
    ("name", "write"),
    [
        ("a.dta", lambda frame, path: frame.to_stata(path, write_index=False)),
        ("a.sav", pyreadstat.write_sav),
        ("a.xpt", lambda frame, path: pyreadstat.write_xport(frame, path, file_format_version=5)),
    ],
)
def test_statistical_packages(tmp_path, name, write):
    write(LONG.assign(arm=["a", "a", "b", "b"]), tmp_path / name)
    curves = ec.read(tmp_path / name)
    assert_array_equal(curves.values, [[0, 2.5], [3, np.nan]])
    assert (list(curves.ids), list(curves.meta["arm"])) == (["1", "2"], ["a", "b"])


@pytest.mark.parametrize(
    "suffix", ["dta", "sav", "xpt", "sas7bdat", "parquet", "xlsx", "nc", "npy"]
)
def test_a_file_that_is_not_what_its_name_says(tmp_path, suffix):
    with pytest.raises(ValueError, match="damaged"):
        ec.read(written(tmp_path, "x\0" + LONG.to_csv() * 20, f"a.{suffix}"))


JCAMP = """##TITLE= leaf
##JCAMP-DX= 4.24 $$ a comment
##XUNITS= 1/CM
##YUNITS= ABSORBANCE
##YFACTOR= {factor}
##FIRSTX= 400
##LASTX= 405
##NPOINTS= 6
##XYDATA= (X++(Y..Y))
400A0KT
402A4j%L
##END=
"""


@pytest.mark.parametrize("suffix", [".jdx", ".txt"])
def test_compressed_jcamp_spectra(tmp_path, suffix):
    dark = "##TITLE= dark\n##XYPOINTS= (XY..XY)\n400, 1\n405, 1\n##END=\n"
    for factor in (1, 0.5):
        written(tmp_path, JCAMP.format(factor=factor) + dark, f"scans/by {factor}{suffix}")
    curves = ec.read(tmp_path / "scans")
    assert_array_equal(curves.values, np.outer([0.5, 1], [10, 12, 14, 13, 13, 16]))
    assert (list(curves.grid), curves.value_label) == (list(range(400, 406)), "absorbance")
    assert "table 1 of 2 ('leaf'" in curves.origin
    written(tmp_path, JCAMP.format(factor=1).replace("402A4", "402A5"), f"scans/bad{suffix}")
    with pytest.raises(ValueError, match=f"bad{suffix}: The JCAMP-DX file is damaged"):
        ec.read(tmp_path / "scans")


def test_spectra_in_different_units_are_not_pooled(tmp_path):
    written(tmp_path, JCAMP.format(factor=1), "a.jdx")
    written(tmp_path, JCAMP.format(factor=1).replace("ABSORBANCE", "TRANSMITTANCE"), "b.jdx")
    with pytest.raises(ValueError, match="a.jdx has absorbance by cm-1; b.jdx has transmittance"):
        ec.read(tmp_path)


def test_nonmems_text_is_not_taken_for_stata(tmp_path):
    text = "ID TIME AMT DV\n1 0. 25 0\n1 2.0 0 17.3\n1 9 3.5 0\n1 12 0 31\n2 0 15 0\n2 3 0 9.7\n"
    assert_array_equal(ec.read(written(tmp_path, text, "a.dta")).values, [17.3, 31, 9.7])


def test_a_missing_library_names_its_extra(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "jcamp", None)
    with pytest.raises(
        ValueError, match=r"""extra 'formats': pip install "eigencurve\[formats]"."""
    ):
        ec.read(written(tmp_path, JCAMP, "a.jdx"))


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="needs named pipes")
def test_a_pipe(tmp_path, any_size):
    values = numbers(200, 5)
    os.mkfifo(tmp_path / "pipe")
    threading.Thread(target=(tmp_path / "pipe").write_text, args=[lines(values)]).start()
    assert_array_equal(ec.read(tmp_path / "pipe").values, values)
