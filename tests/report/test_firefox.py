"""What browsers do differently, in Firefox. Playwright cannot drive a stock one; Marionette can."""

import base64
import io
import shutil
import socket

import pypdf
import pytest
from marionette_driver import Wait
from marionette_driver.marionette import Marionette
from pages import IS_DRAWN, evenings

import eigencurve as ec

#: The test needs no network, so Firefox gets none.
OFFLINE = {"network.dns.disabled": True, "network.connectivity-service.enabled": False}


@pytest.fixture
def firefox(tmp_path, monkeypatch):
    program = shutil.which("firefox-esr") or shutil.which("firefox")
    if not program:
        pytest.skip("Firefox is not installed")
    monkeypatch.setenv("TZ", "America/New_York")
    with socket.socket() as free:
        free.bind(("127.0.0.1", 0))
        port = free.getsockname()[1]
    log = str(tmp_path / "firefox.log")
    driver = Marionette(bin=program, headless=True, port=port, gecko_log=log, prefs=OFFLINE)
    try:
        driver.start_session()
        yield driver
    finally:
        driver.instance.close(clean=True)
        driver.session = None


def test_the_report_works_in_firefox(firefox, tmp_path):
    def value(expression):
        return firefox.execute_script(f"return window.eval({expression!r})", sandbox=None)

    def drawn(expression):
        Wait(firefox, timeout=30).until(lambda _: value(IS_DRAWN))
        return value(expression)

    days = evenings()
    ec.write_report(ec.fit(days, n_components=2), days, tmp_path / "report.html")
    (tmp_path / "other.html").write_text("<p>Elsewhere")
    firefox.navigate((tmp_path / "report.html").as_uri())
    assert drawn("$$('.plot').length") == value("$$('.js-plotly-plot').length") > 8
    assert value("new Date(0).getTimezoneOffset()") == 300
    observed = "$('#scores .picked .plot').calcdata.find(c => c[0].trace.name === 'observed')[19]"
    assert value(f"{observed}.x") == 19 * 3600e3

    firefox.find_elements("css selector", "#pick option")[9].click()
    firefox.navigate((tmp_path / "other.html").as_uri())
    firefox.go_back()
    assert drawn("[$('#pick').value, $('#scores .name').textContent]") == ["9", "Day 2024-03-10"]
    assert value(f"{observed}.y") == days.values[9, 19]

    printed = base64.b64decode(firefox._send_message("WebDriver:Print", {}, key="value"))
    text = "".join(sheet.extract_text() for sheet in pypdf.PdfReader(io.BytesIO(printed)).pages)
    assert "share of variance" in text

    # A window cannot be as narrow as a phone, but a frame can.
    (tmp_path / "phone.html").write_text('<iframe src="report.html" width="390" height="800">')
    firefox.navigate((tmp_path / "phone.html").as_uri())
    firefox.switch_to_frame(0)
    assert drawn("innerWidth") == 390
    assert value("document.documentElement.scrollWidth - document.documentElement.clientWidth") == 0
