import io
import sys
import time

import pytest

from eigencurve.numerics import progress


@pytest.mark.parametrize("terminal", [False, True])
def test_a_bar_appears_only_on_a_terminal(monkeypatch, terminal):
    screen = io.StringIO()
    screen.isatty = lambda: terminal
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setattr(sys, "stderr", screen)
    monkeypatch.setattr(progress, "_PATIENCE", 0)
    with progress.progress("Working", 4) as advance:
        advance(1)
        for _ in range(200 if terminal else 4):
            if "25%" not in screen.getvalue():
                time.sleep(0.05)
    assert ("25%" in screen.getvalue()) == terminal
