import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, StratifiedGroupKFold, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import parametrize_with_checks

import eigencurve as ec


@parametrize_with_checks([ec.FPCA(), ec.ElasticFPCA(), ec.FPCRegressor(), ec.FPCClassifier()])
def test_scikit_learn_conventions(estimator, check):
    check(estimator)


@pytest.mark.parametrize("wrap", [False, True])
def test_a_grid_search_over_a_pipeline(growth, wrap):
    age, heights, meta = growth
    pipeline = make_pipeline(ec.FPCA(grid=None if wrap else age), LogisticRegression())
    search = GridSearchCV(pipeline, {"fpca__n_components": [1, 3]}, cv=3, error_score="raise")
    search.fit(ec.Curves(heights, age) if wrap else heights, meta["sex"])
    assert search.best_params_ == {"fpca__n_components": 3}
    assert search.best_score_ > 0.9


def test_frames_come_out_with_named_columns(growth):
    scores = ec.FPCA(2, growth[0]).set_output(transform="pandas").fit_transform(growth[1])
    assert list(scores.columns) == ["fpca0", "fpca1"]


def test_a_refit_remembers_nothing(growth):
    heights = growth[1]
    refit = ec.FPCA(2).fit(heights).fit(heights[:, :20])
    assert_allclose(refit.components_, ec.fit(heights[:, :20], n_components=2).components)


def test_tecator_fat_is_predicted_from_the_training_rows_alone():
    wavelengths, spectra, meta = ec.datasets.load_tecator()
    fat = meta["fat"].to_numpy()
    regressor = ec.FPCRegressor(grid=wavelengths).fit(spectra[:172], fat[:172])
    assert np.sqrt(np.mean((regressor.predict(spectra[172:215]) - fat[172:215]) ** 2)) <= 2.2


def test_several_classes_get_linear_discriminant_analysis():
    wavelengths, spectra, meta = ec.datasets.load_tecator()
    grade = np.array(["lean", "medium", "fat"])[np.digitize(meta["fat"], [10, 25])]
    ours = ec.FPCClassifier(5, wavelengths).fit(spectra, grade)
    peer = LinearDiscriminantAnalysis().fit(ours.model_.scores, grade)
    assert list(ours.classes_) == list(peer.classes_)
    assert_allclose(ours.predict_proba(spectra), peer.predict_proba(ours.model_.scores), atol=0.01)
    assert ours.accuracy_ == ours.score(spectra, grade)
    assert ours.coef_.shape == (3, 100)


@pytest.mark.parametrize("classes", [2, 4])
def test_the_classifier_finds_a_small_mode_but_not_the_subjects(classes):
    generator, owners = np.random.default_rng(0), np.arange(40).repeat(4)
    labels, values = owners % classes, generator.normal(size=(40, 30))[owners] / np.arange(1, 31)
    values += generator.normal(0, 0.01, values.shape)
    unrelated = ec.FPCClassifier().fit(ec.Curves(values, subjects=owners), labels)
    assert unrelated.cv_accuracy_ < 1 / classes + 0.2
    values[:, 20] += labels / classes / 2
    related = ec.FPCClassifier().fit(ec.Curves(values, subjects=owners), labels)
    assert related.n_components_ > 3
    rule, folds = LinearDiscriminantAnalysis(), StratifiedGroupKFold(10)
    peer = cross_val_score(rule, related.model_.scores, labels, groups=owners, cv=folds).mean()
    # The peer is handed the chosen modes; our folds each choose their own.
    assert max(peer - 0.15, unrelated.cv_accuracy_ + 0.2) < related.cv_accuracy_ < peer + 0.05


def test_labels_are_matched_by_id_and_blank_ones_left_out(growth):
    age, heights, meta = growth
    curves = ec.Curves(heights, age, meta["id"])
    sex = pd.Series(meta["sex"].to_numpy(), meta["id"]).mask(np.arange(93) < 3)[::-1]
    with pytest.warns(UserWarning, match="Left out 3 of 93"):
        classifier = ec.FPCClassifier(3).fit(curves, sex)
    expected = ec.regress(ec.fit(curves, n_components=3), sex)
    assert_allclose(classifier.predict_proba(curves)[:, 1], expected.predict(curves))
    with pytest.warns(UserWarning, match="Left out 3 of 93"):
        assert classifier.score(curves, sex) == expected.accuracy


def test_the_regressor_stays_with_least_squares(growth):
    age, heights, meta = growth
    assert ec.FPCRegressor(3, age).fit(heights, meta["sex"] == "male").predict(heights).max() > 1


@pytest.mark.parametrize("as_frame", [False, True])
@pytest.mark.parametrize("estimator", [ec.FPCRegressor, ec.FPCClassifier])
def test_scale_makes_predictions_from_a_table_free_of_its_units(estimator, as_frame):
    generator = np.random.default_rng(0)
    factor = generator.normal(size=120)
    values = np.outer(factor, [1, 1, 1, 0]) + 0.3 * generator.normal(size=(120, 4))
    y = factor if estimator is ec.FPCRegressor else np.digitize(factor, [-0.5, 0.5])
    table = values * [1, 0.01, 1, 1000]
    if as_frame:
        table = pd.DataFrame(table, columns=["acid", "ash", "hue", "proline"])
    scaled = estimator(1, scale=True).fit(table[:80], y[:80])
    plain = estimator(1, scale=True).fit(values[:80], y[:80])
    assert_allclose(scaled.predict(table[80:]), plain.predict(values[80:]))
    assert_allclose(scaled.model_.scores, ec.pca(table[:80], 1, scale=True).scores)
    assert scaled.score(table[80:], y[80:]) > 0.8
    assert estimator(1).fit(table[:80], y[:80]).score(table[80:], y[80:]) < 0.5
    assert cross_val_score(estimator(scale=True), table, y, error_score="raise").mean() > 0.8


def test_scale_takes_curves_as_a_table_but_refuses_the_options_of_curves(growth):
    age, heights, _ = growth
    curves, adult = ec.Curves(heights[:, :20], age[:20]), heights[:, -1]
    expected = ec.FPCRegressor(3, scale=True).fit(curves.values, adult).predict(curves.values)
    assert_allclose(ec.FPCRegressor(3, scale=True).fit(curves, adult).predict(curves), expected)
    with pytest.raises(ValueError, match="smooth.*scale"):
        ec.FPCRegressor(scale=True, smooth=True).fit(heights, adult)
