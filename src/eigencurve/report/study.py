"""What every part of the report draws on: the model, its data, and the rows that the page shows."""

from dataclasses import dataclass, replace
from datetime import datetime
from functools import cached_property
from typing import Any, Self

import numpy as np

from eigencurve.data import Axis, Curves
from eigencurve.data.arrays import evenly
from eigencurve.data.intake import Sample
from eigencurve.data.panes import panes
from eigencurve.data.wording import noun_of, plural, time_axis
from eigencurve.diagnostics import Outliers, outliers
from eigencurve.model import Model
from eigencurve.numerics import Array
from eigencurve.report.packing import side

_MOST_POINTS = 2000
#: Where not all rows fit, flagged ones get up to this share of the room.
_FLAGGED_SHARE = 0.25
#: So many values of the data are read at a time.
BLOCK_VALUES = 2_000_000


@dataclass(frozen=True, eq=False)
class Study:
    model: Model
    #: As it was given, with any effects of covariates still in it.
    sample: Sample
    #: None for a stream, which has no limits.
    unusual: Outliers | None
    noun: str

    @classmethod
    def of(cls, model: Model, data: Any, unusual: Outliers | None, noun: str | None) -> Self:
        sample = model.scorer.conform(model, data)
        if unusual is not None:
            unusual = unusual.take(sample.roster.positions_among(unusual.ids, "unusual"))
        elif not model.streamed:
            unusual = outliers(model, sample)
        noun = noun or noun_of(sample, model.domain, model.recipe.view.noun)
        return cls(model, sample, unusual, noun)

    @property
    def nouns(self) -> str:
        return plural(self.noun)

    def counted(self, count: int) -> str:
        return f"{count:,} {self.noun if count == 1 else self.nouns}"

    def names(self, rows: Array) -> list[str]:
        """The ids, with no more of a timestamp than tells anything."""
        ids = self._short_ids[rows]
        if ids.dtype.kind == "M" and np.datetime_data(ids.dtype)[0] not in "YM":
            return [text.replace("T", " ") for text in np.datetime_as_string(ids, "auto")]
        return [str(name) for name in ids]

    @cached_property
    def _short_ids(self) -> Array:
        """A year is named by its number, if that tells it from the others; so is a month or day."""
        ids, unit = self.sample.ids, {"year": "Y", "month": "M", "day": "D"}.get(self.noun)
        if ids.dtype.kind == "O" and isinstance(ids[0], datetime) and ids[0].tzinfo is None:
            ids = ids.astype("M8[us]")
        if ids.dtype.kind != "M" or unit is None:
            return ids
        short = ids.astype(f"M8[{unit}]")
        return short if len(np.unique(short)) == len(np.unique(ids)) else ids

    @cached_property
    def points(self) -> Array:
        """The rows that are points in the plots."""
        return self.some_of(np.arange(len(self.sample)), _MOST_POINTS)

    @cached_property
    def scores(self) -> Array:
        """Of the `points`."""
        if self.unusual is None:
            return self.model.transform(self.sample.take(self.points))
        return self.unusual.scores[self.points]

    @cached_property
    def time(self) -> Axis | None:
        return time_axis(self.sample.roster)

    def when(self, time: Axis) -> dict[str, Any]:
        """An axis with a point for each row, as that of a plot of the `points`."""
        return side(replace(time, points=time.points[self.points]))

    @cached_property
    def most_unusual(self) -> Array:
        """The flagged rows: the worst lone one and the worst of each group, then the next ones."""
        if self.unusual is None:
            return np.zeros(0, int)
        ranking = self.unusual.ranking
        groups = self.unusual.group[ranking]
        places = np.arange(len(ranking)) - np.searchsorted(groups, groups)
        return ranking[np.argsort(places, kind="stable")]

    def some_of(self, rows: Array, most: int) -> Array:
        """All these rows; or the most unusual, and an even sample of the others."""
        if len(rows) <= most:
            return rows
        flagged = self.most_unusual[np.isin(self.most_unusual, rows)][: int(_FLAGGED_SHARE * most)]
        others = np.setdiff1d(rows, flagged, assume_unique=True)
        return np.union1d(others[evenly(len(others), most - len(flagged))], flagged)

    @cached_property
    def left_out(self) -> Array:
        """The rows that a robust fit gave no say, if this is its training sample."""
        own = self.model.scorer.left_out_rows
        if not len(own) or self.unusual is None:
            return own[:0]
        rows = self.model.training_rows(self.unusual.scores)
        return own[:0] if rows is None else rows[own]

    @cached_property
    def deviations(self) -> Array | None:
        """Each cell's standard deviation, if named variables need a common unit."""
        domain, sample = self.model.domain, self.sample
        if not (isinstance(sample, Curves) and any(p.form == "bars" for p in panes(domain))):
            return None
        rows = evenly(len(sample), max(BLOCK_VALUES // domain.size, 20))
        values = np.ma.masked_invalid(sample.rows.read(rows).astype(float))
        deviations = values.std(axis=0, ddof=1).filled(0).reshape(domain.shape)
        return np.where(deviations > 0, deviations, 1)

    @property
    def departures(self) -> dict[str, Any]:
        """A `Chart`'s options for functions on the data's own scale."""
        name = "" if self.deviations is None else "SD"
        return {"origin": self.model.mean, "unit": self.deviations, "unit_name": name}
