"""The default fit to visits: a penalised likelihood in which everything is chosen from the data."""

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import scipy.linalg  # noqa: F401  (loaded before BLAS is limited, so that its threads are too)

from eigencurve.data import Axis, Domain, SparseCurves
from eigencurve.model import Estimate, Selection
from eigencurve.model.conditional import Conditional
from eigencurve.model.model import Refit, Refitter
from eigencurve.model.process import BATCH_VISITS, Process
from eigencurve.numerics import Array
from eigencurve.numerics.progress import progress
from eigencurve.numerics.threads import blas_threads, parallel_map
from eigencurve.sparse import gross, search
from eigencurve.sparse.assessment import assess, some_of
from eigencurve.sparse.clock import Clock
from eigencurve.sparse.likelihood import CORRELATION_LENGTH
from eigencurve.sparse.newton import Fit
from eigencurve.sparse.posterior import posterior_draws, with_penalty_error
from eigencurve.sparse.resolution import design_for
from eigencurve.sparse.result import estimate_of, modes_of
from eigencurve.sparse.scaling import Scaling

#: What the clock of the visits must gain in AIC: it is one more thing chosen from the data.
_CLOCK_COST = 10.0
#: Rounds of finding gross errors and fitting without them.
_MAX_ROUNDS = 4
#: Gross errors are rare: a larger share of them may be a feature that the splines miss.
_RARE = 0.005
#: A small study's predictions are hedged as if these many more subjects had shown a rough part.
#: From these many subjects on, the likelihood finds a rough part by itself.
_PRIOR_SUBJECTS, _ENOUGH_SUBJECTS = 8, 50
#: Over longer steps, as a share of the clock, the draws already show that doubt.
_LONGEST_SHORT_STEP = 0.03
#: So small a share of the visits, none of them wild by itself, cannot move a fit.
_NEGLIGIBLE = 1e-5
#: A resample seeds its own random numbers, by these many of its rows.
_SEED_ROWS = 16


class _Candidate(NamedTuple):
    scaling: Scaling
    fit: Fit
    #: The AIC of its first search, in the data's units.
    cost: float

    def process(self, subjects: int) -> Process:
        fit = search.unshrunk(self.fit, subjects)
        process = fit.parameters.process(fit.design)
        # The penalty on the mean must not leave part of it to the scores, so they are centred.
        centre = self.fit.parameters.factor.T @ self.fit.evaluation.projected_residuals / subjects
        shift = fit.design.factor_splines @ (self.fit.parameters.factor @ centre)
        return self.scaling.undo(replace(process, mean=process.mean + shift), subjects)

    def revised(self, visits: SparseCurves) -> "_Candidate":
        return self._replace(fit=search.revised(self.fit, self.scaling.apply(visits)))


@blas_threads(1)
@progress("Fitting the visits")
def estimate_by_likelihood(visits: SparseCurves, domain: Domain, selection: Selection) -> Estimate:
    axis = domain.axes[0]
    candidate, kept, cut = _best(visits, axis, selection.least)
    fit = search.unshrunk(candidate.fit, len(kept))
    process = replace(candidate.process(len(kept)), gross=cut)
    draws = posterior_draws(fit, len(kept), candidate.scaling.unit)
    hedge = 0.0 if axis.period else _hedge(len(kept))
    unresolved = _unresolved(candidate.scaling.apply(some_of(kept)))
    scorer = replace(
        Conditional.fitted_to(visits, process, draws), hedge=hedge, unresolved=unresolved
    )
    estimate = estimate_of(scorer, visits, domain, selection, fit.parameters.rank)
    return estimate._replace(converged=fit.converged)


def refitter(visits: SparseCurves, domain: Domain, selection: Selection) -> Refitter:
    """From the sample's own fit: on its splines and clock, and without the visits it discounts.

    The rank and the penalties are chosen again. Held fixed, they cost five points of coverage.
    """
    with blas_threads(1):
        candidate, kept, cut = _best(visits, domain.axes[0], selection.least)
    doubts = replace(candidate.process(len(kept)), gross=cut).doubt(visits)
    scaled = candidate.scaling.apply(visits)
    scaled = scaled.with_visits(scaled.times, np.where(doubts > 0, np.nan, scaled.values))

    @blas_threads(1)
    def refit(rows: Array) -> Refit:
        drawn = scaled.take(rows)
        drawn = drawn.only(~np.isnan(drawn.values))
        fit = search.revised(candidate.fit, drawn)
        fit = with_penalty_error(fit, np.random.default_rng(rows[:_SEED_ROWS]))
        return modes_of(candidate._replace(fit=fit).process(len(drawn)), domain)

    return refit


