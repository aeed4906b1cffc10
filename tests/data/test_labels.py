"""Labelled input is matched by its labels."""

import datetime
import uuid

import dask.array
import netCDF4
import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.impute import SimpleImputer
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline

import eigencurve as ec

T = np.linspace(0, 1, 20)
VALUES = ec.simulation.simulate(30, T, 3, seed=0, noise=0.05)
DOSE = np.random.default_rng(1).normal(size=30)
SIGNAL = VALUES[:, 5] + np.random.default_rng(2).normal(0, 0.01, 30)
RESPONSE = SIGNAL + 5 * DOSE
NAMES = np.array([f"s{at}" for at in range(30)])
NUMBERS = np.arange(1, 31)
SHUFFLE = np.random.default_rng(3).permutation(30)
DATES = pd.date_range("2024-01-01", periods=30)
HOURS = pd.DataFrame(VALUES, columns=[f"{hour}h" for hour in range(1, 21)])


def shuffled(values, index=NAMES):
    return pd.Series(values, index).iloc[SHUFFLE]


def model_with(ids):
    return ec.fit(ec.Curves(VALUES, T, ids), n_components=3)


@pytest.mark.parametrize(
    ("ids", "response"),
    [
        (NAMES, shuffled(SIGNAL)),
        (NAMES, pd.concat([shuffled(SIGNAL), pd.Series({"extra": 1e6})])),
        (NAMES, shuffled(SIGNAL).to_dict()),
        (NAMES, shuffled(SIGNAL).to_xarray()),
        (NAMES, pd.Series(SIGNAL)),
        (NUMBERS, shuffled(SIGNAL, NUMBERS.astype(float))),
        (NUMBERS.astype(str), shuffled(SIGNAL, NUMBERS.astype(float))),
        (NUMBERS, shuffled(SIGNAL, [f"{number:04d}" for number in NUMBERS])),
        (NUMBERS[SHUFFLE], pd.Series(SIGNAL[SHUFFLE.argsort()], pd.RangeIndex(1, 31))),
        (DATES.strftime("%Y-%m-%d"), shuffled(SIGNAL, DATES)),
        (DATES, shuffled(SIGNAL, DATES.date)),
        (None, pd.Series(SIGNAL, NAMES[SHUFFLE])),
    ],
)
def test_a_response_finds_its_curves(ids, response):
    expected = ec.regress(model_with(None), SIGNAL).coefficients
    assert_allclose(ec.regress(model_with(ids), response).coefficients, expected)


@pytest.mark.parametrize(
    ("ids", "response", "message"),
    [
        (NAMES, shuffled(SIGNAL).rename({"s7": "s77"}), "no row for 's7'"),
        (["007", *NUMBERS[1:].astype(str)], pd.Series(SIGNAL, NUMBERS), "no row for '007'"),
        (NAMES, pd.concat([shuffled(SIGNAL), pd.Series({"s3": 0.0})]), "several rows for 's3'"),
        (NAMES, pd.Series(SIGNAL).sort_values(), "no row for 's0'"),
    ],
)
def test_a_table_that_lacks_or_repeats_an_id_is_refused(ids, response, message):
    with pytest.raises(ValueError, match=message):
        ec.regress(model_with(ids), response)


