import numpy as np
import pytest
from numpy.testing import assert_allclose

import eigencurve as ec

T = np.linspace(0, 1, 70) ** 2


@pytest.mark.parametrize("count", [60, 3000])
def test_groups_are_recovered_with_their_mean_curves(count):
    groups = np.repeat([0, 1, 2], [count // 2, count // 3, count // 6])
    values = ec.simulation.simulate(count, T, seed=0, noise=0.1) + 15 * groups[:, None] * T
    result = ec.clustering.kmeans_fd(values, T, 3)
    assert np.mean(result["cluster"] == groups) > 0.99
    means = np.array([values[result["cluster"] == k].mean(axis=0) for k in range(3)])
    assert_allclose(result["centers"], means)
    squares = (values - means[result["cluster"]]) ** 2 @ ec.Axis(T).weights()
    assert_allclose(result["tot_withinss"], squares.sum())


def test_every_k_gives_k_clusters_even_with_repeated_curves():
    values = ec.simulation.simulate(4, T, seed=0).repeat(2, axis=0)
    for k in range(1, 9):
        assert set(ec.clustering.kmeans_fd(values, T, k)["cluster"]) == set(range(k))
    with pytest.raises(ValueError, match="k=9 is more than the 8 curves"):
        ec.clustering.kmeans_fd(values, T, 9)
