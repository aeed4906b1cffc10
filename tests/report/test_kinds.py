"""Each kind of model has its own view, and its numbers are the model's."""

import numpy as np
import pandas as pd
import pytest
from methods import CASES, fitted
from numpy.testing import assert_allclose, assert_array_equal
from pages import children, click, evenings, layout, plots, texts, traces, wait_for_name

import eigencurve as ec

PICKED = "#scores .picked"


def floats(values):
    return np.array(values, float)


@pytest.mark.parametrize("name", CASES)
def test_every_method_has_a_working_report(show, name):
    model, data = fitted(name)
    model = model.truncate(1) if name == "dense" else model
    regression, clusters = ec.regress(model, np.arange(40.0)), ec.clustering.kmeans_scores(model, 2)
    page = show(model, data, regression=regression, clusters=clusters)
    sentences = texts(page, ".mode .sentence")
    assert len(sentences) == model.n_components
    assert all("ith a high score" in text and "nan" not in text for text in sentences)
    assert page.locator(".plot").count() == page.locator(".js-plotly-plot").count() >= 8
    scores = [t for t in traces(page, "#scores").values() if "n = " in t["name"]]
    rows = np.concatenate([trace["customdata"] for trace in scores])
    drawn = np.concatenate([trace["x"] for trace in scores])
    assert_allclose(drawn, model.transform(data)[rows, 0], atol=1e-9)


def test_curves_show_the_models_numbers(show):
    curves = children()
    model = ec.fit(curves)
    bands, effect = ec.bootstrap(model, curves), ec.compare(curves, "sex")
    page = show(model, curves, bands=bands, effects=effect)
    assert "93 children" in page.text_content(".lead")
    assert "height is higher at all ages" in texts(page, ".sentence")[0]
    assert "higher where sex is male" in texts(page, ".sentence")[1]
    assert_allclose(traces(page, "#scree")["each mode"]["y"], model.explained_variance_ratio)

    page.locator(".mode [type=range]").nth(1).fill("-1.5")
    mode = traces(page, "#modes", 1)
    assert_allclose(mode["\N{MINUS SIGN}1.5 SD"]["y"], model.modes(-1.5)[1, 0])
    assert_allclose(mode["band"]["y"][:31], bands.modes(-1.5).lower[1, 0])
    page.locator(".mode [type=checkbox]").nth(1).check()
    assert_allclose(traces(page, "#modes", 1)["+2 SD"]["y"], model.modes(2)[1, 0] - model.mean)

    assert texts(page, "#scores .plots .legendtext") == ["female (n = 54)", "male (n = 39)"]
    click(page, page.locator("#scores .scatterlayer .trace").first.locator(".point").nth(7))
    wait_for_name(page, "Child F08")
    picked = traces(page, PICKED)
    assert_array_equal(picked["observed"]["y"], curves.values[46])
    assert_allclose(picked["from 3 modes"]["y"], model.reconstruct(curves)[46])
    assert_allclose(picked["mean of all children"]["y"], model.mean)

    assert_allclose(traces(page, "#effects")["sex=male"]["y"], effect.estimate)
    assert "against sex=female" in layout(page, "#effects")["title"]["text"]
    assert texts(page, "#effects .finding") == [repr(effect)]


def test_one_visit_gives_a_wider_band_than_many(show):
    visits = ec.datasets.load_pbc()[:120]
    model = ec.fit(visits)
    page, found, widths = show(model, visits, noun="patient"), model.trajectories(visits), []
    for row in (visits.counts.argmin(), visits.counts.argmax()):
        page.select_option("#pick", index=int(row))
        wait_for_name(page, f"Patient {visits.ids[row]}")
        picked = traces(page, PICKED)
        assert_array_equal([picked["visits"]["x"], picked["visits"]["y"]], visits.subject(row))
        assert_allclose(picked["prediction, with 95% band"]["y"], found.fitted[row])
        assert_allclose(picked["mean of all patients"]["y"], model.mean)
        lower, upper = floats(picked["band"]["y"][:-1]).reshape(2, -1)
        assert_allclose([lower, upper[::-1]], [found.lower[row], found.upper[row]])
        widths.append(np.mean(upper - lower))
    assert widths[0] > 2 * widths[1]


