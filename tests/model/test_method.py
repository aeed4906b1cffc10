from dataclasses import dataclass

import numpy as np
import pytest
from logarithms import LogPCA
from methods import CASES
from numpy.testing import assert_allclose

import eigencurve as ec
from eigencurve.dense import factors
from eigencurve.io.records import Record
from eigencurve.model import Selection
from eigencurve.sparse import newton


def test_a_new_method_gets_every_use(growth, tmp_path):
    age, heights, _ = growth
    curves = ec.Curves(heights, age)
    model, oracle = (
        LogPCA().fit(curves, curves.domain(), Selection.of(2)),
        ec.fit(np.log(heights), age, 2),
    )
    assert_allclose(model.transform(heights[:5]), oracle.scores[:5])
    assert_allclose(model.modes(), np.exp(oracle.modes()))
    assert_allclose(model.at(age[::2]).mean, model.mean[::2])

    bands = ec.bootstrap(model, curves, draws=50)
    expected = ec.bootstrap(oracle, np.log(heights), draws=50)
    assert_allclose(
        bands.resamples.figures.eigenvalues, expected.resamples.figures.eigenvalues, rtol=1e-3
    )

    ec.save(model, tmp_path / "model.npz")
    loaded = ec.load(tmp_path / "model.npz")
    assert_allclose(loaded.reconstruct(heights), np.exp(oracle.reconstruct(np.log(heights))))
    ec.write_report(loaded, curves, tmp_path / "report.html")
    assert "PCA of logarithms of 93 curves" in (tmp_path / "report.html").read_text("utf-8")


def test_a_forgotten_record_or_field_fails_loudly(growth, tmp_path):
    @dataclass(frozen=True)
    class Forgotten(LogPCA):
        base: float = 10

    curves = ec.Curves(growth[1])
    with pytest.raises(TypeError, match="Forgotten cannot be saved"):
        ec.save(Forgotten().fit(curves, curves.domain(), Selection.of(2)), tmp_path / "m")
    with pytest.raises(TypeError, match="base"):
        Record("forgotten", Forgotten)


@pytest.mark.parametrize(
    ("name", "fit"),
    [
        ("gappy", ec.fit),
        ("gappy", lambda data: ec.fit(data, smooth=True)),
        ("gappy", ec.pca),
        ("sparse", ec.fit),
        ("joint", lambda data: ec.fit_elastic(data, max_iter=1)),
    ],
)
def test_a_fit_that_does_not_converge_says_so(monkeypatch, name, fit):
    monkeypatch.setattr(factors, "_MAX_STEPS", 1)
    monkeypatch.setattr(newton, "_MAX_STEPS", 1)
    with pytest.warns(RuntimeWarning, match="did not converge"):
        model = fit(CASES[name].data)
    assert not model.converged
    assert "did not converge" in repr(model)
