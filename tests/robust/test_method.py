import json

import numpy as np
import pandas as pd
import pytest
from judges import faults
from methods import fitted
from numpy.testing import assert_allclose

import eigencurve as ec
from eigencurve.cli import main


@pytest.mark.parametrize("name", faults.SCENARIOS)
def test_the_errors_are_within_a_tenth_of_the_best_peers(name):
    errors = []
    for sample in (faults.draw(name, seed) for seed in range(10)):
        model = ec.fit(sample.values, sample.grid, robust=True)
        assert model.n_components == 3
        errors.append(faults.errors(sample, model.components, model.eigenvalues))
    assert (np.median(errors, axis=0) <= 1.1 * np.array(faults.BEST_PEERS[name])).all()


@pytest.mark.parametrize("options", [{}, {"smooth": True}, {"periodic": True}])
def test_without_bad_cells_it_is_the_plain_fit_of_the_good_curves(options):
    sample = faults.draw("shape10", 0)
    model = ec.fit(sample.values, sample.grid, 3, robust=True, **options)
    oracle = ec.fit(sample.values[~sample.bad], sample.grid, 3, **options)
    assert_allclose(model.modes(), oracle.modes())
    assert_allclose(model.scores[~sample.bad], oracle.scores, atol=1e-12)
    assert "leaves out 20 of the 200" in repr(model)
    assert model.summary.remarks[:2] == [*oracle.summary.remarks, model.notes[-1]][:2]


def test_rain_on_one_day_in_ten_is_no_fault():
    generator = np.random.default_rng(0)
    rain = generator.exponential(1, (200, 100)) * (generator.random((200, 100)) < 0.1)
    assert_allclose(ec.fit(rain, robust=True).mean.mean(), rain.mean(), rtol=0.1)


def test_what_is_refused_has_its_reason():
    visits, curves = fitted("sparse")[1], fitted("dense")[1]
    with pytest.raises(ValueError, match="sparse visits.*discounts gross errors"):
        ec.fit(visits, robust=True)
    with pytest.raises(ValueError, match="robust does not apply with method='pace'.*grid"):
        ec.fit(curves, method="pace", robust=True)
    with pytest.raises(ValueError, match="robust does not apply to a stream"):
        ec.FPCA(robust=True).partial_fit(curves)
    with pytest.raises(ValueError, match="at least 15 curves.*has 9"):
        ec.fit(curves[:9], robust=True)
    with pytest.raises(ValueError, match="True or False, not 'no'"):
        ec.fit(curves, robust="no")


def test_the_commands_fit_and_monitor(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    sample = faults.draw("clean", 0, 60, 10)
    table = pd.DataFrame(sample.values, columns=["=cost", *"abcdefghi"])
    table.iloc[4, 0] += 50
    table.to_csv("data.csv", index=False)
    assert main(["fit", "data.csv", "--robust", "-o", "out"]) == 0
    assert "Robust PCA" in capsys.readouterr().out
    assert main(["score", "out/model.npz", "data.csv", "-o", "scores.csv", "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["worst"][4] == "=cost"
    row = pd.read_csv("scores.csv").iloc[4]
    assert row["flagged"]
    assert row["residual"] > row["residual_limit"]
    assert row["worst"] == "'=cost"