def test_a_scaled_table_has_sorted_loadings_exact_values_and_a_biplot(show):
    generator = np.random.default_rng(0)
    wealth = generator.normal(size=600)
    table = pd.DataFrame(generator.normal(size=(600, 40)).round(2)).add_prefix("x")
    table["population"] = generator.integers(1e5, 1e9, 600)
    table["life expectancy"] = (70 + 4 * wealth + generator.normal(size=600)).round(1)
    table["infant deaths"] = (30 - 9 * wealth + generator.normal(size=600)).round()
    table.loc[0, ["population", "life expectancy"]] = 1_234_567_891, 74.0
    model = ec.pca(table, 2, scale=True)
    page = show(model, table)
    page.locator(".mode .all").first.click()
    (bars,), names = traces(page, "#modes").values(), layout(page, "#modes")["yaxis"]["ticktext"]
    correlations = table.corrwith(pd.Series(model.scores[:, 0])).sort_values(ascending=False)
    assert [name.replace("<br>", "") for name in names] == list(correlations.index)
    assert_allclose(bars["x"], correlations, atol=1e-9)

    page.locator(f"{PICKED} .all").click()
    labels = {text.replace("<br>", "") for text in layout(page, PICKED)["yaxis"]["ticktext"]}
    assert {"life expectancy = 74", "population = 1234567891", f"x0 = {table.x0[0]}"} <= labels
    assert "infant deaths" in texts(page, "#scores .annotation-text")


def test_whatever_is_not_drawn_is_said(show):
    generator = np.random.default_rng(0)
    table = pd.DataFrame(generator.normal(size=(60, 900))).add_prefix("gene ")
    table["gene 777"] *= 40
    model = ec.pca(table, 2)
    page = show(model, table, clusters=ec.clustering.kmeans_scores(model, 14))
    assert "gene 777" in layout(page, "#modes")["yaxis"]["ticktext"]
    assert "400 of 900 variables" in texts(page, ".mode .note")[0]
    sizes = np.bincount(ec.clustering.kmeans_scores(model, 14)["cluster"])
    assert [int(name.split("(")[1].split()[0]) for name in traces(page, "#clusters")] == list(sizes)
    assert len(texts(page, "#scores .plots .legendtext")) == 14


def test_elastic_modes_say_which_way_is_earlier(show):
    t, peaks = np.linspace(0, 1, 60), np.linspace(0.4, 0.6, 30)
    curves = ec.Curves(np.exp(-np.square(t - peaks[:, None]) / 0.01), t)
    model = ec.fit_elastic(curves, n_components=1)
    page = show(model, curves)
    sentence, is_late = texts(page, ".sentence")[0], model.scores[-1, 0] > 0
    assert int(sentence.split("%")[0]) > 90
    assert f"the curve is {'late' if is_late else 'early'}" in sentence
    aligned = floats(traces(page, "#timing", 2)["curves"]["y"] + [None]).reshape(30, 61)[:, :60]
    assert np.ptp(t[aligned.argmax(axis=1)]) < 0.02
    warp = traces(page, PICKED, 1)["its warp"]["y"]
    assert np.interp(0.5, t, warp) == pytest.approx(peaks[0], abs=0.01)


