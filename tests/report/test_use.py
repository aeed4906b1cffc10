"""The page as people use it: abroad, on a phone, on paper, and after Back."""

import datetime
import io
from xml.etree import ElementTree

import numpy as np
import pypdf
import pytest
from matplotlib.image import imread
from methods import CASES
from pages import (
    IS_DRAWN,
    centre_of,
    children,
    click,
    evenings,
    plots,
    texts,
    traces,
    wait_for_name,
)

import eigencurve as ec

PHONE = {"viewport": {"width": 390, "height": 800}, "has_touch": True, "is_mobile": True}
LONG = "a_rather_long_name_of_a_thing_that_differs_only_at_its_end_"


@pytest.mark.parametrize("zone", ["America/New_York", "Asia/Kolkata"])
def test_clocks_and_dates_do_not_move_with_the_time_zone(show, zone):
    days = evenings()
    page = show(ec.fit(days, n_components=1), days, {"timezone_id": zone})
    page.mouse.move(*centre_of(page, page.locator("#scores .picked .point").nth(19)))
    assert page.wait_for_selector(".hovertext").text_content().startswith("19:00")
    peak = "plot => plot.calcdata.find(c => c[0].trace.name === 'observed')[19].x"
    assert plots(page, "#scores .picked").evaluate(peak) == 19 * 3600e3
    first = "plot => plot.calcdata[0][0].x"
    assert plots(page, "#time").first.evaluate(first) == days.ids[0].astype("M8[ms]").astype(int)
    assert "18:00" in texts(page, "#scores .picked .xtick")


def test_seconds_stay_seconds_and_hover_shows_the_data(show):
    seconds = [datetime.time(0, 0, second) for second in range(31)]
    counts = np.random.default_rng(0).integers(0, 1000, (900, 31))
    counts[0, 3] = 497
    curves = ec.Curves(counts, seconds)
    page = show(ec.fit(curves, n_components=1), curves)
    assert "00:00:10" in texts(page, "#scores .picked .xtick")
    assert (
        traces(page, "#scores .picked")["observed"]["hovertext"][3] == "00:00:03<br>observed: 497"
    )


def test_users_text_stays_text(show):
    text = "</script><img src=x onerror=alert(1)><b>&amp;"
    values = CASES["dense"].values
    meta = {text: [text, "_hidden", None, "=1+1"] * 10}
    curves = ec.Curves(values, ids=[text] * 40, meta=meta, value_label=text)
    page = show(ec.fit(curves), curves, title=text, noun=text)
    assert page.text_content("h1") == text
    assert page.text_content("#scores .name") == f"{text} {text}"
    legend = [
        entry.removesuffix(" (n = 10)") for entry in texts(page, "#scores .plots .legendtext")
    ]
    assert legend == [text, "=1+1", "_hidden", "(missing)"]


def test_a_pick_keeps_the_zoom_and_the_legend_and_back_keeps_the_pick(show, tmp_path):
    curves = children()
    page = show(ec.fit(curves), curves)
    scores = plots(page, "#scores").first
    scores.locator(".legendtoggle").nth(1).click()
    page.wait_for_function("$('#scores .plot').data[1].visible === 'legendonly'")
    x, y = centre_of(page, scores.locator(".nsewdrag"))
    page.mouse.move(x - 90, y - 90)
    page.mouse.down()
    page.mouse.move(x + 90, y + 90, steps=3)
    page.mouse.up()
    page.wait_for_function("$('#scores .plot').layout.xaxis.autorange === false")
    view = "plot => [plot.layout.xaxis.range, plot.layout.yaxis.range, plot.data[1].visible]"
    before = scores.evaluate(view)
    page.select_option("#pick", label="F08")
    wait_for_name(page, "Child F08")
    assert plots(page, "#scores").first.evaluate(view) == before

    page.select_option("#up", index=2)
    page.locator(".mode [type=range]").first.fill("-1")
    (tmp_path / "other.html").write_text("<p>Elsewhere")
    page.goto((tmp_path / "other.html").as_uri())
    page.go_back()
    wait_for_name(page, "Child F08")
    assert [page.input_value(c) for c in ("#pick", "#up", ".mode [type=range]")] == [
        "46",
        "2",
        "-1",
    ]
    assert traces(page, "#scores .picked")["observed"]["y"] == list(curves.values[46])
    assert texts(page, "#scores .plots .ytitle")[0].startswith("Mode 3")
    assert "\N{MINUS SIGN}1.0 SD" in traces(page, "#modes")