def test_one_row_serves_all_of_a_subjects_curves():
    ids = NAMES[np.arange(30) // 3]
    fit = ec.regress(model_with(ids), pd.Series(DOSE[:10], NAMES[:10])[::-1])
    assert_allclose(fit.fitted_values + fit.residuals, DOSE[:10].repeat(3))
    assert_array_equal(ec.Curves(VALUES, T, ids)["s2"].values, VALUES[6:9])


@pytest.mark.parametrize("wrap", [pd.Series.to_frame, lambda series: {"dose": series}])
def test_predictions_match_covariates_as_the_fit_does(wrap):
    curves, covariates = ec.Curves(VALUES, T, NAMES), wrap(shuffled(DOSE).rename("dose"))
    fit = ec.regress(model_with(NAMES), shuffled(RESPONSE), covariates)
    assert fit.r_squared > 0.999
    assert_allclose(fit.predict(curves[10:], covariates), fit.fitted_values[10:])
    regressor = ec.FPCRegressor(3).fit(curves, shuffled(RESPONSE), covariates)
    assert_allclose(
        regressor.score(curves, shuffled(RESPONSE), covariates=covariates), fit.r_squared
    )


def test_rows_picked_alike_from_curves_and_their_table_stay_together():
    table = pd.DataFrame({"id": NAMES, "y": SIGNAL}, 100 + np.arange(30))
    curves = ec.Curves(VALUES, T, table["id"], table)
    for response in (table["y"], pd.Series(SIGNAL)):
        assert (
            cross_val_score(ec.FPCRegressor(3), curves, response, error_score="raise").min() > 0.98
        )


def test_meta_is_matched_by_its_index_or_its_column_of_ids():
    table = pd.DataFrame({"id": NAMES, "dose": DOSE}).iloc[SHUFFLE]
    for meta in (table.set_index("id"), table.reset_index(drop=True)):
        assert_array_equal(ec.Curves(VALUES, T, NAMES, meta).meta["dose"], DOSE)
        visits = ec.SparseCurves(NAMES.repeat(20), np.tile(T, 30), VALUES.ravel(), meta)
        assert_array_equal(visits[::-1].meta["dose"], DOSE[::-1])


def test_colours_masks_and_clusters_follow_the_ids():
    curves, model = ec.Curves(VALUES, T, NAMES), model_with(NAMES)
    assert_array_equal(ec.plot.scores(model, shuffled(DOSE)).collections[0].get_array(), DOSE)
    assert_array_equal(curves[shuffled(DOSE) > 0].ids, NAMES[DOSE > 0])
    groups = ec.clustering.kmeans_scores(model, 3)
    assert_array_equal(ec.clustering.labels_of(groups, curves[SHUFFLE]), groups["cluster"][SHUFFLE])


@pytest.mark.parametrize(
    "names", [HOURS.columns, [f"ch{at}" for at in range(20)], list("abcdefghijklmnopqrst"), 850 + T]
)
def test_new_columns_are_matched_by_name_after_a_given_grid(names):
    frame = pd.DataFrame(VALUES, columns=names)
    model = ec.fit(frame, T**2, 3)
    assert_allclose(model.transform(frame.iloc[:, ::-1]), model.scores)
    assert_allclose(model.transform(frame.iloc[3, ::-1]), model.scores[3:4])
    with pytest.raises(ValueError, match="another grid"):
        model.transform(frame.set_axis([f"other{at}" for at in range(20)], axis=1))


def test_another_unit_is_refused():
    with pytest.raises(ValueError, match="in 'h', but this data's is in 'min'"):
        ec.fit(HOURS).transform(HOURS.rename(columns=lambda name: name.replace("h", "min")))


def test_variables_are_matched_by_id():
    first, second = ec.Curves(VALUES, T, NAMES), ec.Curves(VALUES**2, T, NAMES)
    expected = ec.fit_multivariate({"a": first, "b": second}, 3)
    mixed = {"a": first, "b": second[SHUFFLE]}
    assert_allclose(ec.fit_multivariate(mixed, 3).scores, expected.scores)
    assert_allclose(expected.transform(mixed), expected.scores)
    assert "'b' also has 's0'" in repr(ec.fit_multivariate({"a": first[1:], "b": second}))
    with pytest.raises(ValueError, match="'b' is matched.*no row for 's0'"):
        ec.fit_multivariate({"a": first, "b": second[1:]})
    columns = {"u": pd.Series(SIGNAL, NAMES), "v": shuffled(RESPONSE)}
    assert_allclose(ec.pca(columns).scores, ec.pca(np.c_[SIGNAL, RESPONSE]).scores)


def in_netcdf(masked):
    file = netCDF4.Dataset(f"{uuid.uuid4()}.nc", "w", diskless=True)
    for name, size in zip("nm", masked.shape):
        file.createDimension(name, size)
    variable = file.createVariable("values", float, ("n", "m"), fill_value=-999)
    variable[:] = masked
    return variable


@pytest.mark.parametrize("wrap", [list, lambda x: dask.array.from_array(x, (7, -1)), in_netcdf])
def test_masks_are_gaps(wrap):
    hidden = np.random.default_rng(0).random(VALUES.shape) < 0.02
    masked, gappy = (
        np.ma.array(np.where(hidden, -999, VALUES), mask=hidden),
        np.where(hidden, np.nan, VALUES),
    )
    expected = ec.fit(gappy, T, 3)
    assert_allclose(ec.fit(wrap(masked), T, 3).eigenvalues, expected.eigenvalues)
    assert_allclose(expected.transform(wrap(masked)), expected.scores)
    assert_allclose(ec.FPCA(3, T).fit_transform(wrap(masked)), expected.scores)


@pytest.mark.parametrize("wrap", [lambda x: x, lambda x: {"dose": x}])
def test_a_masked_covariate_is_missing(wrap):
    with pytest.raises(ValueError, match="NaN at position 4"):
        ec.regress(model_with(None), RESPONSE, wrap(np.ma.array(DOSE, mask=np.arange(30) == 4)))


def test_periods_are_times_as_dates_are():
    months = pd.period_range("2020-01", periods=20, freq="M")
    model = ec.fit(pd.DataFrame(VALUES.T, months, NAMES))
    assert_array_equal(model.ids, NAMES)
    assert_allclose(model.eigenvalues, ec.fit(VALUES, months.to_timestamp()).eigenvalues)
    assert ec.fit(HOURS[:20].set_index(months)).ids[1] == "2020-02"


def test_an_unnamed_index_gives_ids_or_the_grid():
    index = 1001 + 7 * np.arange(30)
    assert_array_equal(ec.read(HOURS.set_index(index)).ids, index)
    assert_array_equal(ec.read(pd.DataFrame(VALUES, index), layout="columns").grid, index)


def test_a_clock_runs_past_midnight_and_keeps_fractions_of_a_second():
    night = [datetime.time((22 + at // 2) % 24, 30 * (at % 2)) for at in range(20)]
    assert_allclose(ec.fit(VALUES, night).grid, 22 + np.arange(20) / 2)
    assert_allclose(ec.fit(VALUES, night[::-1]).grid, 31.5 - np.arange(20) / 2)
    model = ec.fit(VALUES, night)
    assert_allclose(model.trajectories(VALUES[:1], night[-2:]).fitted, VALUES[:1, -2:], atol=0.2)
    ticks = ec.Axis.of([datetime.time(0, 0, 0, 50_000 * at) for at in range(20)])
    assert_allclose(ticks.points * 3600, 0.05 * np.arange(20))
    assert ticks.show(ticks.points[:3]) == ["00:00", "00:00:00.05", "00:00:00.1"]


def test_names_that_scikit_learn_made_up_are_no_grid():
    pipeline = make_pipeline(SimpleImputer(), ec.FPCA(3))
    expected = pipeline.fit_transform(VALUES)
    pipeline.set_output(transform="pandas")
    assert_allclose(pipeline.fit_transform(VALUES), expected)
    assert_allclose(pipeline.transform(VALUES), expected)


def test_an_estimator_uses_every_row_and_column():
    frame = pd.DataFrame(
        VALUES[:, :6], [*NAMES[:-1], "Total"], ["a1", "a2", "a3", "min", "mean", "b"]
    )
    estimator = ec.FPCA(2).fit(frame)
    assert_allclose(estimator.transform(frame), ec.fit(VALUES[:, :6], None, 2).scores)
    with pytest.raises(ValueError, match="'total' cannot lie on the grid"):
        ec.FPCA().fit(HOURS.assign(total=SIGNAL))


def test_a_summary_row_that_a_fit_leaves_out_is_said():
    assert "'Total' left out" in repr(ec.fit(HOURS.set_axis([*NAMES[:-1], "Total"])))


def test_coefficients_of_a_scaled_model_are_per_unit():
    table = VALUES[:, [0, 7, 13]] * [1, 100, 1e-3]
    fit = ec.regress(ec.pca(table, 3, scale=True), RESPONSE)
    plain = ec.regress(ec.pca(table, 3), RESPONSE)
    assert_allclose(fit.beta, np.linalg.lstsq(np.c_[np.ones(30), table], RESPONSE)[0][1:])
    assert_allclose(fit.band(), plain.band())


def test_results_come_back_as_frames():
    model = ec.fit(HOURS.set_axis(NAMES), n_components=2)
    scores, components, variance = model.to_pandas()
    assert scores.loc["s4", "score_2"] == model.scores[4, 1]
    assert components.loc[3.0, "component_1"] == model.components[0, 2]
    assert variance.loc[2, "eigenvalue"] == model.eigenvalues[1]
    assert list(model.to_pandas(HOURS.set_axis(NAMES)[5:7]).scores.index) == ["s5", "s6"]
    paths = model.trajectories(HOURS.set_axis(NAMES))
    assert paths.to_pandas().loc[("s1", 4.0), "upper"] == paths.upper[1, 3]


def test_a_sorted_part_of_the_curves_own_frame_is_matched():
    model = ec.fit(HOURS, n_components=3)
    expected = ec.regress(model, SIGNAL).coefficients
    assert_allclose(ec.regress(model, pd.Series(SIGNAL).sort_values()).coefficients, expected)


@pytest.mark.parametrize(("ids", "name"), [(NAMES, "plot"), (NUMBERS, "ID"), (NUMBERS, "patient")])
@pytest.mark.parametrize("kind", [pd.DataFrame, pl.DataFrame, dict])
def test_a_column_of_ids_matches_a_table_and_is_no_covariate(ids, name, kind):
    def table(**columns):
        return kind({key: values[SHUFFLE] for key, values in {name: ids, **columns}.items()})

    fit = ec.regress(model_with(ids), table(y=RESPONSE), table(dose=DOSE))
    assert_allclose(fit.coefficients, ec.regress(model_with(None), RESPONSE, DOSE).coefficients)
    assert_array_equal(ec.Curves(VALUES, T, ids)[table(keep=DOSE > 0)].ids, ids[DOSE > 0])


PAIRS = pd.MultiIndex.from_arrays([NAMES, ["a", "b"] * 15], names=["id", "arm"])


@pytest.mark.parametrize(
    ("own", "other"), [(NAMES, None), (NUMBERS, None), (None, NAMES), (PAIRS, PAIRS)]
)
def test_cross_validation_needs_ids_on_neither_side(own, other):
    frame, response = pd.DataFrame(VALUES, own, HOURS.columns), pd.Series(SIGNAL, other)
    assert cross_val_score(ec.FPCRegressor(3), frame, response, error_score="raise").min() > 0.98


def test_numbered_columns_and_labelled_scores_can_be_reordered():
    frame = pd.DataFrame(VALUES)
    estimator = ec.FPCA(3, T).fit(frame)
    assert_allclose(estimator.transform(frame.iloc[:, ::-1]), estimator.model_.scores)
    named = frame.add_prefix("x")
    model = ec.pca(named, 3)
    assert_allclose(model.transform(named.iloc[:, ::-1]), model.scores)
    for scores in (model.to_pandas().scores.iloc[:, ::-1], model.to_xarray()["scores"].T):
        assert_allclose(model.inverse_transform(scores), model.reconstruct(VALUES))
