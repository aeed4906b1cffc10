"""Any method on a grid, applied to the usual curves once their bad cells are replaced."""

import math
from dataclasses import dataclass, replace
from typing import Any, cast

import numpy as np

from eigencurve.data import Curves, Domain
from eigencurve.data.intake import Sample, as_curves
from eigencurve.dense.methods import OnGrid
from eigencurve.model import Method, Model, Selection
from eigencurve.model.bulk.search import LEAST_CURVES
from eigencurve.model.integral import Integral
from eigencurve.model.reference import Reference
from eigencurve.model.view import View
from eigencurve.model.wrapping import Wrapping
from eigencurve.numerics.blocks import unmasked
from eigencurve.robust.screened import Screened
from eigencurve.robust.sifting import Sifted

#: Outliers have a say in the first scale of each variable, so the scale is found this often.
_SCALINGS = 2
_MAX_COPIED_CELLS = 100_000_000


def robustly(method: OnGrid, robust: Any) -> Method:
    if not isinstance(robust, bool | np.bool_):
        raise ValueError(f"robust must be True or False, not {robust!r}.")
    return Robust(method) if robust else method


@dataclass(frozen=True)
class Robust(Wrapping):
    inner: OnGrid

    @property
    def title(self) -> str:
        first, rest = self.inner.title[0], self.inner.title[1:]
        return f"Robust {first.lower() if rest[0].islower() else first}{rest}"

    @property
    def settings(self) -> dict[str, Any]:
        return {**self.inner.settings, "robust": True}

    @property
    def view(self) -> View:
        return replace(self.inner.view, variation="the variation in the bulk, without the outliers")

    def fit(self, sample: Sample, domain: Domain, selection: Selection) -> Model:
        curves = _in_memory(as_curves(sample, None, self.title))
        if len(curves) < LEAST_CURVES:
            raise ValueError(
                f"A robust fit needs at least {LEAST_CURVES} curves to tell the bulk from the "
                f"rest, but this has {len(curves)}. ec.outliers still finds a lone outlier."
            )
        sifted = Sifted.of(curves, self.inner.space(curves, _seen(domain, curves)))
        for _ in range(_SCALINGS):
            model = self._fit_usual(sifted.repaired(curves, sifted.usual), domain, selection)
            if sifted.is_in(model.space):
                return _extended(model, curves, sifted, sifted)
            fitted, sifted = sifted, Sifted.of(curves, model.space)
        return _extended(model, curves, sifted, fitted)

    def _fit_usual(self, usual: Curves, domain: Domain, selection: Selection) -> Model:
        try:
            return self.inner.fit(usual, domain, selection)
        except ValueError as error:
            raise ValueError(f"Without its outliers, the data cannot be fitted. {error}") from None


def _in_memory(curves: Curves) -> Curves:
    if not curves.rows.in_memory and math.prod(curves.rows.shape) > _MAX_COPIED_CELLS:
        raise ValueError(
            "A robust fit repairs a copy of the data, so it takes an array in memory, or up to "
            f"{_MAX_COPIED_CELLS:,} values. Fit a sample of the curves, and transform the others."
        )
    return curves.with_values(unmasked(curves.values))


def _seen(domain: Domain, curves: Curves) -> Domain:
    """Without the cells that no curve has. Such a cell is missing in the first curve too."""
    rows = curves.rows.select(domain.cells)
    if domain.variables or not np.isnan(rows.read(slice(1))).any():
        return domain
    seen = np.isnan(rows.read()).sum(axis=0) < len(curves)
    return domain if seen.all() else domain.masked(seen)


def _extended(model: Model, curves: Curves, sifted: Sifted, fitted: Sifted) -> Model:
    """The model of the curves that `fitted` chose, for them all. `sifted` is in its own units."""
    inner, usual, scored = cast(Integral, model.scorer), fitted.usual, sifted is fitted
    count = model.n_components
    reference = Reference(sifted.bulk if count <= sifted.bulk.rank else sifted.members.bulk(count))
    scorer = Screened(**vars(inner), outlying=np.flatnonzero(~usual))
    scorer = replace(scorer, lengths=np.empty((2, 0)), reference=reference)
    scores = np.empty((len(curves), model.n_components))
    if scored:
        scores[usual] = model.scores
    if (others := ~(usual & scored)).any():
        scores[others] = inner.scores(model, sifted.repaired(curves, others))
    return replace(
        model,
        recipe=Robust(cast(OnGrid, model.recipe)),
        scorer=scorer,
        roster=curves.roster.with_covariates(None),
        scores=scores,
        notes=(*model.notes, _account(fitted)),
    )


def _account(sifted: Sifted) -> str:
    left_out, cells = int(np.sum(~sifted.usual)), int(sifted.usual[sifted.rows].sum())
    if not (left_out or cells):
        return "The fit found no outliers to leave out."
    return (
        f"The fit leaves out {left_out:,} of the {len(sifted.usual):,} as outliers, and replaces "
        f"{cells:,} bad {'value' if cells == 1 else 'values'} of the others. Variances and shares "
        "are those of what remains."
    )
