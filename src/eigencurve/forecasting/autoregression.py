"""A series of scores, forecast by the weighted average of ridge regressions on its past.

They regress the scores on the latest ones; on those of two periods and a season before; their
change on the earlier changes; and their change over a season on the latest such change.
Each horizon has regressions of its own.
"""

import math

import numpy as np

from eigencurve.numerics import Array

#: As shares of the features' largest squared singular value.
_PENALTIES = 10.0 ** np.linspace(-5, 2, 15)
#: At most these many neighbours are held out, and none from a series so long that they hardly help.
_MOST_OVERLAP, _LONG_SERIES = 8, 1500


def seasonal_lag(horizon: int, season: int) -> int:
    """To the latest known period that has the target's place in the season."""
    return season * math.ceil(horizon / season)


def first_target(horizon: int, season: int) -> int:
    """The first period that has all the past that the regressions use."""
    return max(horizon, seasonal_lag(horizon, season)) + 1 + horizon


def predict(scores: Array, seen: Array, horizon: int, season: int) -> tuple[Array, Array]:
    """The `seen` periods that could be predicted; and a row for each, and last for the forecast.

    Each period's own scores are left out of its prediction.
    """
    periods = np.flatnonzero(seen)
    periods = periods[periods >= first_target(horizon, season)]
    targets, rows = scores[periods], np.r_[periods, len(scores) - 1 + horizon]
    # Halfway to equal variances: small modes may then speak, yet cannot drown the large ones.
    deviations = scores.std(axis=0) + 1e-300
    past = scores * np.sqrt(deviations[0] / deviations)
    lags = [horizon, horizon + 1]
    phase = np.empty((len(rows), 0))
    if season > 1:
        lags += [seasonal_lag(horizon, season), seasonal_lag(horizon, season) + 1]
        phase = np.eye(season)[rows % season] * deviations[0]
    latest = scores[rows - horizon]
    levels = [past[rows - lag] for lag in lags]
    changes = [past[rows - lag] - past[rows - lag - horizon] for lag in lags]
    overlap, seasonal = horizon - 1, seasonal_lag(horizon, season)
    fits = [
        ridge(np.hstack([levels[0], phase]), targets, overlap),
        ridge(np.hstack([*levels, phase]), targets, overlap),
        latest + ridge(np.hstack([*changes, phase]), targets - latest[:-1], overlap),
    ]
    if season > 1:
        since = past[rows - horizon] - past[np.maximum(rows - horizon - season, 0)]
        before = scores[rows - seasonal]
        fits.append(before + ridge(since, targets - before[:-1], overlap))
    candidates = np.array(fits)
    recent = np.square((candidates[:, :-1] - targets) / deviations)[:, len(periods) // 2 :]
    weights = (recent.mean(axis=1) + 1e-30) ** -2.0
    return periods, (candidates * weights[:, None]).sum(axis=0) / weights.sum(axis=0)


def ridge(features: Array, targets: Array, overlap: int, shared: bool = False) -> Array:
    """Held-out predictions, then the one for the last row of features, which has no target.

    Each row is held out with its `overlap` neighbours on each side, whose errors it shares. Each
    column of targets gets the penalty that predicts it best, unless that is `shared`.
    """
    centre, level = features[:-1].mean(axis=0), targets.mean(axis=0)
    left, singular, right = np.linalg.svd(features[:-1] - centre, full_matrices=False)
    singular = singular / (unit := singular[0] + 1e-300)
    effects, last = left.T @ (targets - level), (features[-1] - centre) @ right.T / unit
    count = len(targets)
    reach = min(overlap, _MOST_OVERLAP, count // 8) * (count <= _LONG_SERIES)
    windows = np.arange(count)[:, None] + np.arange(-reach, reach + 1)
    inside = (windows >= 0) & (windows < count)
    windows = windows.clip(0, count - 1)
    near = np.dstack([left[windows], np.full(windows.shape, count**-0.5)]) * inside[..., None]
    own = np.eye(2 * reach + 1)
    tries = []
    for penalty in _PENALTIES:
        shrink = singular**2 / (singular**2 + penalty)
        residuals = targets - level - left * shrink @ effects
        # Without a window, its errors are (I - H)^-1 times its residuals, for the hat matrix H.
        gains = np.linalg.inv(own - near * np.r_[shrink, 1] @ near.mT)[:, reach] * inside
        errors = np.einsum("iw,iwk->ik", gains, residuals[windows])
        ahead = level + last * singular / (singular**2 + penalty) @ effects
        tries.append(np.vstack([targets - errors, ahead]))
    predictions = np.array(tries)
    losses = np.linalg.norm(predictions[:, :-1] - targets, axis=1)
    if shared:
        return predictions[np.linalg.norm(losses, axis=1).argmin()]
    return predictions[losses.argmin(axis=0), :, np.arange(targets.shape[1])].T
