"""Each curve against the limits of the bulk: whether it is unusual, how much, and where."""

from collections.abc import Callable
from dataclasses import dataclass, field, fields, replace
from functools import cached_property, partial
from typing import Any

import numpy as np

from eigencurve.data.checks import check_level
from eigencurve.data.intake import Sample
from eigencurve.diagnostics.groups import find_groups
from eigencurve.model import Model
from eigencurve.model.scorer import Explanation
from eigencurve.numerics import Array

_LISTED = 8


@dataclass(frozen=True, eq=False, repr=False)
class Outliers:
    """A value for each curve. It is `flagged` if its distance or its residual passes its limit.

    Attributes
    ----------
    distance, distance_limit : sqrt(sum(score^2 / eigenvalue)), in the modes of the bulk
    residual, residual_limit : the norm of what those modes leave; for visits, its RMS
    extremity : the larger of the two, as a multiple of its limit
    group : 1, 2, ... for flagged curves that resemble each other; 0 for all others
    worst : the place of the curve's largest contribution, as text
    scores : the model's own
    contributions : array of shape (n, *grid_shape), or with an entry for each visit
        Where each curve is unusual. A curve's contributions integrate, or its visits' add up, to
        (distance / distance_limit)^2 + (residual / residual_limit)^2.
    cells : array of the same shape; true for each value that the rest of its curve contradicts

    The last two are as large as the data, so they are computed from it when first asked for.
    """

    ids: Array
    distance: Array
    residual: Array
    extremity: Array
    scores: Array
    distance_limit: Array
    residual_limit: Array
    group: Array
    worst: Array
    #: Each curve's row in the sample, and what explains the curves in some of its rows.
    rows: Array = field(kw_only=True)
    explain: Callable[[Array], Explanation] = field(kw_only=True)

    @property
    def flagged(self) -> Array:
        return self.extremity > 1

    @property
    def ranking(self) -> Array:
        """The flagged curves' positions: lone ones, then each group; the most extreme first."""
        return np.lexsort((-self.extremity, self.group, ~self.flagged))[: self.flagged.sum()]

    @cached_property
    def _explanation(self) -> Explanation:
        return self.explain(self.rows)

    @property
    def contributions(self) -> Array:
        return self._explanation.contributions

    @property
    def cells(self) -> Array:
        return self._explanation.cells

    @property
    def columns(self) -> dict[str, Array]:
        names = ["distance", "residual", "flagged", "distance_limit", "residual_limit"]
        return {name: getattr(self, name) for name in (*names, "worst", "group")}

    @property
    def remarks(self) -> list[str]:
        """How many curves are flagged, and a line for each group."""
        lines = [f"{self.flagged.sum():,} of {len(self.ids):,} are flagged."]
        for number in np.unique(self.group[self.group > 0]):
            members = self.group == number
            places, counts = np.unique(self.worst[members], return_counts=True)
            lines.append(
                f"{members.sum():,} of them resemble each other, as group {number} "
                f"({_some(self.ids[members])}), and differ most at {places[counts.argmax()]}."
            )
        return lines

    def take(self, rows: Array) -> "Outliers":
        names = [each.name for each in fields(self) if each.name != "explain"]
        return replace(self, **{name: getattr(self, name)[rows] for name in names})

    def to_pandas(self) -> Any:
        """A frame with a row for each id."""
        import pandas as pd

        return pd.DataFrame(self.columns, pd.Index(self.ids, name="id"))

    def __repr__(self) -> str:
        lone = self.ranking[self.group[self.ranking] == 0]
        alone = [f"Alone, the most unusual first: {_some(self.ids[lone])}."] * bool(len(lone))
        return "\n".join(self.remarks + alone)


def _some(ids: Array) -> str:
    return ", ".join(map(str, ids[:_LISTED])) + " and others" * (len(ids) > _LISTED)


def outliers(model: Model, data: Any, level: float = 0.99) -> Outliers:
    """Measure training or new curves. About 1 - level of clean Gaussian curves are flagged.

    Curves are held to the bulk of the training sample, so outliers hide neither themselves nor
    others. The limits come from held-out curves, and allow for how much of each was seen.

    `data` is (n, m) curves or the visits of n subjects. Each measure of the result has the shape
    (n,).

    Examples
    --------
    >>> import eigencurve as ec
    >>> age, heights, _ = ec.datasets.load_growth()
    >>> model = ec.fit(heights, age, 3)
    >>> new = heights[:3].copy()
    >>> new[1, 10] += 20
    >>> found = ec.outliers(model, new)
    >>> found.flagged.tolist(), found.contributions.shape
    ([False, True, False], (3, 31))
    """
    if isinstance(data, Model):
        raise TypeError("outliers takes the model first, and then the data.")
    model.require_scores("Finding outliers")
    alarm, sample = 1 - check_level(level), model.conform(data)
    model = replace(model, scorer=model.scorer.for_outliers(model, sample))
    scores, verdict, worst, signature = model.scorer.evidence(model, sample, alarm)
    return Outliers(
        ids=sample.ids,
        extremity=verdict.extremity,
        scores=scores,
        group=find_groups(signature, verdict.extremity, alarm),
        worst=worst,
        rows=np.arange(len(sample)),
        explain=partial(_explain, model, sample, alarm),
        **verdict._asdict(),
    )


def _explain(model: Model, sample: Sample, alarm: float, rows: Array) -> Explanation:
    whole = np.array_equal(rows, np.arange(len(sample)))
    return model.scorer.explain(model, sample if whole else sample.take(rows), alarm)
