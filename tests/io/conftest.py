import pytest

from eigencurve.io import parquet, regular, text


@pytest.fixture(params=["small", "large"])
def any_size(request, monkeypatch):
    """Run a test again with the limits so low that its files count as large. Gives the list of
    what Arrow's reader made of each."""
    taken, extend = [], regular.extend
    if request.param == "large":
        monkeypatch.setattr(text, "HEAD_BYTES", 300)
        monkeypatch.setattr(parquet, "STREAM_CELLS", 1)
        monkeypatch.setattr(regular, "extend", lambda *a: taken.append(extend(*a)) or taken[-1])
    return taken
