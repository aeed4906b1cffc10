import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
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
