import pickle

import numpy as np
import pytest
from judges import faults
from methods import CASES, fitted
from numpy.testing import assert_allclose, assert_array_equal
from pinned import STORED, data_of
from suites import robust as suite

import eigencurve as ec

T = np.linspace(0, 1, 50)


def test_training_curves_are_measured_by_a_fit_without_them(growth):
    age, heights, _ = growth
    boys = heights[:30]
    found = ec.outliers(ec.fit(boys, age, 3), boys)
    assert not found.cells.any()
    for row, curve in enumerate(boys):
        others = ec.fit(np.delete(boys, row, axis=0), age, 3)
        distance = np.linalg.norm(others.transform(curve[None]) / np.sqrt(others.eigenvalues))
        residual = np.sqrt(np.square(curve - others.reconstruct(curve[None])[0]) @ others.weights)
        assert_allclose([found.distance[row], found.residual[row]], [distance, residual], rtol=1e-3)


def test_new_curves_have_the_textbook_measures_and_hotellings_limit():
    from scipy.stats import f

    values = faults.draw("clean", 0, 500, 50).values
    model, new = ec.fit(values[:400], T, 3), values[400:]
    found = ec.outliers(model, new)
    assert_allclose(found.scores, model.transform(new), atol=1e-12)
    assert_allclose(found.distance**2, (found.scores**2 / model.eigenvalues).sum(axis=1))
    assert_allclose(found.residual**2, (new - model.reconstruct(new)) ** 2 @ model.weights)
    assert_allclose(found.distance_limit, np.sqrt(3 * f.isf(0.005, 3, 397)), rtol=0.05)


@pytest.mark.parametrize(
    ("name", "size"),
    [("dense", 20), ("15 modes", 50), ("gaps, then complete", 50), ("PACE", 100)],
)
def test_about_one_clean_curve_in_a_hundred_is_flagged(name, size):
    training, new = suite.false_rates(name, size, count=2000)
    assert 0.005 <= training <= 0.02
    assert 0.005 <= new <= 0.02


def test_the_limit_falls_with_what_was_seen_so_a_short_fault_still_shows():
    values = faults.draw("clean", 1, 400).values
    model, new = ec.fit(values[:300], n_components=3), values[300:].copy()
    whole = ec.outliers(model, new)
    new[np.random.default_rng(0).random(new.shape) < 0.75] = np.nan
    part = ec.outliers(model, new)
    assert_allclose(np.median(part.residual / whole.residual), np.sqrt(22 / 97), atol=0.03)
    assert part.flagged.sum() <= 3
    faulty = ec.outliers(model, new + 0.5 * (-1) ** np.arange(100))
    assert faulty.flagged.mean() > 0.9
    assert (faulty.residual < whole.residual_limit).mean() > 0.9


@pytest.mark.parametrize("count", [2, 3, 5, 12])
def test_a_few_curves_raise_no_alarm_but_a_gross_one_shows(count):
    values = faults.draw("clean", 0, count).values
    assert not ec.outliers(ec.fit(values), values).flagged.any()
    values[1] *= 10
    assert ec.outliers(ec.fit(values), values).flagged[1] == (count > 4)


def test_gross_outliers_do_not_mask_milder_ones():
    values = ec.simulation.simulate(100, T, 5, seed=0, noise=0.1)
    values[:4] += 200
    values[4] += 8
    values[5, 20:24] += 4
    found = ec.outliers(ec.fit(values, T, 5), values)
    assert found.flagged[:6].all()
    assert found.flagged[6:].sum() <= 4


@pytest.mark.parametrize("name", ["shape10", "shape30", "leverage", "spikes"])
def test_a_saved_plain_model_finds_new_faults_like_those_that_it_absorbed(name, tmp_path):
    training, new = faults.draw(name, 0), faults.draw(name, 1)
    model = ec.fit(training.values)
    assert "robust=True" in repr(model)
    ec.save(model, tmp_path / "model")
    flagged = ec.outliers(ec.load(tmp_path / "model"), new.values).flagged
    assert flagged[new.bad].all()
    assert flagged[~new.bad].mean() < 0.05


def test_clean_data_gets_no_remark(growth):
    assert "robust" not in repr(ec.fit(faults.draw("clean", 0).values))
    assert "robust" not in repr(ec.fit(growth[1], growth[0]))


@pytest.mark.parametrize("name", ["spikes", "dropouts"])
def test_the_bad_cells_are_the_planted_ones(name):
    sample = faults.draw(name, 2)
    found = ec.outliers(ec.fit(sample.values, sample.grid), sample.values)
    assert_array_equal(found.cells, sample.bad_cells)
    places = np.abs(found.worst.astype(float)[:, None] - sample.grid).argmin(axis=1)
    assert sample.bad_cells[np.arange(200), places][sample.bad].all()


def test_common_spikes_do_not_pass_for_the_tail_of_heavy_noise():
    generator = np.random.default_rng(0)
    values = faults.draw("clean", 0).values + generator.standard_t(5, (200, 100))
    spikes = generator.random(values.shape) < 0.01
    values += spikes * generator.uniform(5, 60, values.shape)
    flagged = ec.outliers(ec.fit(values), values).flagged
    assert flagged[(values > 50).any(axis=1)].all()
    assert flagged[~spikes.any(axis=1)].mean() < 0.05


