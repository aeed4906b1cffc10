"""The hint in a Gaussian summary, the plots, the estimator and the command line."""

import numpy as np
import pandas as pd
import pytest
from methods import CASES, fitted
from numpy.testing import assert_allclose
from scipy import stats
from sklearn.base import clone

import eigencurve as ec
from eigencurve.cli import main

FAMILIES = ("lognormal", "binomial", "poisson", "density")
T = np.linspace(0, 1, 40)
LATENT = np.random.default_rng(0).standard_normal((80, 2)) @ [1 + T, np.sin(6 * T)]
NOISE = np.random.default_rng(1).logistic(size=LATENT.shape)


@pytest.mark.parametrize(
    ("values", "family"),
    [
        (np.exp(LATENT), "lognormal"),
        (1.0 * (LATENT > NOISE), "binomial"),
        (np.random.default_rng(1).poisson(np.exp(LATENT)), "poisson"),
        (stats.norm.pdf(T, 0.5 + LATENT[:, :1] / 15, 0.05), "density"),
    ],
)
def test_a_gaussian_summary_names_the_family_that_would_stay_in_range(values, family):
    plain, model = ec.fit(values, T), ec.fit(values, T, family=family)
    assert plain.modes().min() < 0 <= model.modes().min()
    assert f"the family {family!r}" in repr(plain)
    assert "the family" not in repr(model)


@pytest.mark.parametrize("values", [LATENT, 100 + LATENT, np.round(100 + LATENT), 3 + LATENT])
def test_no_family_is_named_if_the_modes_are_possible(values):
    assert "family" not in repr(ec.fit(values, T))


@pytest.mark.parametrize("family", FAMILIES)
def test_plots_are_on_the_scale_of_the_data(family):
    model, data = fitted(family)
    panels = [*ec.plot.modes(model), ec.plot.reconstruction(model, data)]
    if family != "density":
        panels += list(np.ravel(ec.plot.trajectories(model, data)))
    for ax in panels:
        assert ax.dataLim.y0 >= 0
        assert ax.dataLim.y1 <= (1 if family == "binomial" else np.inf)
    highest = max(np.nanmax(line.get_ydata()) for line in panels[0].lines)
    assert highest == pytest.approx(model.modes([-2, 0, 2])[0].max())


@pytest.mark.parametrize("family", FAMILIES)
def test_the_estimator_is_the_fit(family):
    model, data = fitted(family)
    estimator = clone(ec.FPCA(3, family=family))
    assert_allclose(estimator.fit_transform(data), model.scores)
    assert_allclose(estimator.inverse_transform(model.scores), model.reconstruct(data))
    with pytest.raises(ValueError, match="family does not apply to a stream"):
        estimator.partial_fit(data)


@pytest.mark.parametrize("family", FAMILIES)
def test_the_command_fits_saves_and_scores(family, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    case = CASES[family]
    table = pd.DataFrame(case.values, [f"s{k}" for k in range(40)], case.grid)
    table.to_csv("data.csv", index_label="id")
    assert main(["fit", "data.csv", "--family", family, "-k", "2", "-o", "out"]) == 0
    assert main(["score", "out/model.npz", "data.csv", "-o", "again.csv"]) == 0
    expected = ec.fit(case.values, case.grid, 2, family=family).scores
    for name in ("out/scores.csv", "again.csv"):
        assert_allclose(pd.read_csv(name)[["score_1", "score_2"]], expected, atol=1e-6)


@pytest.mark.parametrize("flags", [["--method", "elastic"], ["--method", "vector"]])
def test_the_command_refuses_a_family_that_it_would_ignore(flags, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    pd.DataFrame(np.exp(LATENT), columns=T).to_csv("data.csv", index=False)
    assert main(["fit", "data.csv", "--family", "lognormal", *flags]) == 1
    assert "--family does not apply" in capsys.readouterr().err
