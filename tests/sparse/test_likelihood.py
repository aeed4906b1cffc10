from dataclasses import replace

import numpy as np
import pytest
from judges import visits as judge
from numpy.testing import assert_allclose

import eigencurve as ec
from eigencurve.sparse.clock import POINTS
from eigencurve.sparse.likelihood import Design, Likelihood, Parameters


def visits_of(sample):
    return ec.SparseCurves(sample.ids, sample.times, sample.values)


def dense_covariance(process, times):
    seen = process.at(times)
    return seen.mean, seen.covariance(seen) + np.diag(seen.noise)


@pytest.mark.parametrize("spread", [None, 1 + POINTS])
def test_the_loss_and_its_gradient_match_dense_algebra(spread):
    generator, visits = np.random.default_rng(0), visits_of(judge.draw("matern", 0, 15))
    # The gradient of the noise is exact at the points of the table.
    visits = visits.with_visits((visits.times * 512).round() / 512, visits.values)
    design = replace(Design.of(8, 3, False), spread=spread)
    at = Parameters(*(0.3 * generator.standard_normal(shape) for shape in (8, (8, 2), 5)), -1.0)

    def loss(parameters):
        total = 0
        for times, values in map(visits.subject, range(15)):
            mean, covariance = dense_covariance(parameters.process(design), times)
            total += (values - mean) @ np.linalg.solve(covariance, values - mean)
            total += np.linalg.slogdet(covariance)[1]
        return total / 2

    found = Likelihood(visits)(design, at)
    assert_allclose(found.loss, loss(at))
    steps = [(step[:8], step[8:]) for step in 1e-6 * np.eye(30)]
    slopes = [(loss(at.moved(-a, -b)) - loss(at.moved(a, b))) / 2e-6 for a, b in steps]
    assert_allclose(np.r_[found.mean_gradient, found.gradient], slopes, atol=1e-5)


def test_predictions_and_scores_are_conditional_expectations():
    visits = visits_of(judge.draw("brownian", 1))
    model = ec.fit(visits, judge.GRID)
    process, (times, values) = model.scorer.process, visits.subject(7)
    mean, covariance = dense_covariance(process, times)
    cross = process.at(judge.GRID).covariance(process.at(times))
    expected = cross @ np.linalg.solve(covariance, values - mean)
    assert_allclose(model.trajectories(visits[7]).fitted[0], model.mean + expected, atol=1e-9)
    assert_allclose(model.scores[7], model.components * model.weights @ expected, atol=1e-4)


@pytest.mark.parametrize(
    ("name", "limit"), [("yao1000", 0.0121), ("nongauss", 0.0391), ("matern", 0.0468)]
)
def test_accuracy_and_coverage(name, limit):
    results = []
    for seed in range(200, 211):
        sample = judge.draw(name, seed)
        model = ec.fit(visits_of(sample), judge.GRID)
        found = model.trajectories(visits_of(sample)[:200])
        fit = model.mean, model.covariance(), model.noise_variance
        results.append(judge.errors(sample, *fit, found.fitted, found.lower, found.upper))
    assert np.median([result["cov"] for result in results]) <= limit
    assert 0.94 <= np.median([result["cover"] for result in results]) <= 0.97


def test_many_subjects_recover_the_truth():
    model = ec.fit(visits_of(judge.draw("fourier4", 0, 20_000)))
    assert_allclose(model.eigenvalues, [1, 0.5, 0.25, 0.125], rtol=0.04)
    assert_allclose(model.noise_variance, 0.25, rtol=0.02)


def test_noise_that_grows_over_time_is_followed():
    t, generator = np.linspace(0, 1, 200), np.random.default_rng(0)
    clean = ec.simulation.sparsify(ec.simulation.simulate(400, t, 2, "wiener", seed=0), t)
    noise = 0.03 * np.exp(3 * clean.times) * generator.standard_normal(len(clean.times))
    process = ec.fit(clean.with_visits(clean.times, clean.values + noise)).scorer.process
    at = np.array([0.2, 0.5, 0.9])
    assert_allclose(np.sqrt(process.at(at).noise), 0.03 * np.exp(3 * at), rtol=0.15)


def test_simultaneous_bands_hold_whole_curves():
    sample = judge.draw("fourier4", 3)
    found = ec.fit(visits_of(sample), judge.GRID).trajectories(visits_of(sample), simultaneous=True)
    inside = (found.lower <= sample.curves) & (sample.curves <= found.upper)
    assert 0.92 < inside.all(axis=1).mean() < 0.99


@pytest.mark.parametrize("name", ["matern", "brownian"])
def test_simultaneous_bands_hold_rough_curves(name):
    held = []
    for seed in range(200, 210):
        sample = judge.draw(name, seed)
        found = ec.fit(visits_of(sample), judge.GRID).trajectories(
            visits_of(sample)[:40], simultaneous=True
        )
        held.append(
            ((found.lower <= sample.curves[:40]) & (sample.curves[:40] <= found.upper)).all(axis=1)
        )
    assert np.mean(held) > 0.9