def test_a_large_local_fault_is_not_smeared_over_the_modes():
    sample = faults.draw("clean", 0)
    model, late = ec.fit(sample.values, sample.grid), sample.grid > 0.6
    found = ec.outliers(model, sample.values[:5] + 100 * late)
    shares = found.contributions * model.weights
    assert (shares[:, late].sum(axis=1) > 0.98 * shares.sum(axis=1)).all()


def test_a_bad_visit_is_named():
    visits = suite.visits(150, 0)
    values, wrong = visits.values.copy(), visits.starts[3] + 1
    values[wrong] += 4
    found = ec.outliers(ec.fit(visits), visits.with_visits(visits.times, values))
    assert found.ranking[0] == 3
    assert list(np.flatnonzero(found.cells)) == [wrong]
    assert_allclose(float(found.worst[3]), visits.times[wrong], rtol=1e-5)


@pytest.mark.parametrize("name", CASES)
def test_the_figures_that_are_reported_decide_and_add_up(name):
    model, data = fitted(name)
    found = ec.outliers(model, data, level=0.8)
    ratios = np.array(
        [found.distance / found.distance_limit, found.residual / found.residual_limit]
    )
    assert_array_equal(found.flagged, (ratios > 1).any(axis=0))
    if found.contributions.ndim == 1:
        totals = np.add.reduceat(found.contributions, data.starts[:-1])
    else:
        totals = np.nansum((found.contributions * model.weights).reshape(40, -1), axis=1)
    assert_allclose(totals, np.square(ratios).sum(axis=0))
    case = CASES[name]
    alone = ec.outliers(model, case.wrap(case.values[5:6], case.grid), level=0.8)
    assert_allclose(alone.extremity, found.extremity[5:6])


def test_weekends_are_a_group_and_a_lone_day_comes_first():
    hours, weekend = np.arange(48) / 2, np.arange(365) % 7 >= 5
    morning = np.exp(-((hours - np.where(weekend, 10, 7)[:, None]) ** 2) / 3)
    evening = np.outer(1.5 + 0.7 * np.cos(np.arange(365) / 58), np.exp(-((hours - 19) ** 2) / 6))
    load = 0.5 + morning + evening + np.random.default_rng(0).normal(0, 0.08, (365, 48))
    load[100] *= 1.6
    found = ec.outliers(ec.fit(load, hours), load)
    assert_array_equal(found.group, weekend)
    assert found.ranking[0] == 100
    assert "104 of them resemble each other" in repr(found)
    assert found.to_pandas().loc[100, "flagged"]


def test_a_model_neither_follows_nor_gives_away_its_curves():
    values = faults.draw("clean", 3, 40).values
    original, expected = values.copy(), ec.outliers(ec.fit(values), values).extremity
    model = ec.fit(values)
    values[:] = 0
    pickled = pickle.dumps(model)
    assert not any(curve.tobytes() in pickled for curve in original)
    assert_array_equal(ec.outliers(pickle.loads(pickled), original).extremity, expected)


@pytest.mark.parametrize("name", ["dense", "gappy", "sparse", "pace", "joint", "multivariate"])
def test_a_released_file_finds_a_bad_curve(name):
    model = ec.load(STORED / f"{name}-1.npz")
    with np.load(STORED / "results-1.npz") as archive:
        values = archive[f"{name}/values"]
    assert ec.outliers(model, data_of(name, values)).flagged.sum() <= 4
    values[3] += 3 * np.sin(np.arange(32))
    found = ec.outliers(model, data_of(name, values))
    assert found.ranking[0] == 3
    assert found.flagged.sum() <= 5


@pytest.mark.parametrize(("fault", "cause"), [(np.inf, "infinite"), (np.nan, "no observations")])
@pytest.mark.parametrize("robust", [False, True])
def test_a_curve_that_cannot_be_measured_is_named(fault, cause, robust):
    values = faults.draw("clean", 0, 30).values
    model = ec.fit(values, robust=robust)
    values[4] = fault
    for use in (ec.outliers, type(model).transform):
        with pytest.raises(ValueError, match=f"{cause}"):
            use(model, values)
    with pytest.raises(ValueError, match=cause):
        ec.fit(values, robust=robust)


@pytest.mark.parametrize("name", ["dense", "sparse", "vector", "surface", "multivariate", "joint"])
def test_the_monitoring_plots_draw(name):
    from matplotlib import pyplot

    for plot in (ec.plot.distances, ec.plot.control_chart, ec.plot.contributions):
        assert np.ravel(plot(*fitted(name)))[0].has_data()
    pyplot.close("all")


@pytest.mark.parametrize("modes", [4, 8, 12])
def test_a_curve_with_fewer_values_than_modes_is_no_outlier_for_that(modes):
    values = np.random.default_rng(0).normal(size=(300, 30)).cumsum(axis=1)
    values[:3, 4:] = np.nan
    assert ec.outliers(ec.fit(values, None, modes), values).extremity[:3].max() < 1.5


def test_a_bad_cell_has_a_finite_size_if_the_modes_leave_nothing():
    rng = np.random.default_rng(0)
    values = rng.normal(size=(300, 1)) + 0.05 * rng.normal(size=(300, 8))
    values[5, 3] += 0.6
    assert 1 < ec.outliers(ec.fit(values, None, 8), values).extremity[5] < 10
