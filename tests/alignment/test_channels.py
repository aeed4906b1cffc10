import numpy as np
import pytest
from judges import warps as judge
from numpy.testing import assert_allclose, assert_array_equal

import eigencurve as ec

BUMPS, T, TRUE = judge.simulate(30, 100, amplitude=0)
#: The aligned time of each curve's points.
CLOCKS = np.array([np.interp(T, warp, T) for warp in TRUE])
EARLY, LATE = (np.exp(-(((CLOCKS - peak) / 0.07) ** 2)) for peak in (0.25, 0.75))
IDS = np.array([f"s{at}" for at in range(30)])
SHUFFLE = np.random.default_rng(0).permutation(30)


def error(data, **options):
    return judge.warp_error(T, ec.align(data, T, **options).warps, TRUE)


def test_each_channel_times_its_own_stretch_whatever_its_unit():
    assert error({"early": EARLY, "late": 1e6 * LATE}) < 0.002 < 0.02 < error(EARLY)
    assert error({"early": EARLY, "late": LATE}, weights={"late": 0}) > 0.02


def test_one_channel_or_copies_of_it_give_its_own_alignment():
    single = ec.align(BUMPS, T, penalty=1)
    assert_array_equal(ec.align({"a": BUMPS}, T, penalty=1).warps, single.warps)
    twice = ec.align({"a": BUMPS, "b": 1e3 * BUMPS}, T, penalty=1)
    assert_allclose(twice.warps, single.warps, atol=2e-3)
    assert_allclose(twice.mean["b"], 1e3 * single.mean, atol=5)


def test_a_dead_sensor_has_no_say():
    noise = np.random.default_rng(0).normal(size=BUMPS.shape)
    found = ec.align({"flat": 0 * BUMPS, "noise": noise, "signal": BUMPS}, T)
    assert found.weights["signal"] > 0.95
    assert judge.warp_error(T, found.warps, TRUE) < 0.002


def test_channels_are_matched_by_id_on_their_own_grids():
    early, late = ec.Curves(EARLY[:, ::-3], T[::-3], IDS), ec.Curves(LATE, T, IDS)
    found = ec.align({"early": early[1:], "late": late[SHUFFLE]})
    assert_array_equal(found.ids, IDS[1:])
    assert_array_equal(ec.align({"early": early[1:], "late": late[1:]}).warps, found.warps)
    alone = judge.warp_error(T, ec.align(late[1:]).warps, TRUE[1:])
    assert judge.warp_error(T, found.warps, TRUE[1:]) < alone / 3
    assert_allclose(found["early"].warps, found.warps[:, ::-3], atol=1e-12)
    assert_allclose(found.aligned["early"], found.apply(early[1:]).values, atol=1e-12)
    assert "also has 's0'" in repr(found)
    assert_array_equal(ec.align({"late": late[1:], "early": early[1:]}).warps, found.warps)


def test_warps_apply_to_other_curves_by_id_and_on_other_grids():
    found, fine = ec.align(ec.Curves(BUMPS, T, IDS)), np.linspace(0, 1, 301)
    clocks = ec.Curves([np.interp(fine, T, clock) for clock in CLOCKS], fine, IDS)[SHUFFLE[:20]]
    moved = found.apply(clocks)
    assert_array_equal(moved.ids, clocks.ids)
    assert moved.values.std(axis=0).max() < 0.005 < 0.1 < clocks.values.std(axis=0).max()
    assert_allclose(found.apply({"own": BUMPS})["own"].values, found.aligned, atol=1e-12)


def test_visits_move_to_their_aligned_times():
    found = ec.align(ec.Curves(BUMPS, T, IDS))
    times = found.warps[SHUFFLE][:, [20, 70]].ravel()
    moved = found.apply(ec.SparseCurves(IDS[SHUFFLE].repeat(2), times, np.arange(60.0)))
    assert_allclose(moved.times, np.tile(T[[20, 70]], 30))
    assert_array_equal(moved.values, np.arange(60.0))


def test_nothing_is_made_up_beyond_either_span():
    found, longer = ec.align(BUMPS, T), np.linspace(0, 2, 41)
    moved = found.apply(np.tile(longer, (30, 1)), longer)
    assert_allclose(moved.values[:, 20:], np.tile(longer[20:], (30, 1)))
    assert "Only the times from 0 to 1" in moved.notes[0]
    half = found.apply(BUMPS[:, :50], T[:50]).values
    assert_array_equal(np.isnan(half), found.warps[:, :50] > T[50])


def test_bad_input_is_named():
    found, gappy = ec.align(ec.Curves(BUMPS, T, IDS)), np.where(T > 0.9, np.nan, LATE)
    for call, message in [
        (lambda: ec.align({}), "no channels"),
        (lambda: ec.align({"a": EARLY, "b": gappy}), "channel 'b'.*NaN"),
        (lambda: ec.align({"a": EARLY, "b": ec.Curves(LATE, 100 * T)}), "same span of time"),
        (lambda: ec.align({"a": EARLY, "b": LATE[1:]}), "30 and 'b' has 29"),
        (lambda: ec.align({"a": EARLY}, weights={"b": 1}), "weights has 'b'"),
        (lambda: ec.align({"a": EARLY}, weights={"a": 0}), "all zero"),
        (lambda: ec.align(EARLY, weights={"a": 1}), "weights does not apply"),
        (lambda: found.apply(ec.Curves(LATE[:1], T, ["new"])), "no row for 'new'"),
        (lambda: found.apply(LATE[1:]), "30 curves, not these 29"),
        (lambda: found.apply(LATE[:, 1:]), "give their grid"),
        (lambda: found.apply(LATE, 100 * T), "same unit of time"),
    ]:
        with pytest.raises(ValueError, match=message):
            call()