def test_a_phone_scrolls_down_but_not_sideways_and_a_tap_picks(show):
    age, heights, meta = ec.datasets.load_growth()
    ids, groups = LONG + meta["id"], {LONG: [f"{LONG}{row % 5}" for row in range(93)]}
    curves = ec.Curves(heights, ec.Axis.of(age, LONG), ids.to_numpy(), groups, value_label=LONG)
    model = ec.fit(curves)
    page = show(model, curves, PHONE, title=LONG, bands=ec.bootstrap(model, curves))
    assert page.evaluate("[document.documentElement.scrollWidth, innerWidth]") == [390, 390]
    assert texts(page, "#scores .plots .legendtext")[:2] == [f"{LONG}{n} (n = 19)" for n in (0, 1)]
    cut = """$$('.plot :is(.legendtext, .xtitle, .ytitle, .gtitle)').filter(text => {
        const [own, plot] = [text, text.closest('.plot')].map(e => e.getBoundingClientRect());
        return Math.max(plot.left - own.left, own.right - plot.right, plot.top - own.top,
            own.bottom - plot.bottom) > 1;
    }).map(text => text.textContent)"""
    assert page.evaluate(cut) == []

    x, y = centre_of(page, plots(page, "#scores").first.locator(".nsewdrag"))
    before, session = page.evaluate("scrollY"), page.context.new_cdp_session(page)
    for step, kind in enumerate(["touchStart", *["touchMove"] * 6]):
        session.send(
            "Input.dispatchTouchEvent",
            {"type": kind, "touchPoints": [{"x": x, "y": y - 25 * step}]},
        )
    page.wait_for_function(f"scrollY > {before + 80}")
    session.send("Input.dispatchTouchEvent", {"type": "touchCancel", "touchPoints": []})

    point = page.locator("#scores .scatterlayer .trace").nth(1).locator(".point").nth(9)
    page.touchscreen.tap(*centre_of(page, point))
    wait_for_name(page, f"Curve {LONG}F08")
    in_view = (
        "(box => box.top > -1 && box.bottom < 800)($('#scores .name').getBoundingClientRect())"
    )
    page.wait_for_function(in_view)


def test_printing_cuts_no_figure(show):
    curves = children()
    model = ec.fit(curves, n_components=5)
    page = show(model, curves, clusters=ec.clustering.kmeans_scores(model, 2))
    # Each figure gets a word in two opposite corners, which must come out on one sheet.
    count = page.evaluate("""$$('figure:not([hidden])').map((figure, at) => {
        figure.style.position = 'relative';
        for (const [word, corner] of [['head', 'top: 0; left: 0'], ['foot', 'bottom: 0; right: 0']])
            element('span', figure,
                {textContent: `${word}${at}x`, style: `position: absolute; ${corner}`});
    }).length""")
    page.evaluate("""addEventListener('beforeprint', () => window.overflows = $$('.js-plotly-plot')
        .map(plot => $('svg', plot).getBoundingClientRect().right
            - plot.getBoundingClientRect().right))""")
    sheets = [
        sheet.extract_text() for sheet in pypdf.PdfReader(io.BytesIO(page.pdf(format="A4"))).pages
    ]
    assert len(sheets) > 1
    for at in range(count):
        assert [f"head{at}x" in text for text in sheets] == [
            f"foot{at}x" in text for text in sheets
        ]
        assert any(f"foot{at}x" in text for text in sheets)
    assert max(page.evaluate("overflows")) < 1
    page.wait_for_function(IS_DRAWN)
    assert plots(page, "#scores").first.locator("svg").first.bounding_box()["width"] > 500


def test_a_figure_is_saved_as_svg_and_png(show):
    curves = children()
    page = show(ec.fit(curves, n_components=1), curves)
    saved = {}
    for kind in ("SVG", "PNG"):
        with page.expect_download() as download:
            page.locator("#scree").get_by_role("button", name=kind).click()
        assert download.value.suggested_filename == f"variance-1.{kind.lower()}"
        saved[kind] = download.value.path().read_bytes()
    assert "share of variance" in "".join(ElementTree.fromstring(saved["SVG"]).itertext())
    picture = imread(io.BytesIO(saved["PNG"]))
    assert picture.shape[1] > 1500
    assert (
        np.abs(picture[..., :3] - np.array([0x00, 0x72, 0xB2]) / 255).max(axis=2) < 0.01
    ).mean() > 0.1


def test_a_regressions_points_are_named_and_can_be_picked(show):
    curves = children()
    model = ec.fit(curves)
    final = curves.meta.assign(final=curves.values[:, -1] + np.cos(np.arange(93))).set_index("id")
    fit = ec.regress(model, final["final"], final[["sex"]])
    page = show(model, curves[::-1], regression=fit)
    assert np.allclose(traces(page, "#regression")["coefficient, with 95% band"]["y"], fit.beta)
    women = traces(page, "#regression .plots")["female (n = 54)"]
    shortest, name = int(np.argmin(women["y"])), final["final"].idxmin()
    assert women["y"][shortest] == pytest.approx(final["final"][name])
    click(
        page,
        page.locator("#regression .plots .scatterlayer .trace")
        .first.locator(".point")
        .nth(shortest),
    )
    wait_for_name(page, f"Child {name}")
