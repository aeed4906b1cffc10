import numpy as np
import pandas as pd
import pytest
import xarray
from numpy.testing import assert_allclose, assert_array_equal
from oracles import svd_pca

import eigencurve as ec

LAT, LON = np.linspace(-80, 80, 17), np.linspace(0, 320, 17)
VALUES = np.random.default_rng(0).standard_normal((40, 17, 17)).cumsum(axis=1).cumsum(axis=2)
TIME = pd.date_range("2000", periods=40, freq="MS")
FIELD = xarray.DataArray(VALUES, {"time": TIME, "lat": LAT, "lon": LON}, name="pressure")
COSINE = np.cos(np.radians(FIELD.lat))


def test_a_latitude_gets_area_weights():
    model = ec.fit(FIELD, n_components=3)
    eigenvalues = svd_pca(VALUES.reshape(40, -1), COSINE.values.repeat(17))[0]
    assert_allclose(model.explained_variance_ratio, eigenvalues[:3] / eigenvalues.sum())
    assert "weighted by their area" in repr(model)
    assert "area" not in repr(ec.fit(FIELD, quadrature="trapezoid"))


@pytest.mark.parametrize("order", [("lat", "lon", "time"), ("lon", "time", "lat")])
def test_dimensions_are_matched_by_name(order):
    model, turned = ec.fit(FIELD, n_components=3), FIELD.transpose(*order)
    assert_allclose(ec.fit(turned, n_components=3).eigenvalues, model.eigenvalues)
    assert_allclose(model.transform(turned), model.scores)
    assert_allclose(model.transform(turned.rename(lat="latitude")), model.scores)
    assert_allclose(ec.FPCA(3).fit(FIELD).transform(turned), model.scores)
    one = turned.isel(time=5, lat=slice(None, None, -1))
    assert_allclose(model.transform(one), model.scores[5:6])
    bare = ec.fit(FIELD.drop_vars(["lat", "lon"]), n_components=3)
    assert_allclose(bare.transform(turned.drop_vars(["lat", "lon"])), bare.scores)


def test_the_samples_are_the_first_dimension_unless_that_is_space():
    stations = xarray.DataArray(VALUES[:, 0].T, {"station": np.arange(17), "time": TIME})
    assert ec.fit(stations).n_curves == 17
    assert ec.fit(stations, dim="time").n_curves == 40
    with pytest.raises(ValueError, match="Set dim to one of"):
        ec.fit(FIELD.rename(time="depth"))


def test_named_weights_may_be_zero_at_the_poles():
    field = FIELD.assign_coords(lat=np.linspace(-90, 90, 17))
    weights = np.cos(np.radians(field.lat)).round(10) * (2 + field.lat / 90)
    model = ec.fit(field, n_components=3, weights=weights[::-1])
    expected = svd_pca(VALUES[:, 1:-1].reshape(40, -1), weights.values[1:-1].repeat(17))[0]
    assert_allclose(model.eigenvalues, expected[:3])
    regression = np.tensordot(model.scores / model.eigenvalues / 39, VALUES, (0, 0))
    assert_allclose(model.components, regression, atol=1e-6)


def test_one_level_dimensions_and_other_calendars(tmp_path):
    time = xarray.date_range("2000", periods=40, freq="30D", calendar="360_day", use_cftime=True)
    field = FIELD.assign_coords(time=time).expand_dims(level=[500]).transpose("level", ..., "time")
    model = ec.fit(field, n_components=3)
    assert_allclose(model.scores, ec.fit(FIELD, n_components=3).scores)
    assert_allclose(model.transform(field), model.scores)
    ec.save(model, tmp_path / "model")
    response = xarray.DataArray(model.scores[:, 0], {"time": time})[::-1]
    assert ec.regress(ec.load(tmp_path / "model"), response).r_squared > 0.999
    assert_allclose(np.diff(ec.fit(field.isel(lon=0), dim="lat").grid), 30)


def test_results_come_back_on_the_datas_dimensions():
    model = ec.fit(FIELD, n_components=39)
    found = model.to_xarray(FIELD)
    xarray.testing.assert_allclose(found["reconstruction"], FIELD)
    assert_array_equal(found["components"].sel(mode=2, lat=-70), model.components[1, 1])
    assert found["scores"].dims == ("time", "mode")
    both = ec.fit_multivariate(xarray.Dataset({"p": FIELD, "q": FIELD.T**2}), 2).to_xarray()
    xarray.testing.assert_allclose(both["q_mean"], (FIELD.T**2).mean("time"))


@pytest.mark.parametrize("smooth", [False, True])
def test_a_short_last_axis_holds_channels(smooth):
    values = VALUES[:, :, [0, 8, 16]]
    model = ec.fit(values, n_components=2, smooth=smooth)
    assert "3 channels" in repr(model)
    assert_allclose(ec.fit(values[..., [1, 0, 2]], None, 2, smooth).eigenvalues, model.eigenvalues)
    assert_allclose(model.weights.sum(axis=0), 1)


def test_a_region_across_the_seam_keeps_its_areas():
    region = FIELD.assign_coords(lon=np.linspace(140, 220, 17))
    split = region.assign_coords(lon=(region.lon + 180) % 360 - 180).sortby("lon")
    assert_allclose(ec.fit(split).eigenvalues, ec.fit(region).eigenvalues)


def test_a_season_and_a_trend_can_be_taken_out_by_name():
    model = ec.fit(FIELD, covariates=["month", "year"])
    design = np.column_stack([np.eye(12)[TIME.month - 1], FIELD.time.dt.decimal_year])
    flat = VALUES.reshape(40, -1)
    slopes = np.linalg.lstsq(design, flat)[0][-1].reshape(17, 17)
    assert_allclose(model.to_xarray()["year_estimate"].squeeze(), slopes, atol=0.01)
    assert len(model.effects["month"].terms) == 11


def test_a_map_across_greenwich_is_drawn_in_one_piece():
    model = ec.fit(FIELD.where((FIELD.lon <= 40) | (FIELD.lon >= 280), drop=True), n_components=1)
    assert np.ravel(ec.plot.components(model))[0].get_xlim() == (-90, 50)
