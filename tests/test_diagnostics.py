import numpy as np
import pytest
from numpy.testing import assert_allclose

import eigencurve as ec

T = np.linspace(0, 1, 50)


def test_growth_distances_and_residuals(growth):
    age, heights, meta = growth
    curves = ec.Curves(heights, age, meta["id"])
    model = ec.fit(curves, n_components=4)
    found = ec.outliers(model, curves)
    assert list(found.ids[np.argsort(-found.distance)[:3]]) == ["F08", "M27", "M26"]
    assert_allclose(found.distance**2, (model.scores**2 / model.eigenvalues).sum(axis=1))
    assert_allclose(found.residual**2, (heights - model.reconstruct(heights)) ** 2 @ model.weights)


@pytest.mark.parametrize("new", [False, True])
def test_about_one_clean_curve_in_a_hundred_is_flagged(new):
    rates = []
    for seed in range(20):
        values = ec.simulation.simulate(600, T, 8, seed=seed, noise=0.2)
        model = ec.fit(values[:300], T, 4)
        rates.append(ec.outliers(model, values[300:] if new else values[:300]).flagged.mean())
    assert 0.005 < np.mean(rates) < 0.02


def test_gross_outliers_do_not_mask_milder_ones():
    values = ec.simulation.simulate(100, T, 5, seed=0, noise=0.1)
    values[:4] += 200
    values[4] += 8
    values[5, 20:24] += 4
    found = ec.outliers(ec.fit(values, T, 5), values)
    assert found.flagged[:6].all()
    assert found.flagged[6:].sum() <= 4
