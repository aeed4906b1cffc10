"""From the estimates of a regression of curves to each covariate's effect, band and test."""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from eigencurve.data.covariates import Covariates
from eigencurve.effects import inference
from eigencurve.effects.estimation import Estimated
from eigencurve.effects.inference import Null
from eigencurve.model import Model
from eigencurve.model.adjustment import Effect
from eigencurve.numerics import Array

#: A point whose standard error is below this share of the largest does not vary.
_ROUNDING = 1e-9
_ONE_UNIT = "It rests on a single subject, or a single stretch of the series."


class _Spread(NamedTuple):
    """Some contrasts and their errors. The first four have the shape (contrasts, cells)."""

    estimates: Array
    errors: Array
    degrees: Array
    known: Array
    #: What each unit moves them by: (units, contrasts, cells).
    moves: Array
    #: At each cell, their summed variance if all curves varied alike.
    load: Any
    null: Null


class Study(NamedTuple):
    """`model` is of what the covariates leave, and `traits` has a row for each unit."""

    model: Model
    found: Estimated
    traits: Array
    level: float

    def effect(
        self, covariates: Covariates, name: str, contrasts: Array, caveat: str | None
    ) -> Effect:
        """With a `caveat`, or if no point has an error, there is only the estimate."""
        effect = self._tested(name, covariates.terms_of(name), contrasts)
        effect = replace(effect, reference=(covariates.levels[name] or ("",))[0])
        if not caveat and np.isfinite(effect.standard_error).any():
            return effect
        estimate = effect.domain.unflatten(contrasts @ self.found.coefficients)
        estimate, blank = estimate.reshape(effect.lower.shape), effect.lower * np.nan
        return replace(
            effect,
            estimate=estimate,
            lower=blank,
            upper=blank,
            standard_error=blank,
            p_value=np.nan,
            shift_p_values=effect.shifts * np.nan,
            caveat=caveat or _ONE_UNIT,
        )

    def _spread(self, contrasts: Array) -> _Spread:
        estimates = contrasts @ self.found.coefficients
        influences = [self.found.influence(contrast) for contrast in contrasts]
        known = np.broadcast_to([each.known for each in influences], estimates.shape)
        moves = np.stack([each.moves for each in influences], axis=1)
        moves[:, ~known] = 0
        degrees = np.array([inference.freedom(each, self.traits) for each in influences])
        return _Spread(
            estimates,
            np.sqrt(np.einsum("utj,utj->tj", moves, moves)),
            np.broadcast_to(degrees, estimates.shape),
            known,
            moves,
            sum(each.loads.sum(axis=0) for each in influences),
            Null.of(moves.reshape(len(moves), -1), float(np.median(degrees))),
        )

    def _p_value(self, tested: _Spread) -> float:
        """Points count by their precision under the design, which is low where few were seen."""
        varies = (tested.errors > _ROUNDING * tested.errors.max()) & tested.known.all(axis=0)
        weights = varies * self.model.space.domain.weights / (tested.load + 1e-300)
        statistics = tested.estimates / np.where(varies, tested.errors, np.inf)
        return tested.null.p_value(statistics.ravel(), tested.degrees.ravel(), weights.ravel())

    def _tested(self, name: str, terms: list[str], contrasts: Array) -> Effect:
        domain, count = self.model.space.domain, len(terms)
        found = tested = self._spread(contrasts)
        if count > 1:  # each group against all, so that it does not matter which comes first
            tested = self._spread((np.eye(count + 1, count, -1) - 1 / (count + 1)) @ contrasts)
        estimates, p_value = found.estimates, self._p_value(tested)
        widths = found.errors * found.null.band_quantile(found.degrees, self.level)
        results = np.array([estimates, estimates - widths, estimates + widths, found.errors])
        shown = domain.unflatten(np.where(found.known, results, np.nan))
        estimate, lower, upper, error = shown[:, 0] if count == 1 else shown
        shifts = self._shifts(estimates * found.known, found.moves, float(np.median(found.degrees)))
        return Effect(
            name, tuple(terms), domain, estimate, lower, upper, error, p_value, self.level, *shifts
        )

    def _shifts(self, estimates: Array, moves: Array, degrees: float) -> tuple[Array, Array]:
        from scipy.special import stdtr

        dual = self.model.dual().T
        shifts, errors = estimates @ dual, np.linalg.norm(moves @ dual, axis=0)
        p_values = 2 * stdtr(degrees, -np.abs(shifts) / (errors + 1e-300)).ravel()
        order = np.argsort(p_values)
        p_values[order] = np.maximum.accumulate(p_values[order] * np.arange(len(order), 0, -1))
        return shifts / np.sqrt(self.model.eigenvalues), p_values.clip(max=1).reshape(shifts.shape)
