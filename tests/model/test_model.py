import subprocess
import sys

import numpy as np
import pytest
from numpy.testing import assert_allclose

import eigencurve as ec


def test_modes_are_the_mean_plus_multiples_of_a_standard_deviation(growth):
    model = ec.fit(growth[1], growth[0], 2)
    modes = model.modes([-1.5, 0, 3])
    assert modes.shape == (2, 3, 31)
    assert_allclose(modes[1, 2], growth[1].mean(0) + 3 * 94.05519485**0.5 * model.components[1])


def test_all_components_give_the_sample_covariance(growth):
    assert_allclose(ec.fit(growth[1], growth[0], 31).covariance(), np.cov(growth[1].T), atol=1e-9)


def test_interpolation_gives_the_fit_on_the_new_grid():
    coarse, fine = np.linspace(0, 1, 41), np.linspace(0, 1, 301)
    values = [ec.simulation.simulate(30, t, 3, "wiener", seed=0) for t in (coarse, fine)]
    moved, direct = ec.fit(values[0], coarse, 3).at(fine), ec.fit(values[1], fine, 3)
    assert_allclose(moved.components, direct.components, atol=1e-3)
    assert_allclose(moved.transform(values[1]), direct.scores, atol=1e-3)


def test_the_summary_shows_shares_and_escapes_names(growth):
    assert "81.0%" in repr(ec.fit(growth[1], growth[0]))
    page = ec.fit_multivariate({"<b>x": growth[1]})._repr_html_()
    assert "&lt;b&gt;x" in page


def test_a_small_fit_loads_no_heavy_library():
    program = (
        "import sys, eigencurve as ec; ec.fit([[1, 2, 3], [2, 2, 5], [0, 1, 1]]);"
        "print({'sklearn', 'numba', 'matplotlib', 'pandas', 'pyarrow', 'scipy'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", program], text=True).strip() == "set()"


def test_given_weights_survive_a_move_to_another_grid(growth):
    age, heights, _ = growth
    model = ec.fit(heights, age, 2, weights=np.exp(age / 3))
    assert_allclose(model.at(age).transform(heights), model.scores)


@pytest.mark.parametrize(
    "call",
    [
        ec.fit,
        ec.pca,
        ec.forecast,
        ec.fit_multilevel,
        lambda model: ec.compare(model, "sex"),
        lambda model: ec.fit_multivariate({"height": model}),
    ],
)
def test_a_model_in_place_of_the_data_is_named(growth, call):
    with pytest.raises(ValueError, match="takes the data itself, not a fitted model"):
        call(ec.fit(growth[1], growth[0], 2))


def test_empty_arguments_and_data_in_place_of_a_model_are_named(growth):
    age, heights, _ = growth
    with pytest.raises(ValueError, match="varimax takes a model"):
        ec.varimax(heights)
    with pytest.raises(ValueError, match="by must be one column, not 0"):
        ec.compare(heights, [])
    with pytest.raises(ValueError, match="times is empty"):
        ec.fit(heights, age, 2).predict(heights, [], [])
