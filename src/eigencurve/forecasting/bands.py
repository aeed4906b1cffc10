"""A forecast's band, from the errors that such forecasts made lately."""

from statistics import NormalDist

import numpy as np

from eigencurve.forecasting.series import Step
from eigencurve.numerics import Array

#: The latest errors that show the present spell.
_SPELL = 10
#: Over the number of errors that do not overlap: for Student's t, and for having chosen penalties
#: and weights on those same errors.
_OPTIMISM = 6
#: The spread at one point of the season leans on that of all, as if on these many errors.
_POOLED = 15


def band_of(step: Step, level: float) -> tuple[Array, Array]:
    """The forecast, and the half-width of its band."""
    errors = step.errors
    spread = _spread(errors, np.ones(len(errors), bool))
    normal = NormalDist().inv_cdf((1 + level) / 2)
    multiple = max(float(np.nanquantile(np.abs(errors) / spread, level)), normal)
    # Errors come in spells, so a band follows the size of the latest ones halfway.
    latest = np.nanmean(np.square(errors[-_SPELL:] / spread))
    multiple *= np.sqrt((1 + latest) / 2) * (1 + _OPTIMISM * step.horizon / len(errors))
    # Sundays err at other hours than Mondays do.
    own = step.alike.sum() / (step.alike.sum() + _POOLED)
    spread = np.hypot(np.sqrt(own) * _spread(errors, step.alike), np.sqrt(1 - own) * spread)
    return step.fitted, multiple * spread


def _spread(errors: Array, rows: Array) -> Array:
    """Each point's root mean square error in these rows."""
    unit = np.nanmax(np.abs(errors)) + 1e-300
    squares, counts = np.square(np.nan_to_num(errors / unit)), (~np.isnan(errors[rows])).sum(axis=0)
    # One error of the usual size is added, so that a point with few of its own has a band too.
    return unit * np.sqrt((squares[rows].sum(axis=0) + squares.mean()) / (counts + 1)) + 1e-300
