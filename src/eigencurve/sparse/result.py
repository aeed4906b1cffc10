"""From an estimated process to its modes."""

import math

import numpy as np

from eigencurve.data import Domain, SparseCurves
from eigencurve.model import Estimate, Selection
from eigencurve.model.conditional import Conditional
from eigencurve.model.process import Process
from eigencurve.model.space import Space
from eigencurve.numerics import Array
from eigencurve.numerics.eigen import nystroem_factor
from eigencurve.sparse.moments import Lattice

#: A rough process has endless modes: these many are found, from its covariance at these many times.
_MAX_COMPONENTS, _ANCHORS = 30, 101


def _factor(process: Process, grid: Array) -> Array:
    """A factor of the whole covariance on the grid, rough part included, by Nystroem's method."""
    target = process.at(grid)
    if not process.rough.any():
        return target.factor.T
    anchors = process.at(np.linspace(grid.min(), grid.max(), _ANCHORS))
    factor = nystroem_factor(anchors.covariance(target), anchors.covariance(anchors), 1e-12)[0]
    return factor[:_MAX_COMPONENTS]


def design_notes(visits: SparseCurves, domain: Domain) -> tuple[str, ...]:
    """What the visit times leave unobserved."""
    (low, high), axis, notes = (visits.times.min(), visits.times.max()), domain.axes[0], []
    if axis.period is None and max(low - axis.span[0], axis.span[1] - high) > 0.05 * (high - low):
        notes.append(f"Visits span {low:g} to {high:g}; beyond that, results are extrapolated.")
    errors = visits.values - np.median(visits.values)
    worst, usual = int(np.abs(errors).argmax()), np.quantile(np.abs(errors), 0.95)
    if abs(errors[worst]) > 20 * usual > 0:
        notes.append(
            f"Subject {visits.ids[visits.subjects[worst]]} has the value {visits.values[worst]:g}, "
            "so far from the others that it dominates the fit. Check it."
        )
    times = visits.distinct_times
    if len(times) > 20 and np.diff(times).max() > 0.5 * (high - low):
        before, after = axis.show(times[np.diff(times).argmax() :][:2], 7)
        notes.append(f"There is no visit between {before} and {after}. Check for a stray time.")
    some = visits.take(np.arange(0, len(visits), math.ceil(len(visits) / 20_000)))
    lattice = Lattice(some.times, 10)
    seen = lattice.singles(some.times, some.values).counts > 0
    missing = (lattice.pairs(some).counts == 0)[np.ix_(seen, seen)] & ~np.eye(
        seen.sum(), dtype=bool
    )
    if missing.mean() > 0.1:
        longest = np.max(visits.times[visits.starts[1:] - 1] - visits.times[visits.starts[:-1]])
        notes.append(
            f"About {missing.mean():.0%} of the covariance is unobserved: no subject was seen at "
            f"both times (the longest follow-up is {longest:.4g} of {high - low:.4g}). "
            "It is extrapolated there, and so are the modes."
        )
    return tuple(notes)


def estimate_of(
    scorer: Conditional, visits: SparseCurves, domain: Domain, selection: Selection, rank: int
) -> Estimate:
    """The process's eigenpairs on the grid. By default at least `rank` of them are kept."""
    process, grid, root = scorer.process, domain.axes[0].points, np.sqrt(domain.weights)
    target = process.at(grid)
    _, singular, vectors = np.linalg.svd(_factor(process, grid) * root, full_matrices=False)
    eigenvalues = np.square(singular[singular > 1e-7 * singular[0]])
    total = float(target.variance @ domain.weights)
    count = selection.count(eigenvalues, total)
    if selection.rule == "default":
        count = min(max(count, rank), len(eigenvalues))
    # Noise is averaged over the visits, since elsewhere nothing is known about it.
    noise = float(np.interp(visits.times, process.points, process.noise).mean())
    return Estimate(
        Space(domain),
        target.mean,
        vectors[:count] / root,
        eigenvalues,
        total,
        scorer,
        noise_variance=noise,
        notes=design_notes(visits, domain),
    )
