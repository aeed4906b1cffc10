"""Run the manual's examples. `python docs/examples.py` redraws the pictures in docs/images."""

import contextlib
import re
import shlex
import shutil
import tempfile
from pathlib import Path

import matplotlib

from eigencurve.cli import main

DOCS = Path(__file__).parent
_BLOCK = re.compile(r"```(python|sh)\n(.*?)```", re.DOTALL)
PAGES = [
    page
    for page in [DOCS.parent / "README.md", *sorted(DOCS.glob("*.md"))]
    if "```python" in page.read_text("utf-8")
]


def run(page):
    """Run a page's Python and its eigencurve commands in order, in the current folder."""
    names = {}
    for language, code in _BLOCK.findall(page.read_text("utf-8")):
        if language == "python":
            exec(compile(code, str(page), "exec"), names)
        for line in code.splitlines():
            if line.startswith("eigencurve ") and main(shlex.split(line, comments=True)[1:]):
                raise RuntimeError(f"{page.name}: {line}")


if __name__ == "__main__":
    matplotlib.use("Agg")
    for page in PAGES:
        with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
            run(page)
            for picture in Path().glob("*.png"):
                shutil.copy(picture, DOCS / "images")
