import numpy as np
import pytest
from judges import visits as judge
from numpy.testing import assert_allclose

import eigencurve as ec
from eigencurve.sparse.moments import Lattice

SAMPLE = judge.draw("yao1000", 0)
VISITS = ec.SparseCurves(SAMPLE.ids, SAMPLE.times, SAMPLE.values)


def test_the_surface_is_a_weighted_regression_on_all_pairs():
    pairs = np.array(
        [
            (times[a] - 0.3, times[b] - 0.8, values[a] * values[b])
            for times, values in map(VISITS.subject, range(len(VISITS)))
            for a in range(len(times))
            for b in range(len(times))
            if a != b
        ]
    )
    root = np.exp(-np.square(pairs[:, :2] / 0.1).sum(axis=1) / 4)
    design = np.c_[np.ones(len(pairs)), pairs[:, :2]] * root[:, None]
    surface = Lattice(VISITS.times, 99).pairs(VISITS).smooth(np.array([0.3, 0.8]), 0.1)
    assert_allclose(surface[0, 1], np.linalg.lstsq(design, pairs[:, 2] * root)[0][0], rtol=1e-6)


@pytest.mark.parametrize("bandwidth", [None, "cv", (0.03, 0.1)])
def test_it_recovers_the_simulation_of_the_original_paper(bandwidth):
    model = ec.fit(VISITS, method="pace", bandwidth=bandwidth)
    assert_allclose([*model.eigenvalues[:2], model.noise_variance], [0.4, 0.1, 0.25], rtol=0.25)


def test_a_bandwidth_is_refused_where_it_does_not_apply():
    with pytest.raises(ValueError, match="bandwidth does not apply"):
        ec.fit(VISITS, bandwidth=0.1)
    with pytest.raises(ValueError, match="bandwidth must be"):
        ec.fit(VISITS, method="pace", bandwidth=-1)
