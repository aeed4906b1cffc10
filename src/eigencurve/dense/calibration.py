"""How far a factor model can be trusted across gaps like the sample's own, by hiding more of them.

The model takes what its factors leave as independent from point to point. On real curves it is
not, so across a long gap the factors would extrapolate too boldly, with bands that are too narrow.
A ridge holds them back (as in Kraus 2015), and the held-out errors set the width of the bands.
"""

from typing import NamedTuple

import numpy as np

from eigencurve.data.arrays import evenly
from eigencurve.dense.factors import fit_factors
from eigencurve.model.gaps import fill_gaps, residual_variance
from eigencurve.numerics import Array

#: As shares of each point's variance; the larger ones are the quicker to fit.
_RIDGES = (0.15, 0.03, 6e-3, 1e-3, 1e-4, 0.0)
#: A gap of these many points is long. Only if this share of the table lies in such gaps, or with
#: so few curves that the factors miss much of them, is there anything to calibrate.
_LONG_GAP, _LEAST_SHARE, _FEW_CURVES = 5, 0.01, 30
#: Gaps are hidden in every third curve of at most these many cells.
_HOSTS, _MAX_CELLS = 3, 200_000
#: The fewest hidden values, and curves that hold them, which can tell that a band is too wide.
_LEAST_VALUES, _LEAST_CURVES = 40, 10
#: Interpolation by hand must have under this share of the squared error to count as better.
_CLEARLY_BETTER = 0.7
#: The largest ridge with up to this multiple of the least squared error is taken: doubled gaps
#: favour a bolder model than single ones can bear.
_NEARLY_AS_GOOD = 1.3
#: The final fit sees more, and is bolder than the trial. On real curves that lack a third of their
#: points, its errors have about half as much variance again as the trial foretold.
_BOLDER = 2
#: A ridge below the noise does nothing: a smaller one then leaves this share of the error.
_NO_GAIN = 0.999
#: A trial need not converge: its errors change little after these many steps.
_TRIAL_STEPS = 60
#: Without any ridge, a fit takes ever more factors the more it sees, and the trial cannot speak for
#: it. So its squared error counts these many times: it must be all but exact.
_PRICE_OF_NO_RIDGE = 30


class Calibration(NamedTuple):
    ridge: float = 0.0
    #: Of the variance of a prediction.
    inflation: float = 1.0
    #: Whether joining each curve's departures from the mean by straight lines predicts better.
    loses_to_lines: bool = False


def calibrate(values: Array, order: Array, points: Array) -> Calibration:
    """For curves whose columns, in this `order`, are at the ascending `points`."""
    values = values[evenly(len(values), max(_MAX_CELLS // len(points), 3 * _FEW_CURVES))][:, order]
    gaps = np.isnan(values)
    if gaps.mean() < _LEAST_SHARE:
        return Calibration()
    if len(values) > _FEW_CURVES and _long_share(gaps) < _LEAST_SHARE:
        return Calibration()
    values = values[np.argsort(np.nanmean(values - _column_means(values), axis=1), kind="stable")]
    hidden, unit = _more_gaps(np.isnan(values)), np.nanmax(np.abs(values - _column_means(values)))
    if hidden.sum() < _LEAST_VALUES or not unit:
        return Calibration()
    seen = ~np.isnan(values).all(axis=0)
    values, hidden, points = values[:, seen], hidden[:, seen], points[seen]
    training = np.where(hidden, np.nan, values)

    tried: list[tuple[float, Calibration]] = []
    least = np.inf
    for ridge in _RIDGES:
        filled, deviations = _predict(training, ridge)
        errors = (filled - values)[hidden]
        error = np.mean(np.square(errors / unit)) * (1 if ridge else _PRICE_OF_NO_RIDGE)
        inflation = _inflation(errors, deviations[hidden], deviations[np.isnan(values)])
        tried.append((error, Calibration(ridge, inflation)))
        least, before = min(error, least), least
        if error > _NO_GAIN * before:
            break
    best = next(each for error, each in tried if error <= _NEARLY_AS_GOOD * least)
    if hidden.any(axis=1).sum() < _LEAST_CURVES:
        best = best._replace(inflation=max(best.inflation, 1.0))
    elif len(values) > _FEW_CURVES:
        best = best._replace(inflation=best.inflation * (1 + _BOLDER * max(_long_share(gaps), 0)))
    by_hand = np.mean(np.square((_joined(training, points) - values)[hidden] / unit))
    return best._replace(loses_to_lines=bool(by_hand < _CLEARLY_BETTER * least))


def _inflation(errors: Array, deviations: Array, in_own_gaps: Array) -> float:
    """Hidden values are less certain than those in the sample's own gaps, and a band fails where
    it is narrow. So those that are as certain as the own ones must be covered by themselves too."""
    sizes = np.abs(errors) / deviations
    alike = sizes[deviations <= np.quantile(in_own_gaps, 0.75)]
    groups = [sizes, alike] if len(alike) >= _LEAST_VALUES else [sizes]
    return float(max(np.quantile(group, 0.95) for group in groups) / 1.96) ** 2


def _column_means(values: Array) -> Array:
    return np.nansum(values, axis=0) / np.maximum((~np.isnan(values)).sum(axis=0), 1)


def _long_share(gaps: Array) -> float:
    """The share of the cells at which a long gap lies ahead."""
    if gaps.shape[1] < _LONG_GAP:
        return 0.0
    ahead = np.lib.stride_tricks.sliding_window_view(gaps, _LONG_GAP, axis=1).all(axis=2).mean()
    return float(ahead - gaps.mean() ** _LONG_GAP)  # scattered gaps run together by chance


def _more_gaps(gaps: Array) -> Array:
    """Some curves get the gaps of others too. Every curve and point keeps some of its values."""
    hosts, patterns = np.arange(1, len(gaps), _HOSTS), np.flatnonzero(gaps.any(axis=1))
    hidden = np.zeros(gaps.shape, bool)
    hidden[hosts] = gaps[patterns[(hosts + len(patterns) // 2) % len(patterns)]] & ~gaps[hosts]
    hidden[hidden.sum(axis=1) > 0.7 * (~gaps).sum(axis=1)] = False
    hidden[:, (~gaps & ~hidden).sum(axis=0) < 3] = False
    return hidden


def _predict(values: Array, ridge: float) -> tuple[Array, Array]:
    """The filled table, and the standard deviation of each fill."""
    mean, factor, variance, allowance, *_ = fit_factors(values, ridge, _TRIAL_STEPS)
    filled = values.copy()
    variances = np.tile(residual_variance(factor, variance) + allowance, (len(values), 1))
    for batch in fill_gaps(filled, np.isnan(values), mean, factor, variance):
        variances[batch.rows] += np.einsum("ikj,kj->ij", batch.covariance @ factor, factor)
    return filled, np.sqrt(variances)


def _joined(values: Array, points: Array) -> Array:
    mean = _column_means(values)
    departures = values - mean
    return mean + [
        np.interp(points, points[~np.isnan(row)], row[~np.isnan(row)]) for row in departures
    ]
