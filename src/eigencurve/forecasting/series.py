"""A series of curves as scores and what they leave, period by period, and its forecasts."""

from typing import NamedTuple, Self

import numpy as np

from eigencurve.data import Curves
from eigencurve.forecasting import autoregression
from eigencurve.model import Model
from eigencurve.numerics import Array

#: What the modes leave is carried forward as its mean over these many periods.
_CARRIED = 4
#: Bands rest on at most these many of the latest errors: a whole year of days.
_MOST_ERRORS = 370


class Step(NamedTuple):
    """A forecast of a flat curve, and the errors that such forecasts made lately."""

    fitted: Array
    errors: Array
    horizon: int
    #: Which of the errors were at the forecast's point of the season, such as its weekday.
    alike: Array


class Series(NamedTuple):
    """`scores` has a row for every period; `residuals` only for the latest, NaN where unseen."""

    model: Model
    scores: Array
    seen: Array
    residuals: Array
    season: int

    @classmethod
    def of(cls, model: Model, curves: Curves, periods: Array, season: int) -> Self:
        """`curves` are in the order of time."""
        known, length = model.transform(curves), periods[-1] + 1
        seen = np.isin(np.arange(length), periods)
        start = max(length - 2 * _MOST_ERRORS, 0)
        late = np.flatnonzero(periods >= start)
        residuals = np.full((length - start, model.domain.size), np.nan)
        values = curves.rows.select(model.domain.cells).read(slice(late[0], None))
        residuals[periods[late] - start] = values - model.centre - known[late] @ model.basis
        return cls(model, _with_missing(known, periods, season), seen, residuals, season)

    def until(self, period: int) -> Self:
        """The series as it stood before this period."""
        dropped = len(self.seen) - period
        return self._replace(
            scores=self.scores[:period],
            seen=self.seen[:period],
            residuals=self.residuals[: len(self.residuals) - dropped],
        )

    def followed_by(self, curve: Array) -> Self:
        scores = (curve - self.model.centre) @ self.model.dual().T
        residual = curve - self.model.centre - scores @ self.model.basis
        return self._replace(
            scores=np.vstack([self.scores, scores]),
            seen=np.r_[self.seen, True],
            residuals=np.vstack([self.residuals, residual]),
        )

    def curve(self, period: int) -> Array:
        residual = self.residuals[period - len(self.seen)]
        return self.model.centre + self.scores[period] @ self.model.basis + residual

    def ahead(self, horizon: int) -> Step:
        periods, predicted = autoregression.predict(self.scores, self.seen, horizon, self.season)
        carried = self._carried(horizon)
        fitted = self.model.centre + predicted[-1] @ self.model.basis + carried[-1]

        count = min(_MOST_ERRORS, len(periods))
        places = periods[-count:] - len(self.seen)  # counted back from the end
        kept = places >= -len(self.residuals)
        places, missed = places[kept], (self.scores[periods] - predicted[:-1])[-count:][kept]
        # The modes were fitted to these curves, and will leave more of a new one.
        curves, modes = self.model.n_curves, self.model.n_components + 1
        optimism = np.sqrt((curves + modes) / max(curves - modes, 1))
        left = (self.residuals[places] - carried[places - horizon]) * optimism
        alike = (places - horizon + 1) % self.season == 0
        return Step(fitted, missed @ self.model.basis + left, horizon, alike)

    def _carried(self, horizon: int) -> Array:
        """The part of the recent residuals that persists: row i predicts row i of `residuals`."""
        known = np.nan_to_num(self.residuals / np.sqrt(self.model.total_variance))
        sums = np.pad(known, ((_CARRIED, 0), (0, 0))).cumsum(axis=0)
        recent = np.pad((sums[_CARRIED:] - sums[:-_CARRIED]) / _CARRIED, ((horizon, 0), (0, 0)))
        before = recent[: len(known)]
        share = np.clip(np.vdot(before, known) / (np.vdot(before, before) + 1e-300), 0, 1)
        return share * recent * np.sqrt(self.model.total_variance)


def _with_missing(scores: Array, periods: Array, season: int) -> Array:
    """A missing period gets its usual scores for the season, plus its neighbours' departures."""
    every = np.arange(periods[-1] + 1)
    if len(every) == len(periods):
        return scores
    phases = np.eye(season)[periods % season]
    usual = phases.T @ scores / np.maximum(phases.sum(axis=0), 1)[:, None]
    departures = (scores - usual[periods % season]).T
    return usual[every % season] + np.array([np.interp(every, periods, d) for d in departures]).T
