import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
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


def legend_of(ax):
    return [text.get_text().lstrip("\N{ZERO WIDTH SPACE}") for text in ax.get_legend().get_texts()]


def test_a_scaled_tables_modes_are_sorted_bars_in_standard_deviations():
    table = pd.DataFrame({"cost $a$": [1e6, 2e6, 4e6, 3e6], "b": [9, 7, 1, 5], "c": [1, 3, 2, 2]})
    model = ec.pca(table, 2, scale=True)
    ax = ec.plot.modes(model, 1, alpha=1)
    correlations = table.corrwith(pd.Series(model.scores[:, 0])).sort_values()
    assert_allclose([bar.get_width() for bar in ax.patches], correlations)
    names = [name.replace("$", r"\$") for name in correlations.index]
    assert [tick.get_text() for tick in ax.get_yticklabels()] == names

    tips = np.array([text.xy for text in ec.plot.biplot(model).texts if not text.get_text()])
    loadings = (model.components * np.sqrt(model.eigenvalues)[:, None]).T
    loadings = loadings[np.argsort(-loadings[:, 1])]
    assert_allclose(tips / np.linalg.norm(tips), loadings / np.linalg.norm(loadings))


def test_a_volumes_modes_are_departures_at_the_chosen_slice():
    generator = np.random.default_rng(0)
    axes = [ec.Axis.of(np.arange(n), label) for n, label in ((3, "z"), (6, "y"), (12, "x"))]
    model = ec.fit(290 + generator.normal(size=(20, 3, 6, 12)), axes, 1)
    minus, mean, plus = ec.plot.modes(model, at={"z": 2})
    assert_allclose(plus.collections[0].get_array(), (model.modes(2)[0, 0] - model.mean)[2])
    assert_allclose(mean.collections[0].get_array(), model.mean[2])
    assert sum(minus.collections[0].get_clim()) == 0
    assert plus.get_aspect() == 1
    with pytest.raises(ValueError, match="at must name one of 'z', not 'x'"):
        ec.plot.modes(model, at={"x": 2})


def test_variables_with_one_value_label_keep_their_names(growth):
    data = {name: ec.Curves(growth[1], value_label="angle") for name in ("hip", "knee")}
    axes = ec.plot.modes(ec.fit_multivariate(data, 1), describe=True)
    assert [ax.get_ylabel() for ax in axes] == ["hip: angle", "knee: angle"]
    assert "hip is higher" in axes[0].get_title()


def test_curves_are_coloured_by_a_covariate(growth):
    age, heights, meta = growth
    labels = np.array(["week 10", "_pilot", None, "week 2"] * 24)[:93]
    curves = ec.Curves(heights, age, meta["id"], meta.assign(week=labels))
    ax = ec.plot.curves(curves, color="week")
    assert legend_of(ax) == ["_pilot", "week 2", "week 10", "(missing)"]
    (mean,) = (line for line in ax.lines if line.get_label() == "week 2")
    assert_allclose(mean.get_ydata(), heights[labels == "week 2"].mean(axis=0))

    final = pd.Series(heights[:, -1], meta["id"], name="final").sort_values()
    lines = ec.plot.curves(curves, color=final).lines
    assert_allclose(lines[heights[:, -1].argmax()].get_color(), plt.get_cmap("viridis")(1.0))
    assert legend_of(ec.plot.curves(ec.datasets.load_pbc(), color="sex")) == ["f", "m"]
    with pytest.raises(ValueError, match="the data has 'id', 'sex', 'week'"):
        ec.plot.curves(curves, color="age")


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


def test_several_variables_share_one_legend_that_covers_no_panel(growth):
    heights = growth[1]
    model = ec.fit_multivariate({"height": heights, "gain": heights - heights[:, :1]}, 2)
    axes = ec.plot.modes(model)
    axes[0, 0].figure.draw_without_rendering()
    (legend,) = [ax.get_legend() for ax in axes.flat if ax.get_legend()]
    box = legend.get_window_extent()
    assert not any(box.overlaps(ax.bbox) for ax in axes.flat)
    assert box.x1 <= axes[0, 0].figure.bbox.x1