def test_a_volume_shows_its_departure_in_true_proportions_at_any_slice(show):
    generator = np.random.default_rng(0)
    axes = [ec.Axis.of(np.arange(n), label) for n, label in ((3, "z"), (10, "y"), (30, "x"))]
    pattern = generator.normal(size=(3, 10, 30))
    values = 290 + generator.normal(size=(25, 1, 1, 1)) * pattern
    values += generator.normal(0, 0.01, values.shape)
    model = ec.fit(values, axes, 1)
    page, departure = show(model, ec.Curves(values, axes)), model.modes(2)[0, 0] - model.mean
    for level in (1, 2):
        page.locator(".mode select").select_option(label=f"z = {level}")
        (image,) = traces(page, "#modes").values()
        assert_allclose(image["z"], departure[level], atol=1e-9)
        assert image["zmin"] == -image["zmax"] == pytest.approx(-np.abs(departure).max())
    (image,) = traces(page, PICKED).values()
    assert_allclose(image["z"], (values[0] - model.mean)[2], atol=1e-9)
    box = page.locator(".mode .hm image").bounding_box()
    assert box["width"] / box["height"] == pytest.approx(3, rel=0.03)


def test_variables_with_one_value_label_keep_their_names(show):
    values = CASES["dense"].values
    angles = {"hip": values, "knee": values[::-1] * 1e6}
    data = {name: ec.Curves(own, value_label="angle") for name, own in angles.items()}
    page = show(ec.fit_multivariate(data, 1), data)
    assert texts(page, ".mode .ytitle") == ["hip: angle", "knee: angle"]
    assert_array_equal(traces(page, PICKED)["observed"]["y"], values[0])


def test_outliers_are_all_listed_and_explained_and_those_left_out_are_marked(show):
    generator, t = np.random.default_rng(0), np.linspace(0, 1, 1000)
    values = generator.normal(size=(200, 2)) @ [np.sin(3 * t), t] + generator.normal(
        0, 0.1, (200, 1000)
    )
    values[:20] += np.sin(generator.uniform(15, 90, (20, 1)) * t)
    values[150, 501] += 30
    curves = ec.Curves(values, t, [f"c{row}" for row in range(200)])
    model = ec.fit(curves, n_components=2, robust=True)
    shuffled = curves[generator.permutation(200)]
    page, found = show(model, shuffled), ec.outliers(model, shuffled)
    listed = texts(page, ".listing td:first-child")
    assert listed[: found.flagged.sum()] == list(found.ids[found.ranking])
    assert len(listed) >= 20
    assert "variation in the bulk" in page.text_content("#variance .hint")
    marked = traces(page, "#scores")["left out of the fit"]["customdata"]
    assert set(shuffled.ids[marked]) == set(model.left_out) >= {f"c{row}" for row in range(20)}
    assert [shape.get("x0") for shape in layout(page, "#outliers")["shapes"]] == [1, 0]

    page.get_by_role("button", name="c150", exact=True).click()
    where = traces(page, "#outliers .picked", 1)["contribution"]
    assert where["x"][np.argmax(where["y"])] == t[501]
    assert max(where["y"]) == pytest.approx(found.contributions[shuffled.ids == "c150"].max())
    assert max(traces(page, "#outliers .picked")["observed"]["y"]) == pytest.approx(
        values[150, 501], 1e-5
    )


def test_each_of_two_levels_says_what_its_rows_are(show):
    generator, t, person = np.random.default_rng(0), np.linspace(0, 1, 30), np.arange(90) // 3
    days = generator.normal(size=(30, 1))[person] * t + generator.normal(size=(90, 1)) * (1 - t)
    curves = ec.Curves(days + generator.normal(0, 0.05, days.shape), t, subjects=person)
    levels = ec.fit_multilevel(curves, n_components=1)
    page = show(levels.between, curves)
    assert "30 subjects" in page.text_content(".lead")
    assert "variation between subjects" in page.text_content("#variance .hint")
    assert_allclose(traces(page, "#levels", 1)["reliability of one curve"]["y"], levels.reliability)
    own = floats(traces(page, PICKED)["its curves"]["y"] + [None]).reshape(3, 31)
    assert_array_equal(own[:, :30], curves.values[:3])
    page = show(levels.within, curves)
    assert "variation within subjects" in page.text_content("#variance .hint")
    assert "observed, less its subject's deviation" in traces(page, PICKED)