def _best(visits: SparseCurves, axis: Axis, least: int) -> tuple[_Candidate, SparseCurves, float]:
    """The fit, the visits that it trusts, and the residual beyond which one is a gross error."""
    clock = Clock.spanning(visits, axis)
    shuffled = _shuffled(visits, clock)
    plausible = _usable(shuffled, ~gross.isolated(shuffled))
    candidate = _search(shuffled.only(plausible), clock, axis)
    candidate, trusted, cut = _without_gross_errors(candidate, shuffled, plausible)
    if _needs_more(candidate, shuffled, trusted, axis):
        richer = _richer(candidate, shuffled.only(plausible), axis)
        if richer is not None:
            candidate, trusted, cut = _without_gross_errors(richer, shuffled, plausible)

    kept = shuffled.only(trusted)
    if candidate.fit.parameters.rank < least:
        fit = search.widened(candidate.fit, candidate.scaling.apply(kept), least)
        candidate = candidate._replace(fit=fit)
    return candidate, kept, np.inf if trusted.all() else cut


def _unresolved(visits: SparseCurves) -> float:
    """The rough part's semivariance over the shortest steps that the scaled visits often take."""
    steps = visits.steps
    short = np.quantile(steps[steps > 0], 0.1) if steps.any() else _LONGEST_SHORT_STEP
    return float(min(short, _LONGEST_SHORT_STEP) / CORRELATION_LENGTH)


def _hedge(subjects: int) -> float:
    small, enough = (_PRIOR_SUBJECTS / (_PRIOR_SUBJECTS + n) for n in (subjects, _ENOUGH_SUBJECTS))
    return max(small - enough, 0.0)


def _shuffled(visits: SparseCurves, clock: Clock) -> SparseCurves:
    """An order, fixed by the data alone, in which any leading run is a stratified sample."""
    scaled = Scaling.of(visits, clock, periodic=False).apply(visits)
    keys = np.add.reduceat(scaled.values + np.pi * scaled.times, visits.starts[:-1])
    golden = np.arange(len(visits)) * (np.sqrt(5) - 1) / 2 % 1
    return visits.take(np.argsort(keys, kind="stable")[np.argsort(golden)])


def _usable(visits: SparseCurves, trusted: Array) -> Array:
    """All visits are trusted, if without the others too little would be left to fit."""
    if trusted.all():
        return trusted
    left = visits.only(trusted)
    enough = len(left) > 1 and left.steps.any() and np.ptp(left.values) > 0
    return trusted if enough else np.ones(len(trusted), bool)


def _search(visits: SparseCurves, even: Clock, axis: Axis) -> _Candidate:
    """The fit on the better of the two clocks."""
    following = None if axis.period else even.following(some_of(visits))
    if following is None:
        return _on_all(_attempt(visits, axis, even), visits)
    uneven = _attempt(visits, axis, following)
    plain = _attempt(visits, axis, even, to_beat=uneven.cost + _CLOCK_COST)
    return _on_all(uneven if uneven.cost + _CLOCK_COST < plain.cost else plain, visits)


def _needs_more(candidate: _Candidate, visits: SparseCurves, trusted: Array, axis: Axis) -> bool:
    """Whether the fit fails its check, or passes only by discounting what may be a feature."""
    kept = visits.only(trusted)
    many_discounted = int(np.count_nonzero(~trusted)) > max(_RARE * len(trusted), 2)
    return many_discounted or bool(assess(candidate.process(len(kept)), kept, axis).failures)


def _richer(candidate: _Candidate, visits: SparseCurves, axis: Axis) -> _Candidate | None:
    richer = _attempt(visits, axis, candidate.scaling.clock, candidate.cost, richer=True)
    return _on_all(richer, visits) if richer.cost < candidate.cost else None


def _on_all(candidate: _Candidate, visits: SparseCurves) -> _Candidate:
    """A search on a few subjects, where steps are cheap, is revised on more and more of them."""
    for count in search.sample_sizes(visits)[1:]:
        candidate = candidate.revised(visits.take(np.arange(count)))
    return candidate


def _attempt(
    visits: SparseCurves, axis: Axis, clock: Clock, to_beat: float = np.inf, richer: bool = False
) -> _Candidate:
    """A fit from scratch to the first few subjects, on splines that suit them all."""
    periodic, examples = axis.period is not None, some_of(visits)
    scaling = Scaling.of(examples, clock, periodic)
    design = design_for(scaling.apply(examples), periodic, richer)
    first = visits.take(np.arange(search.sample_sizes(visits)[0]))
    jacobian = 2 * len(first.times) * math.log(scaling.unit)
    fit = search.first_fit(scaling.apply(first), design, to_beat - jacobian)
    return _Candidate(scaling, fit, search.cost(fit) + jacobian)


def _without_gross_errors(
    candidate: _Candidate, visits: SparseCurves, trusted: Array
) -> tuple[_Candidate, Array, float]:
    """Judge every visit by the fit, and refit, until the same visits are trusted twice."""
    batches = list(visits.batches(BATCH_VISITS))
    for _ in range(_MAX_ROUNDS):
        kept = visits.only(trusted)
        process = candidate.process(len(kept))
        cut = gross.cut_for(process.left_out(some_of(kept)).standardised)
        doubts = parallel_map(replace(process, gross=cut).doubt, batches)
        judged = _usable(visits, np.concatenate(doubts) == 0)
        changed, trusted = np.mean(judged != trusted), judged
        if changed <= _NEGLIGIBLE:
            break
        candidate = candidate.revised(visits.only(trusted))
    return candidate, trusted, cut
