import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from suites.levels import PEER, draw, errors, rough

import eigencurve as ec


@pytest.fixture(scope="module", params=["unbalanced", "gaps"])
def fitted(request):
    curves = draw(request.param, 0, subjects=60).curves
    people = np.char.add("p", curves.groups.astype(str))
    meta = {"person": people, "sex": curves.groups % 2, "day": np.arange(len(curves)) % 7}
    curves = ec.Curves(curves.values, curves.grid, meta=meta, subjects="person")
    return curves, ec.fit_multilevel(curves)


def test_balanced_vectors_give_the_textbook_analysis_of_variance():
    rng = np.random.default_rng(0)
    table = 3 * rng.normal(size=(80, 1, 3)) @ rng.normal(size=(3, 3)) + rng.normal(size=(80, 4, 3))
    within = np.mean([np.cov(rows.T) for rows in table], axis=0)
    between = np.cov(table.mean(axis=1).T) - within / 4
    levels = ec.fit_multilevel(table.reshape(-1, 3), None, 3, subjects=np.arange(320) // 4)
    assert_allclose(levels.between.covariance(), between, atol=1e-5)
    assert_allclose(levels.within.covariance(), within, atol=1e-5)
    assert_allclose(levels.reliability, np.diag(between) / np.diag(between + within), atol=1e-5)
    of_four = np.diag(between) / np.diag(between + within / 4)
    assert_allclose(levels.reliability_of_mean(4), of_four, atol=1e-5)
    shrunk = (table.mean(axis=1) - table.mean(axis=(0, 1))) @ np.linalg.solve(
        between + within / 4, between
    )
    assert_allclose(levels.between.scores @ levels.between.components, shrunk, atol=1e-4)


def test_gaps_cost_little_accuracy():
    ours = np.median([errors(draw("gaps", seed)) for seed in range(3)], axis=0)
    assert (ours < np.multiply(PEER["gaps"], [1, 0.15, 0.7])).all()


@pytest.mark.parametrize("share", [0, 0.15])
def test_a_small_share_between_subjects_is_neither_lost_nor_invented(share):
    rng, t, owners = np.random.default_rng(1), np.linspace(0, 1, 100), np.arange(1000) // 5
    values = rng.normal(size=(200, 100))[owners] @ rough(t, 1) * np.sqrt(share)
    values += rng.normal(size=(1000, 100)) @ rough(t, 1 - share)
    assert abs(ec.fit_multilevel(values, t, subjects=owners).between_share - share) < 0.025


def test_the_order_of_the_rows_does_not_matter(fitted):
    curves, levels = fitted
    order = np.random.default_rng(0).permutation(len(curves))
    assert_allclose(levels.within.transform(curves[order]), levels.within.scores[order], atol=1e-7)
    scores = levels.between.to_pandas(curves[order]).scores
    assert_allclose(scores.loc[levels.between.ids], levels.between.scores, atol=1e-7)


def test_a_new_subject_needs_only_its_own_curves(fitted):
    curves, levels = fitted
    own = curves[curves.meta["person"] == "p7"]
    assert_allclose(levels.between.transform(own), levels.between.scores[[7]], atol=1e-7)


def test_each_level_is_an_ordinary_model(fitted, tmp_path):
    curves, levels = fitted
    response = pd.Series(levels.between.scores[:, 0], levels.between.ids).iloc[::-1]
    regression = ec.regress(levels.between, response)
    assert_allclose(regression.predict(curves), response.iloc[::-1], atol=1e-6)
    ec.save(levels, tmp_path / "levels")
    loaded = ec.load(tmp_path / "levels")
    assert repr(loaded) == repr(levels)
    for model, count in [(loaded.between, 60), (loaded.within, len(curves))]:
        found = ec.outliers(model, curves)
        assert_array_equal(found.ids, model.ids)
        assert found.flagged.mean() < 0.06
        assert len(ec.clustering.kmeans_scores(model, 2)["cluster"]) == count
        assert len(ec.plot.modes(model)) == min(model.n_components, 3)
        ec.write_report(model, curves, tmp_path / "report.html")
        assert model.recipe.title in (tmp_path / "report.html").read_text("utf-8")


def test_an_odd_subject_and_an_odd_curve_show_at_their_own_levels():
    curves = draw("pairs", 1).curves
    curves.values[10:12] += 8 * np.sin(2 * np.pi * curves.grid)
    curves.values[50] += 8
    levels = ec.fit_multilevel(curves)
    assert ec.outliers(levels.between, curves).extremity.argmax() == 5
    assert ec.outliers(levels.within, curves).extremity.argmax() == 50


def test_the_bootstrap_draws_whole_subjects():
    curves = draw("pairs", 2).curves
    levels = ec.fit_multilevel(curves, n_components=2)
    for model, freedom in [(levels.between, 100), (levels.within, 100)]:
        estimate, lower, upper = ec.bootstrap(model, curves, draws=60).eigenvalues
        textbook = 2 * 1.96 * np.sqrt(2 / freedom)
        assert 0.7 * textbook < np.log(upper[0] / lower[0]) < 2 * textbook
        assert lower[0] < 1 < upper[0] and estimate[0] == model.eigenvalues[0]


def test_occasions_are_compared_within_subjects_despite_dropout():
    rng, t = np.random.default_rng(0), np.linspace(0, 1, 40)
    level, visit = 3 * rng.normal(size=300).repeat(2), np.tile([1, 2], 300)
    values = (level + 0.3 * rng.normal(size=600))[:, None] + (visit == 2)[:, None] * t
    stays = (visit == 1) | (level > 0)
    curves = ec.Curves(values + 0.1 * rng.normal(size=values.shape), t, np.arange(600) // 2)[stays]
    means = ec.fit_multilevel(curves, occasions=visit[stays]).occasion_means
    assert_allclose(means["2"] - means["1"], t, atol=0.12)


def test_visits_surfaces_and_cycles():
    study = draw("weak", 0, subjects=400)
    values, t, owners = study.curves.values, study.curves.grid, study.curves.groups
    rows, columns = np.nonzero(np.random.default_rng(0).random(values.shape) < 0.1)
    visits = ec.SparseCurves(rows, t[columns], values[rows, columns], subjects=owners)
    surfaces = ec.Curves(values[:, :, None] * np.linspace(1, 2, 6), (t, np.arange(6)))
    for levels in [
        ec.fit_multilevel(visits),
        ec.fit_multilevel(surfaces, subjects=owners),
        ec.fit_multilevel(study.curves, periodic=True),
    ]:
        assert abs(levels.between_share - 0.3 / 2.175) < 0.03
        assert levels.reliability.shape == levels.between.mean.shape


def test_a_memory_map_and_dask_give_the_same(tmp_path):
    import dask.array

    curves = draw("unbalanced", 0).curves
    np.save(tmp_path / "values.npy", curves.values)
    expected = ec.fit_multilevel(curves)
    for values in np.load(tmp_path / "values.npy", "r"), dask.array.from_array(curves.values, 100):
        found = ec.fit_multilevel(values, curves.grid, subjects=curves.groups)
        assert_allclose(found.between.eigenvalues[:3], expected.between.eigenvalues[:3], 0.01)


def test_bad_input_is_named(fitted):
    curves, levels = fitted
    with pytest.raises(ValueError, match="No subject has two curves"):
        ec.fit_multilevel(curves.values)
    with pytest.raises(ValueError, match="at least 3 subjects"):
        ec.fit_multilevel(curves.values, subjects=np.arange(len(curves)) % 2)
    with pytest.raises(ValueError, match="in the covariate 'visit'"):
        ec.fit_multilevel(curves, occasions="visit")
    with pytest.raises(ValueError, match="neither level alone"):
        levels.within.trajectories(curves)


def test_a_bare_array_is_the_training_data_or_is_refused(fitted):
    curves, levels = fitted
    assert_allclose(levels.between.transform(curves.values), levels.between.scores, atol=1e-7)
    with pytest.raises(ValueError, match="does not say whose each curve is"):
        levels.between.transform(curves.values[:9])
    assert len(levels.between.transform(ec.Curves(curves.values[:9], subjects=False))) == 9
    with pytest.raises(ValueError, match="never changes within a subject"):
        ec.fit_multilevel(curves, occasions="sex")
    with pytest.raises(AttributeError, match="use the model .between or .within"):
        ec.regress(levels, curves.meta["sex"])


def test_a_sharp_feature_of_clean_curves_is_kept():
    rng, t, owners = np.random.default_rng(0), np.linspace(0, 1, 101), np.arange(200) // 10
    values = rng.normal(size=(20, 1))[owners] * np.sin(3 * t) + rng.normal(size=(200, 1)) * t
    values[np.arange(200), rng.integers(1, 5, 200)] += 2
    assert_allclose(
        ec.fit_multilevel(values, subjects=owners).reconstruct(values), values, atol=0.02
    )


def test_visits_take_a_subject_for_each_row():
    visits = ec.SparseCurves([2, 0, 1, 2, 0], [0, 0, 0, 1, 1], np.ones(5), subjects=list("abaab"))
    assert visits.groups.tolist() == [0, 1, 0]
    with pytest.raises(ValueError, match="visits of 0 have different subjects"):
        ec.SparseCurves([2, 0, 1, 2, 0], [0, 0, 0, 1, 1], np.ones(5), subjects=list("abaaa"))


def test_a_default_index_beside_shuffled_rows_is_questioned():
    frame = pd.DataFrame(np.eye(6)).iloc[[3, 0, 5, 1, 4, 2]]
    with pytest.warns(UserWarning, match="taken by position"):
        ec.Curves(frame, subjects=pd.Series(list("aabbcc")))


def test_a_level_on_a_grid_with_the_same_weights_is_still_moved():
    curves = draw("pairs", 0, points=101).curves
    between = ec.fit_multilevel(curves).between
    assert_allclose(between.at(curves.grid[::-1]).transform(curves), between.scores, atol=1e-6)


def test_occasions_leave_a_category_its_reference_level():
    rng, person = np.random.default_rng(0), np.arange(80) // 4
    values = rng.normal(size=(80, 10)).cumsum(axis=1) + rng.normal(size=(20, 1))[person]
    arm = pd.Categorical(np.where(person % 2, "placebo", "drug"), ["placebo", "drug"])
    curves = ec.Curves(values, meta=pd.DataFrame({"arm": arm}), subjects=person)
    levels = ec.fit_multilevel(curves, occasions=np.arange(80) % 4, covariates="arm")
    assert levels.effects["arm"].reference == "placebo"
