"""The methods for curves on a shared grid: complete or with gaps, plain or smooth."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from eigencurve.data import Axis, Curves, Domain
from eigencurve.data.intake import Sample, as_curves
from eigencurve.dense.assessment import assess
from eigencurve.dense.complete import estimate_complete
from eigencurve.dense.completion import Completion, complete
from eigencurve.dense.gappy import estimate_gappy
from eigencurve.dense.smooth import estimate_smooth, smooth_refitter
from eigencurve.model import Estimate, Method, Model, Selection, assemble
from eigencurve.model.assembly import Trial
from eigencurve.model.checks import Verdict
from eigencurve.model.model import UNSEEN_POINTS, Refit, Refitter
from eigencurve.model.space import Space
from eigencurve.numerics import Array
from eigencurve.numerics.blocks import Rows
from eigencurve.numerics.centred import NotFinite


@dataclass(frozen=True)
class OnGrid(Method):
    """PCA on the grid itself. Gaps are only looked for once a sum has come out as NaN."""

    def space(self, curves: Curves, domain: Domain) -> Space:
        return Space(domain)

    def estimate(self, rows: Rows, space: Space, selection: Selection) -> Estimate:
        return estimate_complete(rows, space, selection)

    def estimate_filled(self, filled: Completion, space: Space, selection: Selection) -> Estimate:
        return estimate_gappy(filled, space, selection)

    def for_gaps(self) -> "OnGrid":
        """What this method is called once it has filled gaps."""
        return self

    def fit(self, sample: Sample, domain: Domain, selection: Selection) -> Model:
        curves = as_curves(sample, None, self.title)
        try:
            return self.fit_complete(curves, domain, selection)
        except NotFinite:
            gaps = locate_gaps(curves)
        return self.trial_with_gaps(curves, domain, selection, gaps).accept()

    def fit_complete(self, curves: Curves, domain: Domain, selection: Selection) -> Model:
        """Raises `NotFinite` if a cell that the domain uses is missing."""
        space = self.space(curves, domain)
        rows = space.encode(curves.rows.select(domain.cells))
        return assemble(self, self.estimate(rows, space, selection.among(curves.roster)), curves)

    def trial_with_gaps(
        self, curves: Curves, domain: Domain, selection: Selection, gaps: Array
    ) -> Trial:
        """`gaps` is from `locate_gaps`. Cells that no curve has are left out of the domain."""
        gaps = gaps if domain.cells is None else gaps[domain.cells]
        unseen, selection = gaps == len(curves), selection.among(curves.roster)
        notes: tuple[str, ...] = ()
        if unseen.any():
            if names := domain.variables:
                raise ValueError(f"The variable {names[unseen.argmax()]!r} has no values.")
            domain = domain.masked(~unseen)
            notes = (f"{unseen.sum():,} points are missing in every curve, and stay NaN.",)
        space = self.space(curves, domain)
        rows = space.encode(curves.rows.select(domain.cells))
        if not gaps[~unseen].any():
            estimate = self.estimate(rows, space, selection)
            return Trial(self, estimate._replace(notes=(*notes, *estimate.notes)), curves)

        axis = _axis_of(domain)
        filled = complete(rows, axis)
        estimate = self.estimate_filled(filled, space, selection)
        verdict, outdone = Verdict((), ()), False
        if axis is not None and filled.factors.variance.any():
            verdict = assess(filled, estimate.centre, axis)
            outdone = filled.calibration.loses_to_lines
        estimate = estimate._replace(
            converged=filled.factors.converged,
            failures=verdict.failures,
            notes=(*notes, *verdict.notes, *estimate.notes),
        )
        return Trial(self.for_gaps(), estimate, curves, outdone)


def _axis_of(domain: Domain) -> Axis | None:
    return domain.compact().axes[0] if domain.is_curve else None


@dataclass(frozen=True)
class _OnCurves(OnGrid):
    """Its space does not depend on the sample, so a resample can keep the sample's fills."""

    def complete_refitter(self, curves: Curves, domain: Domain, selection: Selection) -> Refitter:
        return super().refitter(curves, domain, selection)

    def refitter(self, sample: Sample, domain: Domain, selection: Selection) -> Refitter:
        curves = as_curves(sample, None, self.title)
        values = curves.rows.select(domain.cells).read()
        seen = ~np.isnan(values)
        if seen.all():
            return self.complete_refitter(curves, domain, selection)
        filled = complete(Rows(values), _axis_of(domain))

        def refit(rows: Array) -> Refit:
            if not seen[rows].any(axis=0).all():
                raise ValueError(UNSEEN_POINTS)
            estimate = self.estimate_filled(filled.resampled(rows), Space(domain), selection)
            return Refit(*estimate[:5])

        return refit


@dataclass(frozen=True)
class Dense(_OnCurves):
    name = "dense"
    title = "Functional PCA"
    options = ("periodic", "quadrature", "weights", "scheduler", "robust")

    @property
    def settings(self) -> dict[str, Any]:
        return {"smooth": False}

    @property
    def is_plain_pca(self) -> bool:
        return True

    def for_gaps(self) -> "Gappy":
        return Gappy()


@dataclass(frozen=True)
class Gappy(Dense):
    name = "gappy"
    title = "Functional PCA with gaps"

    @property
    def is_plain_pca(self) -> bool:
        return False


@dataclass(frozen=True)
class Smooth(_OnCurves):
    """Without a `penalty`, each component gets the one that suits it."""

    penalty: float | None = None

    name = "smooth"
    title = "Smoothed functional PCA"
    options = (*Dense.options, "smooth", "penalty")
    nested = False

    @property
    def settings(self) -> dict[str, Any]:
        return {"smooth": True if self.penalty is None else self.penalty}

    def estimate(self, rows: Rows, space: Space, selection: Selection) -> Estimate:
        return estimate_smooth(rows, space, selection, self.penalty)

    def estimate_filled(self, filled: Completion, space: Space, selection: Selection) -> Estimate:
        return self.estimate(filled.plausible(), space, selection)

    def complete_refitter(self, curves: Curves, domain: Domain, selection: Selection) -> Refitter:
        values = curves.rows.select(domain.cells).read()
        return smooth_refitter(values, domain, selection, self.penalty)


def locate_gaps(curves: Curves) -> Array:
    """How many curves lack each cell, once a sum over them was not finite."""
    gaps = curves.count_gaps()
    if not gaps.any():
        raise ValueError("The values are too large to square in floating point; rescale them.")
    return gaps
