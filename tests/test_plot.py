import matplotlib.pyplot as plt
import numpy as np
import pytest
from numpy.testing import assert_allclose

import eigencurve as ec


def test_modes_draw_the_models_curves_on_the_given_axes(growth):
    model = ec.fit(growth[1], growth[0], 2)
    given = plt.subplots(1, 2)[1]
    axes = ec.plot.modes(model, alpha=1.5, axes=given)
    assert axes[1] is given[1]
    assert axes[1].get_title() == "Mode 2 (13.5%)"
    assert_allclose([line.get_ydata() for line in axes[1].lines], model.modes([1.5, 0, -1.5])[1])


def test_vector_modes_name_their_variables():
    model = ec.pca({"cost $a$": [1, 2, 4], "b": [2, 1, 7]}, 1)
    ticks = ec.plot.modes(model, family=True).get_xticklabels()
    assert [tick.get_text() for tick in ticks] == [r"cost \$a\$", "b"]


def test_scores_are_grouped_by_label(growth):
    age, heights, meta = growth
    ax = ec.plot.scores(ec.fit(heights, age), color=meta["sex"])
    assert [len(points.get_offsets()) for points in ax.collections] == [54, 39]
    with pytest.raises(ValueError, match="each of the 93 curves"):
        ec.plot.scores(ec.fit(heights, age), color=["a"])


@pytest.mark.parametrize("count", [1, 3])
def test_every_plot_renders_with_labelled_axes(growth, count):
    age, heights, _ = growth
    model = ec.fit(heights, age, count)
    for axes in [
        ec.plot.curves(heights, age),
        ec.plot.components(model),
        ec.plot.scree(model),
        ec.plot.scores(model, color=heights[:, 0]),
        ec.plot.covariance(model),
        ec.plot.reconstruction(model, heights),
        ec.plot.outliers(model, heights),
        ec.plot.clusters(ec.clustering.kmeans_fd(heights, age, 3), heights, age),
        ec.plot.coefficient(ec.regress(model, heights[:, -1])),
    ]:
        first = np.ravel(axes)[0]
        first.figure.canvas.draw()
        assert first.get_xlabel()
        assert first.get_ylabel()
