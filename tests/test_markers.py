"""Several variables with visits, fitted together; and one subject's slopes and own times."""

import json

import numpy as np
import pandas as pd
import pytest
from judges import markers as judge
from numpy.testing import assert_allclose
from scipy.linalg import block_diag
from scipy.optimize import minimize

import eigencurve as ec
from eigencurve.cli import main
from eigencurve.joint import link
from eigencurve.model.process import Posterior


def as_visits(markers):
    return {name: ec.SparseCurves(*marker[:3]) for name, marker in markers.items()}


@pytest.fixture(scope="module")
def pbc():
    markers = {name: ec.datasets.load_pbc(name) for name in ("log_bilirubin", "albumin")}
    return ec.fit_multivariate(markers), markers


def test_joint_eigenvalues_are_not_shrunk():
    markers = judge.draw(2000, 100)
    model = ec.fit_multivariate(as_visits(markers), 3, scale=False)
    seen_whole = ec.fit_multivariate(
        {name: each.curves for name, each in markers.items()}, 3, False
    )
    assert_allclose(model.eigenvalues, seen_whole.eigenvalues, rtol=0.1)


def test_the_link_maximises_the_likelihood_of_noisy_scores():
    rng = np.random.default_rng(0)
    noise = rng.uniform(0.2, 3, (4000, 2))
    seen = rng.multivariate_normal([0.2, 0], [[1.2, 0.7], [0.7, 0.9]], 4000)
    seen += np.sqrt(noise) * rng.normal(size=seen.shape)

    def loss(x):
        covariance = np.array([[x[2], x[3]], [x[3], x[4]]]) + noise[:, None] * np.eye(2)
        errors = (seen - x[:2])[..., None]
        return (
            np.linalg.slogdet(covariance)[1].sum()
            + (errors * np.linalg.solve(covariance, errors)).sum()
        )

    best = minimize(loss, [0, 0, 1, 0.5, 1], method="Nelder-Mead").x
    means, variances = seen / (1 + noise), noise / (1 + noise)
    parts = [Posterior(means[:, [k]], variances[:, k, None, None]) for k in range(2)]
    found = link.Link.fitted_to(link.Evidence(parts))
    assert_allclose([*found.mean, *found.covariance.ravel()[[0, 1, 3]]], best, atol=0.01)


def test_predictions_are_those_of_one_gaussian_over_all_visits(pbc):
    model, markers = pbc
    patient, times = {name: visits[[20]] for name, visits in markers.items()}, np.array([1.0, 9.0])
    blocks, loadings, means = [], [], []
    for name, own in model.scorer.models.items():
        at = np.r_[patient[name].times, times if name == "albumin" else []]
        process, grid = own.scorer.process.at(at), own.scorer.process.at(own.grid)
        noise = process.noise * (np.arange(len(at)) < len(patient[name].times))
        blocks.append(process.prior + np.diag(noise))
        loadings.append(process.covariance(grid) @ own.dual().T / np.sqrt(own.eigenvalues))
        means.append(process.mean)
    loading, joint = block_diag(*loadings), model.scorer.link
    mean = np.concatenate(means) + loading @ joint.mean
    excess = joint.covariance - np.eye(len(joint.mean))
    covariance = block_diag(*blocks) + loading @ excess @ loading.T
    values = np.concatenate([visits.values for visits in patient.values()])
    gain = np.linalg.solve(covariance[:-2, :-2], covariance[:-2, -2:])
    found = model["albumin"].trajectories(patient, times)
    assert_allclose(found.fitted[0], mean[-2:] + (values - mean[:-2]) @ gain, atol=2e-3)
    deviation = np.sqrt(np.diag(covariance[-2:, -2:] - gain.T @ covariance[:-2, -2:]))
    assert_allclose((found.upper - found.fitted)[0], 1.96 * deviation, rtol=0.15)


def test_a_marker_is_predicted_for_subjects_who_lack_it():
    markers = judge.draw(400, 1)
    visits = as_visits(markers)
    visits["m0"] = visits["m0"][:300]
    model = ec.fit_multivariate(visits, grid=judge.GRID)
    assert model.n_curves == 400
    assert "for 100 who lack it" in repr(model)
    found, truth = model.trajectories(visits)["m0"], markers["m0"].curves[300:]
    assert np.mean(np.square(found.fitted[300:] - truth)) < 0.4 * truth.var(axis=0).mean()
    assert np.mean((found.lower[300:] < truth) & (truth < found.upper[300:])) > 0.92
    assert len(model["m0"].predict(visits)) == len(visits["m0"].times)