def test_a_series_has_its_scores_over_time_and_its_forecast(show):
    days = evenings()[::-1]
    ahead = ec.forecast(days, steps=2)
    page = show(ahead.model, days, forecast=ahead)
    assert "40 days" in page.text_content(".lead")
    line = plots(page, "#time").first.evaluate("plot => plot.data[0]")
    assert line["x"][0].startswith("2024-03-01 00:00")
    assert_allclose(line["y"], ahead.model.scores[:, 0])
    for step in range(2):
        drawn = traces(page, "#forecast", step)
        assert_allclose(drawn["forecast, with 95% band"]["y"], ahead.fitted[step])
        assert_allclose(drawn["band"]["y"][:24], ahead.lower[step])


def test_a_model_with_covariates_shows_each_curve_as_it_was_observed(show):
    curves = children()
    model = ec.fit(curves, covariates=["sex"])
    page = show(model, curves)
    picked = traces(page, PICKED)
    assert_array_equal(picked["observed"]["y"], curves.values[0])
    assert_allclose(picked[f"from {model.n_components} modes"]["y"], model.reconstruct(curves)[0])
    assert_allclose(traces(page, "#effects")["sex=male"]["y"], model.effects["sex"].estimate)


def test_a_hundred_thousand_curves_make_a_small_page_with_the_outliers(show, tmp_path):
    values = ec.simulation.simulate(100_000, np.linspace(0, 1, 240), seed=0, noise=0.1)
    values[54_321, 100:120] += 9
    model = ec.fit(values)
    found = ec.outliers(model, values)
    page = show(model, values, unusual=found)
    assert (tmp_path / "report.html").stat().st_size < 10e6
    assert "2,000 of the 100,000 curves" in page.text_content("#scores .hint")
    page.locator(".listing button").first.click()
    wait_for_name(page, "Curve 54321")
    assert_allclose(traces(page, PICKED)["observed"]["y"], values[54_321], rtol=1e-5)
    page.click("#outliers .more")
    assert page.locator(".listing tbody tr").count() == found.flagged.sum() > 200


def test_counts_are_shown_on_their_own_scale(show):
    model, data = fitted("poisson")
    page, found = show(model, data), model.trajectories(data)
    assert "on the log scale" in page.text_content("#variance .hint")
    assert_allclose(traces(page, "#modes")["\N{MINUS SIGN}2 SD"]["y"], model.modes(-2)[0, 0])
    lower = floats(traces(page, PICKED)["band"]["y"][: len(model.grid)])
    assert_allclose(lower, found.lower[0])
    assert lower.min() > 0


def test_a_mode_of_densities_is_said_in_quantiles(show):
    x, centres = np.linspace(-100, 300, 401), np.array([80, 100, 120] * 10) * 1.0
    centres = 100 + 20 * (centres - 100) / centres.std(ddof=1)
    densities = ec.Curves(
        np.exp(-np.square((x - centres[:, None]) / 30) / 2), ec.Axis.of(x, "x (mg)")
    )
    page = show(ec.fit(densities, n_components=1, family="density"), densities)
    assert "the median is 120 and" in texts(page, ".sentence")[0]
    assert "usually they are 100 and 51 to 149" in texts(page, ".sentence")[0]


def test_large_numbers_are_written_out_and_a_cut_table_says_so_beside_it(show):
    age, heights, _ = ec.datasets.load_growth()
    model = ec.fit(100 * heights, age, 25)
    page = show(model, 100 * heights, regression=ec.regress(model, 1e4 * heights[:, -1] ** 2))
    variance = page.inner_text("#variance")
    assert f"{float(f'{model.eigenvalues[0]:.5g}'):,.0f}" in variance
    assert "The table shows the first 20 modes." in variance
    assert "The table shows" not in page.inner_text("#modes")
    assert "e+0" not in variance + page.inner_text("#regression")
