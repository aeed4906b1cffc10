"""Neutral judge and seeded simulators for elastic alignment (numpy only).

Convention: curves f are (n, m) on a grid t; warps gam are (n, m), in the units of t,
piecewise linear, and f[i](gam[i](t)) is the aligned curve.
"""

import numpy as np


def _unit(x, t):
    return (np.asarray(x, float) - t[0]) / (t[-1] - t[0])


def _hermite(x, t, y):
    """C1 cubic through (t, y) with finite-difference slopes, evaluated at x."""
    d = np.gradient(y, t, edge_order=2)
    k = np.clip(np.searchsorted(t, x) - 1, 0, len(t) - 2)
    h = t[k + 1] - t[k]
    u = (x - t[k]) / h
    return (
        y[k]
        + u * u * (3 - 2 * u) * (y[k + 1] - y[k])
        + h * u * (1 - u) * ((1 - u) * d[k] - u * d[k + 1])
    )


def spread(f, t, gam, cubic=True, refine=16):
    """Mean squared L2 distance of the warped SRSFs to their mean, on a fine grid."""
    u = _unit(t, t)
    s = np.interp(np.arange((len(u) - 1) * refine + 1) / refine, np.arange(len(u)), u)
    curve = _hermite if cubic else np.interp
    df = np.diff([curve(np.interp(s, u, g), u, y) for y, g in zip(f, _unit(gam, t))])
    q = np.sign(df) * np.sqrt(np.abs(df))  # SRSF times sqrt(ds)
    return float(q.var(axis=0).sum())


def warp_error(t, gam, true):
    """RMS error (share of the domain) against true warps, ignoring any common warp."""
    u = _unit(t, t)
    s = np.linspace(0, 1, 2001)
    back = [np.interp(np.interp(s, u, g), h, u) for g, h in zip(_unit(gam, t), _unit(true, t))]
    return float(np.sqrt(np.var(back, axis=0).mean()))


def judge(f, t, gam, true=None, cubic=True):
    """residual: spread left (1 = no alignment). It rewards pinching: read it with the rest."""
    u, g = _unit(t, t), _unit(gam, t)
    slope = np.diff(g) / np.diff(u)
    out = {
        "residual": spread(f, t, gam, cubic) / spread(f, t, np.broadcast_to(t, g.shape), cubic),
        "valid": bool(slope.min() > 0 and np.abs(g[:, [0, -1]] - [0, 1]).max() < 1e-9),
        "pinched": float((((slope < 1 / 4) | (slope > 4)) @ np.diff(u)).mean()),
        # 0 when the mean of sqrt(gam') is constant, i.e. the warps are centred
        "off_centre": float(np.abs(_mean_warp(slope, u) - u[1:]).max()),
    }
    if true is not None:
        out["warp_error"] = warp_error(t, gam, true)
    return out


def _mean_warp(slope, u):
    c = np.cumsum(np.sqrt(np.maximum(slope, 0)).mean(axis=0) ** 2 * np.diff(u))
    return c / c[-1]


def simulate(n, m, shape="bumps", phase=0.3, amplitude=0.15, noise=0.0, uneven=False, seed=0):
    """Return (f, t, true) on [0, 1]; f[i](true[i](t)) is curve i without phase variation.

    shape: "bumps" (two peaks) or "waves" (five cycles). With amplitude > 0 the elastic
    optimum differs slightly from the true warps; with amplitude = 0 they coincide.
    """
    rng = np.random.default_rng(seed)
    s, k = np.linspace(0, 1, 8001), np.arange(1, 4)
    rate = np.exp(phase * (rng.normal(size=(n, 3)) / k) @ np.cos(np.pi * np.outer(k, s)) * 2**0.5)
    h = np.c_[np.zeros(n), np.cumsum(rate[:, 1:] + rate[:, :-1], axis=1)]
    h /= h[:, -1:]
    a, b = 1 + amplitude * rng.normal(size=(2, n, 1))
    t = np.linspace(0, 1, m)
    if uneven:
        t = (np.exp(2 * t) - 1) / (np.exp(2) - 1)  # spacing grows sevenfold
    x = np.array([np.interp(t, s, w) for w in h])
    if shape == "bumps":
        f = a * np.exp(-(((x - 0.3) / 0.15) ** 2)) + b * np.exp(-(((x - 0.7) / 0.15) ** 2))
    else:
        f = (a * (1 - x) + b * x) * np.sin(10 * np.pi * x) * (0.5 + x)
    true = np.array([np.interp(t, w, s) for w in h])
    return f + noise * rng.normal(size=f.shape), t, true
