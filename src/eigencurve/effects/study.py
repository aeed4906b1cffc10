"""From the estimates of a regression of curves to each covariate's effect, band and test."""

from dataclasses import replace
from typing import NamedTuple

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

    def _tested(self, name: str, terms: list[str], contrasts: Array) -> Effect:
        domain, count = self.model.space.domain, len(terms)
        estimates = contrasts @ self.found.coefficients
        influences = [self.found.influence(contrast) for contrast in contrasts]
        known = np.array([each.known for each in influences])
        moves = np.stack([each.moves for each in influences], axis=1)
        moves[:, ~np.broadcast_to(known, estimates.shape)] = 0
        degrees = np.array([inference.freedom(each, self.traits) for each in influences])
        degrees = np.broadcast_to(degrees, estimates.shape)
        errors = np.sqrt(np.einsum("utj,utj->tj", moves, moves))
        typical = float(np.median(degrees))
        null = Null.of(moves.reshape(len(moves), -1), typical)
        widths = errors * null.band_quantile(degrees, self.level)

        # Points count by their precision under the design, which is low where few were seen.
        weights = domain.weights / (sum(each.loads.sum(axis=0) for each in influences) + 1e-300)
        tested, spread = estimates, errors
        if count > 1:  # each group against all, so that it does not matter which comes first
            centring = np.eye(count + 1, count, -1) - 1 / (count + 1)
            centred = np.einsum("gt,utj->ugj", centring, moves)
            tested, spread = centring @ estimates, np.linalg.norm(centred, axis=0)
            null = Null.of(centred.reshape(len(moves), -1), typical)
        varies = (spread > _ROUNDING * spread.max()) & known.all(axis=0)
        statistics = np.divide(tested, spread, out=np.zeros_like(tested), where=varies)
        freedom = np.broadcast_to(degrees.mean(axis=0), tested.shape)
        p_value = null.p_value(statistics.ravel(), freedom.ravel(), (weights * varies).ravel())
        shown = domain.unflatten(
            np.array([estimates, estimates - widths, estimates + widths, errors])
        )
        if not known.all():
            shown[:, domain.unflatten(np.broadcast_to(known, errors.shape) * 1.0) == 0] = np.nan
        estimate, lower, upper, error = shown[:, 0] if count == 1 else shown
        shifts = self._shifts(estimates * known, moves, typical)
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
