import numpy as np
import pytest
from judges import warps as judge
from numpy.testing import assert_allclose

import eigencurve as ec

VALUES, T, TRUE = judge.simulate(60, 100, seed=2)


@pytest.mark.parametrize("kind", ["vertical", "horizontal", "joint"])
def test_eigenvalues_do_not_follow_the_grid(kind):
    fine = ec.fit_elastic(*judge.simulate(60, 200, seed=2)[:2], 2, kind)
    assert_allclose(ec.fit_elastic(VALUES, T, 2, kind).eigenvalues, fine.eigenvalues, rtol=0.05)


def test_eight_joint_components_rebuild_the_curves():
    model = ec.fit_elastic(VALUES, T, 8)
    assert np.mean((model.reconstruct(VALUES) - VALUES) ** 2) < 0.03 * VALUES.var(axis=0).mean()
    phase = np.square(model.components[:, 100:]) @ model.weights[100:]
    assert phase.max() > 0.5 > phase.min()


def test_each_kind_rebuilds_its_own_part():
    found = ec.align(VALUES, T)
    assert_allclose(
        ec.fit_elastic(VALUES, T, 59, "horizontal").reconstruct(VALUES), found.warps, atol=1e-6
    )
    assert_allclose(
        ec.fit_elastic(VALUES, T, 59, "vertical").reconstruct(VALUES), found.aligned, atol=0.01
    )


def test_the_balance_can_be_set_for_joint_models_only():
    assert ec.fit_elastic(VALUES, T, balance=2).settings["balance"] == 2
    with pytest.raises(ValueError, match="balance does not apply"):
        ec.fit_elastic(VALUES, T, kind="vertical", balance=2)


def test_the_dict_interface_has_its_shapes_and_total_shares():
    shapes = {
        "vert": {"eigenfunctions_q": (3, 101), "eigenfunctions_f": (3, 100), "mean_q": (101,)},
        "horiz": {
            "eigenfunctions_psi": (3, 100),
            "eigenfunctions_gam": (3, 100),
            "mean_psi": (100,),
            "shooting_vectors": (60, 100),
        },
        "joint": {"balance_c": (), "vert_component": (3, 101), "horiz_component": (3, 100)},
    }
    shared = {"scores": (60, 3), "eigenvalues": (3,), "cumulative_variance": (3,)}
    for name, expected in shapes.items():
        result = getattr(ec.alignment, f"{name}_fpca")(VALUES, T)
        assert {key: np.shape(value) for key, value in result.items()} == expected | shared
        assert result["cumulative_variance"][-1] < 1
