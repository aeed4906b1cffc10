import numpy as np
import pytest
from judges import warps as judge
from numpy.testing import assert_allclose

import eigencurve as ec


@pytest.mark.parametrize(
    "design",
    [{"m": 100}, {"m": 100, "shape": "waves"}, {"m": 100, "uneven": True}, {"m": 1500}],
)
def test_true_warps_are_recovered_centred_and_increasing(design):
    values, t, true = judge.simulate(30, amplitude=0, **design)
    found = ec.align(values, t)
    verdict = judge.judge(values, t, found.warps, true)
    assert found.converged
    assert verdict["valid"]
    assert verdict["warp_error"] < 0.002
    assert verdict["off_centre"] < 1e-3
    assert found.phase_share > 0.99
    assert_allclose(found.aligned, [np.interp(warp, t, y) for warp, y in zip(found.warps, values)])


def test_noise_is_smoothed_away_before_the_warps_are_found():
    values, t, true = judge.simulate(50, 100, noise=0.03, seed=1)
    errors = [judge.warp_error(t, ec.align(values, t, smooth=s).warps, true) for s in (True, False)]
    assert errors[0] <= 0.008 < errors[1]


def test_units_and_order_do_not_matter():
    values, t, _ = judge.simulate(20, 60)
    moved = ec.align(1e6 * values[:, ::-1] + 1e8, 2000 + 24 * t[::-1], penalty=0.1)
    assert_allclose(
        (moved.warps[:, ::-1] - 2000) / 24, ec.align(values, t, penalty=0.1).warps, atol=2e-3
    )


def test_a_penalty_holds_warps_back():
    values, t, _ = judge.simulate(20, 60)
    sizes = [np.abs(ec.align(values, t, penalty=p).warps - t).mean() for p in (0, 100, 10_000)]
    assert sizes[0] > 1.5 * sizes[1] > 10 * sizes[2]


def test_flat_curves():
    values, t, _ = judge.simulate(10, 50)
    assert_allclose(
        ec.align(np.arange(4.0)[:, None] + 0 * t, t).warps, np.tile(t, (4, 1)), atol=1e-12
    )
    values[3] = 1
    found = ec.align(values, t)
    assert_allclose(found.warps[3], t, atol=0.02)
    assert np.isfinite(ec.fit_elastic(values, t).modes()).all()


def test_the_distances_of_a_pair_have_their_closed_forms():
    t = np.linspace(0, 1, 200)
    warp = np.expm1(t) / np.expm1(1)
    timed = ec.alignment.align_pair(np.sin(7 * warp), np.sin(7 * t), t)
    assert_allclose(timed.warp, warp, atol=2e-3)
    assert_allclose(timed.phase_distance, np.arccos(2 * np.expm1(0.5) / np.sqrt(np.expm1(1))), 0.02)
    assert timed.amplitude_distance < 0.03
    assert_allclose(ec.alignment.align_pair(t, 4 * t, t).amplitude_distance, 1, 1e-6)


def test_gaps_and_non_convergence_are_named():
    values, t, _ = judge.simulate(10, 50)
    with pytest.warns(RuntimeWarning, match="did not converge"):
        assert not ec.align(values, t, max_iter=1).converged
    values[2, 5] = np.nan
    with pytest.raises(ValueError, match="row 2 has NaN"):
        ec.align(values, t)


@pytest.mark.parametrize("design", [{}, {"noise": 0.03}, {"shape": "waves"}, {"uneven": True}])
def test_a_distance_is_zero_to_itself_and_symmetric(design):
    values, t, _ = judge.simulate(6, 60, **design)
    for first, second in zip(values, values[::-1]):
        same = ec.alignment.align_pair(first, first, t)
        assert same[2:] == (0, 0)
        assert_allclose(same.warp, t, atol=1e-12)
        there, back = (
            ec.alignment.align_pair(first, second, t),
            ec.alignment.align_pair(second, first, t),
        )
        assert_allclose(there[2:], back[2:], rtol=1e-9)
