"""The choice of structure: the rank, a rough part, and a spread that changes over time."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from eigencurve.data import SparseCurves
from eigencurve.numerics import Array
from eigencurve.numerics.eigen import symmetric_root
from eigencurve.sparse.likelihood import WEIGHTS, Design, Likelihood, Parameters
from eigencurve.sparse.newton import Fit, Penalties, maximise
from eigencurve.sparse.start import moment_start

_MAX_RANK = 12
#: The search starts on about these many visits and at least these many subjects...
_FIRST_VISITS, _FIRST_SUBJECTS = 6000, 200
#: ...and is revised on samples that grow by up to this factor.
_GROWTH = 12
#: The gain in log-likelihood at which steps stop. Above these many visits it grows as their root.
_TOLERANCE, _TOLERANCE_VISITS = 0.05, 4000
#: What a rough part must gain in AIC beyond its degree of freedom: it stands in for many modes.
_ROUGH_COST = 1.0
#: A new column is tried if its score statistic is above this; one that was asked for, above that.
_PROMISING, _POSSIBLE = 2.5, 0.1
#: A column whose signal is these many standard errors is surely needed.
_CERTAIN = 20
#: So is a rough part whose log variance has less posterior variance than this.
_CERTAIN_ROUGH = 0.03
#: A new rough part starts with this share of the noise variance.
_FIRST_ROUGH = 0.3
#: A spread is tried if the standard deviation changes by this factor over time.
_UNEVEN_SPREAD = 3
#: The most that a better structure is likely to lower the AIC, for each visit.
_WITHIN_REACH = 1.0


class _Search:
    def __init__(self, visits: SparseCurves, design: Design) -> None:
        self.likelihood = Likelihood(visits)
        distinct = len(np.unique(visits.times[:100_000]))
        self.most = max(min(_MAX_RANK, len(design.roughness) - 2, distinct - 1, len(visits) - 1), 1)
        self.tolerance = _TOLERANCE * max(len(visits.times) / _TOLERANCE_VISITS, 1) ** 0.5

    def climb(self, near: Fit, parameters: Parameters, rival: bool = True) -> Fit:
        """The maximum from these parameters. As a `rival` of `near`, it gives up if far behind."""
        to_beat = cost(near) - _surcharge(parameters) if rival else np.inf
        return maximise(
            self.likelihood, near.design, parameters, near.penalties, self.tolerance, to_beat
        )

    def wider(self, fit: Fit, least: float) -> Parameters | None:
        """With a new column along the steepest direction, if it promises at least this much."""
        from scipy.linalg import eigh

        at, parameters = fit.evaluation, fit.parameters
        metric = np.diag(fit.penalties.on_column(fit.design))
        metric = metric + at.expected / np.sqrt(self.likelihood.subjects)
        values, vectors = eigh(at.observed - at.expected, metric)
        if values[-1] < least or parameters.rank >= self.most:
            return None
        column = vectors[:, -1] * np.sqrt(values[-1] / 2)
        return replace(parameters, factor=np.column_stack([parameters.factor, column]))

    def neighbours(self, fit: Fit) -> Iterator[Parameters]:
        """Structures one change away, leaving out those that plainly cannot be better."""
        parameters = fit.parameters
        if wider := self.wider(fit, _PROMISING):
            yield wider
        shapes, sizes, _ = np.linalg.svd(parameters.factor, full_matrices=False)
        columns = shapes * sizes
        signal = columns[:, -1] @ fit.evaluation.expected @ columns[:, -1]
        standard_errors = signal / np.sqrt(self.likelihood.subjects)
        if parameters.rank > 1 and standard_errors < _CERTAIN:
            yield replace(parameters, factor=columns[:, :-1])
        if parameters.rough is not None:
            if fit.covariance[-1, -1] > _CERTAIN_ROUGH:
                yield replace(parameters, rough=None)
        elif not fit.design.periodic:
            # Among many visits, only a faint rough part can have escaped the earlier search.
            share = _FIRST_ROUGH * min(_FIRST_VISITS / self.likelihood.visits, 1)
            yield replace(parameters, rough=parameters.noise[0] + np.log(share))

    def improve(self, fit: Fit) -> Fit:
        """Move to the first better neighbour, until there is none."""
        tried = {_structure(fit.parameters)}
        while better := self._better_neighbour(fit, tried):
            fit = better
        return fit

    def _better_neighbour(self, fit: Fit, tried: set[tuple[int, bool]]) -> Fit | None:
        for parameters in self.neighbours(fit):
            if _structure(parameters) in tried:
                continue
            tried.add(_structure(parameters))
            other = self.climb(fit, parameters)
            differs = _structure(other.parameters) != _structure(fit.parameters)
            if differs and cost(other) < cost(fit):
                return other
        return None

    def rescaled(self, fit: Fit) -> Fit:
        """The better of this fit and one in units of its own spread, if that changes much."""
        design, old = fit.design, fit.parameters
        process, shapes = old.process(design), design.noise_shapes
        level = np.log(process.variance + process.noise) / 2
        coefficients = np.linalg.lstsq(shapes, level)[0]
        spread = np.exp(shapes @ coefficients)
        if spread.max() < _UNEVEN_SPREAD * spread.min():
            return fit
        factor = design.splines.T @ (process.factor * (WEIGHTS / spread)[:, None])
        start = Parameters(old.mean, factor, old.noise - 2 * coefficients, None)
        design, penalties = replace(design, spread=spread), Penalties(mean=fit.penalties.mean)
        other = self.improve(maximise(self.likelihood, design, start, penalties, self.tolerance))
        return min(fit, other, key=cost)


def cost(fit: Fit) -> float:
    return fit.aic + _surcharge(fit.parameters)


def _surcharge(parameters: Parameters) -> float:
    return _ROUGH_COST * (parameters.rough is not None)


def _structure(parameters: Parameters) -> tuple[int, bool]:
    return parameters.rank, parameters.rough is not None


def sample_sizes(visits: SparseCurves) -> Array:
    """Numbers of subjects that grow geometrically up to all of them."""
    first = max(int(np.searchsorted(visits.starts, _FIRST_VISITS)), _FIRST_SUBJECTS)
    if len(visits) <= 2 * first:
        return np.array([len(visits)])
    steps = int(np.ceil(np.log(len(visits) / first) / np.log(_GROWTH)))
    return np.geomspace(first, len(visits), steps + 1).round().astype(int)


def first_fit(visits: SparseCurves, design: Design, to_beat: float = np.inf) -> Fit:
    """The best structure from scratch. It is not searched if the cost `to_beat` is far off."""
    search = _Search(visits, design)
    start = moment_start(visits, design, search.most)
    hopeless = to_beat + _WITHIN_REACH * len(visits.times)
    fit = maximise(search.likelihood, design, start, Penalties(), search.tolerance, hopeless)
    if cost(fit) > hopeless:
        return fit
    return search.rescaled(search.improve(fit))


def revised(fit: Fit, visits: SparseCurves) -> Fit:
    """The best structure near this one, for more visits or others."""
    search = _Search(visits, fit.design)
    return search.improve(search.climb(fit, fit.parameters, rival=False))


def widened(fit: Fit, visits: SparseCurves, rank: int) -> Fit:
    """With columns up to this rank, as far as the data allows. A rough part has them all."""
    search = None
    while fit.parameters.rough is None and fit.parameters.rank < rank:
        search = search or _Search(visits, fit.design)
        wider = search.wider(fit, _POSSIBLE)
        other = fit if wider is None else search.climb(fit, wider, rival=False)
        if other.parameters.rank <= fit.parameters.rank:
            break
        fit = other
    return fit


def unshrunk(fit: Fit, subjects: int) -> Fit:
    """Keep the shapes that the penalty chose, but undo its pull on their variances.

    This is one EM step for the covariance of z, so it acts in full where scores are well known.
    """
    factor, at = fit.parameters.factor, fit.evaluation
    stretch = symmetric_root(
        np.eye(len(factor.T)) + factor.T @ (at.observed - at.expected) @ factor / subjects
    )
    return replace(fit, parameters=replace(fit.parameters, factor=factor @ stretch))
