"""The part of the mean that depends on covariates, and what is known of each one's effect."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from eigencurve.data import Curves, Domain, labels
from eigencurve.data.arrays import named_columns
from eigencurve.data.covariates import Covariates
from eigencurve.data.intake import Sample
from eigencurve.model.derivative import smoothed_derivative
from eigencurve.model.reference import Reference
from eigencurve.numerics import Array


@dataclass(frozen=True, eq=False, repr=False)
class Effect:
    """How the mean changes with a covariate, the others being equal.

    Attributes
    ----------
    estimate, lower, upper, standard_error : arrays of shape grid_shape
        For one unit more, or for a group less the first. With more than two groups there is a row
        for each of `terms`. The band holds at all points and for all terms at once.
    p_value : float
        For no effect anywhere. It is simulated, and never below 0.0005.
    """

    name: str
    terms: tuple[str, ...]
    domain: Domain
    estimate: Array
    lower: Array
    upper: Array
    standard_error: Array
    p_value: float
    level: float
    #: For each term and mode: the shift of the score in standard deviations, and Holm's p-value.
    shifts: Array
    shift_p_values: Array
    #: The group that the others are measured from; empty for a number.
    reference: str = ""
    #: Why the band and the p-values are NaN, if they are.
    caveat: str | None = None
    notes: Reference[Sequence[str]] | None = None

    @property
    def grid(self) -> Any:
        return self.domain.grid

    @property
    def differs(self) -> Array:
        """Where the band leaves out zero."""
        return (self.lower > 0) | (self.upper < 0)

    @property
    def _differs_by_term(self) -> Array:
        return self.differs.reshape(len(self.terms), -1)

    @property
    def stretches(self) -> list[tuple[float, float]]:
        """The first and last point of each run in which some term `differs`."""
        return self._runs(np.asarray(self._differs_by_term.any(axis=0)))

    def _runs(self, differs: Array) -> list[tuple[float, float]]:
        axis = self.domain.curve_axis("A list of stretches")
        edges = np.flatnonzero(np.diff(np.r_[0, differs[axis.order], 0]))
        points = axis.points[axis.order]
        return list(zip(points[edges[::2]].tolist(), points[edges[1::2] - 1].tolist()))

    @property
    def modes(self) -> Any:
        """A frame of how far each term shifts each mode's score, in its standard deviations."""
        import pandas as pd

        numbers = range(1, self.shifts.shape[1] + 1)
        index = pd.MultiIndex.from_product([self.terms, numbers], names=["term", "mode"])
        return pd.DataFrame(
            {"shift": self.shifts.ravel(), "p_value": self.shift_p_values.ravel()}, index
        )

    def rotated(self, turn: Array) -> Self:
        """For modes whose standardised scores are the leading ones @ `turn`. Each shift's test
        would need the data, so it has none."""
        shifts = self.shifts[:, : len(turn)] @ turn
        return replace(self, shifts=shifts, shift_p_values=np.full_like(shifts, np.nan))

    def _where(self, differs: Array) -> str:
        if not differs.any():
            return "nowhere"
        if names := self.domain.variables:
            return f"for {labels.listed(np.array(names)[differs], str)}"
        if not self.domain.is_curve:
            return f"at {differs.sum():,} points"
        ends = [self.domain.axes[0].show(np.unique(pair), 4) for pair in self._runs(differs)]
        return f"at {labels.listed(map(' to '.join, ends), str)}"

    def _findings(self, term: int) -> str:
        text = f"band leaves out zero {self._where(self._differs_by_term[term])}."
        moved = np.flatnonzero(self.shift_p_values[term] < 1 - self.level)
        shifts = [f"mode {k + 1} by {self.shifts[term, k]:+.2g} SD" for k in moved]
        return f"{text} It shifts {labels.listed(shifts, str)}." if shifts else text

    def __repr__(self) -> str:
        name = self.terms[0] if len(self.terms) == 1 else self.name
        title = f"Effect of {name}" + f", against {self.reference}" * bool(self.reference)
        if self.caveat:
            return f"{title}: estimated, but without a band or a test. {self.caveat}"
        p_value = f"= {self.p_value:.2g}" if self.p_value >= 0.001 else "< 0.001"
        kind = f"simultaneous {self.level:.0%}"
        if len(self.terms) == 1:
            lines = [f"{title}: p {p_value}. Its {kind} {self._findings(0)}"]
        else:
            lines = [f"{title}: p {p_value}. Its {kind} bands hold for all groups at once."]
            lines += [f"  {own}: its {self._findings(k)}" for k, own in enumerate(self.terms)]
        return "\n".join([*lines, *(self.notes.usual if self.notes else ())])


def lines_of(effects: Iterable[Effect]) -> list[str]:
    return [line for effect in effects for line in repr(effect).splitlines()]


@dataclass(frozen=True, eq=False)
class Adjustment:
    """A curve's mean is the model's, plus (its terms - `average`) @ `coefficients`."""

    covariates: Covariates
    average: Array
    domain: Domain
    coefficients: Array
    effects: dict[str, Effect]

    def rotated(self, turn: Array) -> Self:
        effects = {name: effect.rotated(turn) for name, effect in self.effects.items()}
        return replace(self, effects=effects)

    def terms(self, sample: Sample) -> Array:
        table, wanted = named_columns(sample.meta), self.covariates.levels
        if absent := [name for name in wanted if name not in table]:
            raise ValueError(
                f"The model's mean depends on {labels.listed(absent)}, which this data lacks. "
                "Give them as its meta: ec.Curves(values, grid, meta=table)."
            )
        own = {name: table[name] for name in wanted}
        return self.covariates.design(own, len(sample))[:, 1:] - self.average

    def at(self, times: Array, derivative: int = 0) -> Array:
        """The coefficients at any times: (terms, times)."""
        axis = self.domain.compact().axes[0]
        times = times if axis.period else times.clip(*axis.span)
        if derivative:
            return smoothed_derivative(self.coefficients, axis, derivative, times)
        return axis.interpolate(self.coefficients, times)

    def on(self, domain: Domain) -> Array:
        """The coefficients on a model's grid, which `Model.at` may have moved."""
        return self.domain.shown_on(domain, self.coefficients, fill=0.0)

    def removed_from(self, sample: Sample, domain: Domain) -> Sample:
        """Each curve as it would be at the average covariates. Curves must lie on `domain`."""
        if sample.is_adjusted:
            return sample
        terms, adjusted = self.terms(sample), sample
        if isinstance(sample, Curves):
            values = sample.rows.read().reshape(sample.values.shape)
            adjusted = sample.with_values(values - np.tensordot(terms, self.on(domain), 1))
        else:
            shifts = np.einsum("jk,kj->j", terms[sample.subjects], self.at(sample.times))
            adjusted = sample.with_visits(sample.times, sample.values - shifts)
        adjusted.is_adjusted = True
        return adjusted