def test_markers_are_matched_by_id_however_it_is_written(pbc):
    model, markers = pbc
    albumin = markers["albumin"][::-1]
    padded = np.char.zfill(albumin.ids.astype(str), 4)[albumin.subjects]
    renamed = {**markers, "albumin": ec.SparseCurves(padded, albumin.times, albumin.values)}
    assert_allclose(model.transform(renamed), model.scores, atol=1e-9)


def test_complete_curves_mix_with_visits():
    markers = judge.draw(600, 2)
    values = markers["m1"].curves + 0.3 * np.random.default_rng(0).normal(size=(600, 51))
    mixed = {
        "m0": as_visits(markers)["m0"],
        "m1": ec.Curves(values, judge.GRID, np.arange(600))[::-1],
    }
    model = ec.fit_multivariate(mixed, 3, scale=False, grid=judge.GRID)
    truth = ec.fit_multivariate({name: each.curves for name, each in markers.items()}, 3, False)
    assert_allclose(model.eigenvalues, truth.eigenvalues, rtol=0.1)
    fitted = model["m0"].trajectories(mixed, level=None).fitted
    assert np.mean(np.square(fitted - markers["m0"].curves)) < 0.02
    with pytest.raises(ValueError, match="'m1' has none"):
        ec.fit_multivariate({**mixed, "m1": values})


def test_smooth_takes_the_noise_out_of_several_variables():
    clean = {name: each.curves for name, each in judge.draw(200, 3).items()}
    rng = np.random.default_rng(0)
    noisy = {name: curves + rng.normal(size=curves.shape) for name, curves in clean.items()}
    model, truth = ec.fit_multivariate(noisy, 3, smooth=True), ec.fit_multivariate(clean, 3)
    assert_allclose(model.explained_variance_ratio, truth.explained_variance_ratio, atol=0.03)


def test_markers_that_disagree_are_unusual_though_each_is_ordinary():
    markers = judge.draw(500, 4, visits=(6, 10))
    model = ec.fit_multivariate(as_visits(markers))
    fresh = as_visits(judge.draw(500, 5, visits=(6, 10)))
    assert ec.outliers(model, fresh).flagged.mean() < 0.025
    other = fresh["m1"]
    fresh["m1"] = ec.SparseCurves((other.subjects + 1) % 500, other.times, other.values)
    found = ec.outliers(model, fresh)
    assert found.flagged.mean() > 0.5 > 0.025 > np.mean(found.residual > 1)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda v: ec.SparseCurves(v.subjects + 1000, v.times, v.values), "shares 0 subjects"),
        (lambda v: ec.SparseCurves(v.subjects, v.times, 0 * v.values), "m1: The data has no var"),
    ],
)
def test_errors_name_the_variable(change, message):
    visits = as_visits(judge.draw(60, 0))
    with pytest.raises(ValueError, match=message):
        ec.fit_multivariate({**visits, "m1": change(visits["m1"])})


def test_several_values_of_one_file_by_python_and_by_command(tmp_path, capsys):
    frames = [
        pd.DataFrame({"id": each.ids, "time": each.times, name: each.values})
        for name, each in judge.draw(80, 0).items()
    ]
    pd.concat(frames).to_csv(path := tmp_path / "labs.csv", index=False)
    expected = ec.fit_multivariate(as_visits(judge.draw(80, 0))).scores
    read = ec.read(path, value=["m0", "m1"])
    assert "not used" not in capsys.readouterr().err
    assert_allclose(ec.fit_multivariate(read).scores, expected, atol=1e-6)
    assert (
        main(["fit", str(path), "--value", "m0", "--value", "m1", "-o", str(tmp_path / "o")]) == 0
    )
    capsys.readouterr()
    assert main(["score", str(tmp_path / "o" / "model.npz"), str(path), "--json"]) == 0
    assert_allclose(json.loads(capsys.readouterr().out)["scores"], expected, atol=1e-6)
