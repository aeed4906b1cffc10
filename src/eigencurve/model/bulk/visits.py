"""Subjects with a few visits each, held to the limits that the bulk of the training ones set.

Whitened by the fitted process, a subject's visits are standard normal. Their part along the modes
gives the distance and the rest gives the residual, each chi-squared on its dimensions.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from eigencurve.data import SparseCurves
from eigencurve.model.bulk.screen import CUT
from eigencurve.model.bulk.search import CORE, GROWTH_STEPS
from eigencurve.model.expansion import Expansion
from eigencurve.model.limits import Measures, Squares, Verdict
from eigencurve.model.process import BATCH_VISITS, Process
from eigencurve.model.scorer import SIGNATURE
from eigencurve.numerics import Array

#: A mode adds a dimension if this share of its squared length at the visits is new.
_NEW_DIRECTION = 1e-8
#: A fit flatters its own subjects about as if it had spent these many of them on each mode.
_SUBJECTS_FOR_A_MODE = 1.5
#: With more visits than these, a smooth fit can follow less and less of a subject.
_FEW_VISITS = 7
_SIMULATED = 2000


class Departures(NamedTuple):
    verdict: Verdict
    worst: Array
    signature: Array
    contributions: Array
    bad: Array


def _sums(visits: SparseCurves, terms: Array) -> Array:
    return np.add.reduceat(terms, visits.starts[:-1])


def _shares_of_span(process: Process, visits: SparseCurves) -> Array:
    return (visits.times - process.points[0]) / np.ptp(process.points)


def _measure(model: Expansion, process: Process, visits: SparseCurves) -> Measures:
    """Gram and Schmidt's steps through the whitened modes, within each subject."""
    axis, owners = model.domain.compact().axes[0], visits.subjects
    seen, factorised, left = process.observe(visits)
    shapes = factorised.whiten(axis.interpolate(model.basis, visits.times.clip(*axis.span)).T).T
    shapes = shapes / (np.sqrt(_sums(visits, np.square(shapes.T)))[owners].T + 1e-300)
    along, dimensions, residual = np.empty((3, len(visits), len(shapes)))
    for k, shape in enumerate(shapes):
        length = _sums(visits, np.square(shape))
        dimensions[:, k] = length > _NEW_DIRECTION
        unit = shape * (dimensions[:, k] / np.sqrt(length + 1e-300))[owners]
        along[:, k] = _sums(visits, unit * left)
        left = left - unit * along[owners, k]
        residual[:, k] = _sums(visits, np.square(left))
        shapes[k + 1 :] -= unit * _sums(visits, (unit * shapes[k + 1 :]).T)[owners].T
    used = dimensions.cumsum(axis=1)
    spare = visits.counts[:, None] - used
    mixture = (2 + np.sin(1 + _shares_of_span(process, visits))) / np.sqrt(model.noise_variance)
    return Measures(
        _sums(visits, (visits.values - seen.mean) * mixture),
        Squares(np.square(along).cumsum(axis=1), used, np.maximum(used, 1)),
        Squares(residual * (spare > 0), spare, np.maximum(spare, 1)),
        np.zeros(len(visits)),
    )


def usual_measures(model: Expansion, process: Process, visits: SparseCurves) -> Measures:
    """The bulk's measures, as they would be for subjects that the fit had not seen."""
    spent = _SUBJECTS_FOR_A_MODE * (model.n_components + 1)
    leverage = min(spent / model.n_curves, 1) * min(_FEW_VISITS / visits.counts.mean(), 1)
    return grown_bulk(_measure(model, process, visits).unflattered(leverage), visits.counts)


def grown_bulk(measures: Measures, counts: Array) -> Measures:
    """The least extreme subjects, and all whom they admit. Their sums have `counts` terms."""
    squares = measures.distance.values[:, -1] + measures.residual.values[:, -1]
    sizes = (np.cbrt(squares / counts) - 1) * np.sqrt(counts)  # about normal
    members = core = sizes <= np.quantile(sizes, CORE)
    for _ in range(GROWTH_STEPS):
        usual = core | measures.take(members).admits(measures)
        if (usual == members).all():
            break
        members = usual
    return measures.take(members)


def departures(
    model: Expansion, process: Process, usual: Measures, visits: SparseCurves, alarm: float
) -> Departures:
    """A visit contributes by how badly the subject's other visits predict it."""
    parts = [_measure(model, process, some) for some in visits.batches(BATCH_VISITS)]
    verdict, owners = usual.judge(Measures.joined(parts), alarm), visits.subjects
    errors = process.left_out(visits).standardised
    total = np.square(verdict.distance / verdict.distance_limit)
    total += np.square(verdict.residual / verdict.residual_limit)
    contributions = errors**2 * (total / (_sums(visits, errors**2) + 1e-300))[owners]
    worst = np.lexsort((-contributions, owners))[visits.starts[:-1]]
    places = visits.axis(visits.times[:0]).show(visits.times[worst], 6)

    seen, shares = process.at(visits.times), _shares_of_span(process, visits)
    offsets = (visits.values - seen.mean) / np.sqrt(seen.variance + seen.noise)
    waves = [_sums(visits, offsets * np.cos(np.pi * k * shares)) for k in range(SIGNATURE)]

    noisier = usual.residual.values[:, -1].sum() / max(usual.residual.expected[:, -1].sum(), 1)
    bad = replace(process, gross=CUT * np.sqrt(max(noisier, 1))).doubt(visits) > 0
    verdict = verdict.in_units(np.sqrt(model.noise_variance / visits.counts))
    return Departures(verdict, np.array(places, object), np.transpose(waves), contributions, bad)


def simulated(process: Process, visits: SparseCurves) -> SparseCurves:
    """Subjects from the process itself, at these subjects' times, for a model that kept none."""
    generator = np.random.default_rng(0)
    visits = visits.take(np.arange(_SIMULATED) * len(visits) // _SIMULATED)
    seen = process.at(visits.times)
    scores = generator.standard_normal((len(visits), seen.factor.shape[1]))[visits.subjects]
    noise = np.sqrt(seen.noise + seen.rough**2) * generator.standard_normal(len(visits.times))
    return visits.with_visits(visits.times, seen.mean + (scores * seen.factor).sum(axis=1) + noise)
