"""Splines or the grid itself, for visits that lie on a shared grid: the data decides.

Splines bridge gaps and borrow from neighbouring times. A factor model on the grid keeps any detail
that enough curves share.
"""

import numpy as np

from eigencurve.data import Axis, SparseCurves
from eigencurve.data.arrays import evenly
from eigencurve.dense.completion import complete
from eigencurve.model.assembly import Trial
from eigencurve.numerics import Array
from eigencurve.numerics.blocks import Rows
from eigencurve.sparse import gross
from eigencurve.sparse.methods import Likelihood

#: The grid is a rival once its points have these many curves on average.
_CURVES_AT_A_POINT = 4
#: With this share of the grid seen, and each pair of points seen together by these many curves for
#: each point of the grid, the covariance needs no smoothing.
_MOSTLY_SEEN, _PAIRS_FOR_A_POINT = 0.5, 3
#: Up to these many values, splines are quick enough to be tried all the same.
_SLOW_SPLINES = 5000
#: With less of the grid seen, it can only win where the splines fail their check.
_WELL_SEEN = 0.25
#: Every so many values is held out, among at most these many cells.
_HELD_OUT, _MAX_CELLS = 8, 300_000
#: The standard errors by which the grid must win; or may lose, to splines that failed their check.
_CLEAR = 2.0


def shares_a_grid(visits: SparseCurves, axis: Axis) -> bool:
    enough = len(visits.times) >= _CURVES_AT_A_POINT * len(axis)
    return bool(enough and visits.is_on(axis).all() and visits.steps.all())


def grid_goes_first(visits: SparseCurves, axis: Axis) -> bool:
    """Whether splines have little to offer. Only they discount gross errors, so none may show."""
    seen = len(visits.times) / (len(visits) * len(axis))
    many_pairs = seen >= _MOSTLY_SEEN and len(visits) * seen**2 >= _PAIRS_FOR_A_POINT * len(axis)
    is_slow = len(visits.times) > _SLOW_SPLINES
    little_to_offer = (many_pairs and is_slow) or Likelihood.saves_nothing(visits, axis)
    return little_to_offer and not gross.isolated(visits).any()


def worth_a_contest(visits: SparseCurves, axis: Axis, splines: Trial) -> bool:
    well_seen = len(visits.times) >= _WELL_SEEN * len(visits) * len(axis)
    return well_seen or not splines.is_sound


def grid_predicts_better(visits: SparseCurves, axis: Axis, splines: Trial) -> bool:
    """Compare the errors on held-out values. Splines have too few parameters to need a refit."""
    visits = visits.take(evenly(len(visits), max(_MAX_CELLS // len(axis), 200)))
    spline_errors = Likelihood.held_out_errors(splines, visits)
    subjects, points = visits.subjects, axis.nearest(visits.times)[0]
    held = _held_out(visits, points)
    if held.sum() < 2 or np.isnan(spline_errors).any():  # the grid would follow a gross error
        return False
    table = np.full((len(visits), len(axis)), np.nan)
    table[subjects[~held], points[~held]] = visits.values[~held]
    seen = ~np.isnan(table).all(axis=0)
    table[:, seen] = complete(Rows(table[:, seen])).expected().read()
    grid_errors = visits.values[held] - table[subjects[held], points[held]]

    unit = np.abs(spline_errors[held]).max() + 1e-300
    gains = np.square(spline_errors[held] / unit) - np.square(grid_errors / unit)
    standard_error = gains.std() / np.sqrt(len(gains))
    return bool(gains.mean() > (_CLEAR if splines.is_sound else -_CLEAR) * standard_error)


def _held_out(visits: SparseCurves, points: Array) -> Array:
    """Values spread over the range at each point, whatever the order of the rows. Every subject
    and every point keeps some."""
    order = np.lexsort((visits.values, visits.times))
    held = np.zeros(len(order), bool)
    held[order[_HELD_OUT // 2 :: _HELD_OUT]] = True
    kept_by_subject = np.bincount(visits.subjects, ~held)[visits.subjects]
    kept_by_point = np.bincount(points, ~held)[points]
    return held & (kept_by_subject > 0) & (kept_by_point > 1)
