import shutil

import numpy as np
import pytest
from methods import CASES, fitted
from numpy.testing import assert_allclose
from playwright.sync_api import sync_playwright

import eigencurve as ec


@pytest.fixture(scope="module")
def browser():
    program = shutil.which("chromium") or shutil.which("google-chrome")
    if not program:
        pytest.skip("Chromium is not installed")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=["--disable-quic"])


@pytest.fixture
def show(browser, tmp_path):
    """Open a report. Any script error, dialog or request for another file fails the test."""
    page, problems, path = browser.new_page(), [], tmp_path / "report.html"
    page.on("pageerror", lambda error: problems.append(error))
    page.on("dialog", lambda dialog: problems.append(dialog))
    page.on(
        "request", lambda r: r.url.startswith(("data:", path.as_uri())) or problems.append(r.url)
    )

    def open_report(model, data, **options):
        ec.write_report(model, data, path, **options)
        page.goto(path.as_uri())
        return page

    yield open_report
    page.close()
    assert not problems


def test_the_slider_moves_a_mode_and_a_click_picks_a_curve(show, growth):
    age, heights, meta = growth
    curves = ec.Curves(heights, age, meta["id"], meta)
    model = ec.fit(curves)
    page = show(model, curves, bands=ec.bootstrap(model, curves))
    page.locator(".mode input").nth(1).fill("-1.3")
    drawn = page.locator(".mode .plot").nth(1).evaluate("plot => plot.data.at(-1).y")
    assert_allclose(drawn, model.modes(-1.3)[1, 0], atol=0.01)

    assert page.locator("#scores .legendtext").all_text_contents() == ["female", "male"]
    point = page.locator("#scores .scatterlayer .trace").first.locator(".point").nth(7)
    point.scroll_into_view_if_needed()
    point.click(force=True, delay=60)
    page.wait_for_function("document.getElementById('picked-name').textContent === 'F08'")
    observed, rebuilt = page.locator("#picked .plot").evaluate("plot => plot.data.map(t => t.y)")
    assert_allclose([observed, rebuilt], [heights[46], model.reconstruct(heights)[46]], atol=0.01)


@pytest.mark.parametrize("name", CASES)
def test_every_method_has_a_working_report(show, name):
    model, data = fitted(name)
    model = model.truncate(1) if name == "dense" else model
    regression, clusters = ec.regress(model, np.arange(40.0)), ec.clustering.kmeans_scores(model, 2)
    page = show(model, data, regression=regression, clusters=clusters)
    assert page.locator(".mode").count() == model.n_components
    assert page.locator(".plot").count() == page.locator(".js-plotly-plot").count() >= 8


def test_users_text_stays_text(show):
    text = "</script><img src=x onerror=alert(1)><b>&amp;"
    values = CASES["dense"].values
    curves = ec.Curves(values, ids=[text] * 40, meta={text: [text, "=1+1"] * 20}, value_label=text)
    page = show(ec.fit(curves), curves, title=text)
    assert page.text_content("h1") == page.text_content("#picked-name") == text
    assert text in page.locator("#scores .legendtext").all_text_contents()


def test_a_hundred_thousand_curves_make_a_small_page_with_the_outliers(show, tmp_path):
    values = ec.simulation.simulate(100_000, np.linspace(0, 1, 240), seed=0, noise=0.1)
    values[54_321, 100:120] += 9
    page = show(ec.fit(values), values)
    assert (tmp_path / "report.html").stat().st_size < 10e6
    page.locator("#worst button").first.click()
    assert page.text_content("#picked-name") == "54321"
