"""From an estimated process to its modes."""

import numpy as np

from eigencurve.data import Domain, SparseCurves
from eigencurve.model import Estimate, Selection
from eigencurve.model.conditional import Conditional
from eigencurve.model.model import Refit
from eigencurve.model.process import Process
from eigencurve.model.schedule import Schedule
from eigencurve.model.space import Space
from eigencurve.numerics import Array
from eigencurve.numerics.eigen import modes_of_factor, nystroem_factor
from eigencurve.sparse.assessment import assess, stands_out

#: A rough process has endless modes: these many are found, from its covariance at these many times.
_MAX_COMPONENTS, _ANCHORS = 30, 101
_NAMED_ERRORS = 5


def _factor(process: Process, grid: Array) -> Array:
    """A factor of the whole covariance on the grid, rough part included, by Nystroem's method."""
    target = process.at(grid)
    if not process.rough.any():
        return target.factor.T
    first, last = np.interp(
        [grid.min(), grid.max()], process.points, np.arange(len(process.points))
    )
    rows = np.linspace(first, last, _ANCHORS)  # even on the process's own clock
    anchors = process.at(np.interp(rows, np.arange(len(process.points)), process.points))
    factor = nystroem_factor(anchors.covariance(target), anchors.covariance(anchors), 1e-12)[0]
    return factor[:_MAX_COMPONENTS]


def design_notes(visits: SparseCurves, domain: Domain) -> tuple[str, ...]:
    """What the visit times leave unobserved."""
    (low, high), axis, notes = (visits.times.min(), visits.times.max()), domain.axes[0], []
    if axis.period is None and max(low - axis.span[0], axis.span[1] - high) > 0.05 * (high - low):
        notes.append(f"Visits span {low:g} to {high:g}; beyond that, results are extrapolated.")
    times = visits.distinct_times
    if len(times) > 20 and np.diff(times).max() > 0.5 * (high - low):
        before, after = axis.show(times[np.diff(times).argmax() :][:2], 7)
        notes.append(f"There is no visit between {before} and {after}. Check for a stray time.")
    return (*notes, *Schedule.of(visits).notes(axis))


def _gross_notes(visits: SparseCurves, gross: Array) -> tuple[str, ...]:
    if not gross.any():
        return ()
    shown, count = visits.only(gross), int(gross.sum())
    times = shown.axis(shown.times).show(shown.times[:_NAMED_ERRORS], 5)
    named = zip(shown.ids[shown.subjects], shown.values, times)
    what = "adjusted " * visits.is_adjusted + "log " * visits.is_logged + "value"
    listed = "; ".join(
        f"subject {name} has the {what} {value:g} at {time}" for name, value, time in named
    )
    more = " model.discounted(data) has them all." if count > _NAMED_ERRORS else ""
    visit = "1 visit is" if count == 1 else f"{count:,} visits are"
    return (f"{visit} discounted, as too far from the rest to be noise: {listed}.{more}",)


def modes_of(process: Process, domain: Domain) -> Refit:
    """The process's mean and all its eigenpairs, on the grid."""
    grid = domain.compact().axes[0].points
    target = process.at(grid)
    deviations, basis = modes_of_factor(_factor(process, grid), domain.weights)
    total = float(target.variance @ domain.weights)
    return Refit(Space(domain), target.mean, basis, np.square(deviations), total)


def estimate_of(
    scorer: Conditional, visits: SparseCurves, domain: Domain, selection: Selection, rank: int = 0
) -> Estimate:
    """`rank` of the modes are known to be needed."""
    process = scorer.process
    space, mean, basis, eigenvalues, total, _ = modes_of(process, domain)
    count = selection.count_with_needed(eigenvalues, total, rank)
    gross = scorer.discounted(visits)
    trusted = visits.only(~gross)
    verdict = assess(process, trusted, domain.axes[0])
    # Noise is averaged over the visits, since elsewhere nothing is known about it.
    noise = float(np.interp(visits.times, process.points, process.noise).mean())
    if not (real := stands_out(process, trusted)):
        count = 1 if selection.rule == "default" else count
        total += noise * float(domain.weights.sum())
    return Estimate(
        space,
        mean,
        basis[:count],
        eigenvalues,
        total,
        scorer,
        noise_variance=noise,
        stands_out=real,
        failures=verdict.failures,
        notes=(*_gross_notes(visits, gross), *design_notes(visits, domain), *verdict.notes),
    )
