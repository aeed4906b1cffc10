"""A model's predictions for some subjects: on one grid, or each at its own times."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from eigencurve.data import Axis, SparseCurves, labels
from eigencurve.data.axis import as_times
from eigencurve.data.checks import check_level, refuse_options
from eigencurve.model.adjustment import Adjustment
from eigencurve.model.trajectories import Interval, Predictor, Trajectories
from eigencurve.numerics import Array

#: Subjects are predicted together at all their times, so a batch has about as many as a grid.
_BATCH_TIMES = 150


@dataclass(frozen=True, eq=False)
class Paths:
    """`visits` are without the effects of covariates, which `adjustment` puts back."""

    predictor: Predictor
    visits: SparseCurves
    axis: Axis
    adjustment: Adjustment | None
    derivative: int = 0

    def of_measurements(self, noise: bool | None) -> Self:
        if noise is None:
            return self
        return replace(self, predictor=replace(self.predictor, noise_is_curve=bool(noise)))

    def differentiated(self, order: int) -> Self:
        return replace(self, predictor=self.predictor.differentiated(order), derivative=order)

    def _band(
        self, visits: SparseCurves, times: Array, level: float | None, simultaneous: bool
    ) -> Interval:
        level, places = level if level is None else check_level(level), self.axis.locate(times)
        fitted, width = self.predictor.predict(visits, places, level, simultaneous)
        if self.adjustment:
            fitted += self.adjustment.terms(visits) @ self.adjustment.at(places, self.derivative)
        fitted[:, self.axis.in_holes(places)] = np.nan
        return self.predictor.band(fitted, width, level, simultaneous)

    def on(self, grid: Any, level: float | None, simultaneous: bool) -> Trajectories:
        if level is None:
            refuse_options("without a level", simultaneous=simultaneous)
        times = self.axis.points if grid is None else as_times(np.atleast_1d(grid), "The grid")[0]
        band = self._band(self.visits, times, level, simultaneous)
        return Trajectories(self.visits.ids, times, *band)

    def _wanted(self, ids: Any, times: Any) -> tuple[Array, Array]:
        """The subject and the time of each prediction."""
        if ids is None and times is None:
            return self.visits.real_visits
        if ids is None or times is None:
            raise ValueError("Give both ids and times, or neither; trajectories takes one grid.")
        names, points = np.atleast_1d(ids), as_times(np.atleast_1d(times), "times")[0]
        if not len(points):
            raise ValueError("times is empty, so there is nothing to predict.")
        if len(names) not in (1, len(points)):
            raise ValueError(f"There are {len(names)} ids for {len(points)} times; give one each.")
        rows = labels.find(names, self.visits.ids, "The data")
        return np.broadcast_to(rows, points.shape), points

    def at(self, ids: Any, times: Any, level: float | None) -> Any:
        import pandas as pd

        subjects, points = self._wanted(ids, times)
        order, found = np.argsort(subjects, kind="stable"), np.empty((3, len(points)))
        shares_times = len(np.unique(points)) <= _BATCH_TIMES
        size = len(points) if shares_times else _BATCH_TIMES
        for batch in np.split(order, range(size, len(order), size)):
            who, rows = np.unique(subjects[batch], return_inverse=True)
            when, columns = np.unique(points[batch], return_inverse=True)
            band = self._band(self.visits.take(who), when, level, False)
            found[:, batch] = [each[rows, columns] for each in band]
        places = {"id": self.visits.ids[subjects], "time": self.visits.axis(points).coordinates}
        return pd.DataFrame(places | dict(zip(("fitted", "lower", "upper"), found)))
