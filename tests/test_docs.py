import re

import examples
import pytest

import eigencurve as ec


@pytest.mark.parametrize("page", examples.PAGES, ids=lambda page: page.name)
def test_the_examples_run_and_draw_the_pictures_shown(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    examples.run(page)
    shown = re.findall(r"images/([\w-]+\.png)", page.read_text("utf-8"))
    assert set(shown) == {picture.name for picture in tmp_path.glob("*.png")}


def test_the_api_page_lists_every_public_name():
    page = (examples.DOCS / "api.md").read_text("utf-8")
    names = [*ec.__all__, *ec.plot.__all__, *ec.alignment.__all__, *ec.basis.__all__]
    assert [name for name in names if not re.search(rf"\b{name}\b", page)] == []
