import shutil

import pytest
from pages import IS_DRAWN
from playwright.sync_api import sync_playwright

import eigencurve as ec


@pytest.fixture(scope="package")
def browser():
    program = shutil.which("chromium") or shutil.which("google-chrome")
    if not program:
        pytest.skip("Chromium is not installed")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=["--disable-quic"])


@pytest.fixture
def show(browser, tmp_path):
    """Open a report. Any script error, dialog or request for another file fails the test."""
    opened, problems, path = [], [], tmp_path / "report.html"
    allowed = ("data:", "blob:", tmp_path.as_uri())

    def open_report(model, data, device=None, **options):
        ec.write_report(model, data, path, **options)
        page = browser.new_page(**device or {})
        opened.append(page)
        page.on("pageerror", lambda error: problems.append(error))
        page.on("dialog", lambda dialog: problems.append(dialog))
        page.on("request", lambda r: r.url.startswith(allowed) or problems.append(r.url))
        page.goto(path.as_uri())
        assert not problems
        page.wait_for_function(IS_DRAWN)
        return page

    yield open_report
    for page in opened:
        page.close()
    assert not problems
