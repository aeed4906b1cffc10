"""The choice of structure: the rank, a rough part, and a spread that changes over time."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from eigencurve.data import SparseCurves
from eigencurve.numerics import Array
from eigencurve.numerics.eigen import symmetric_root
from eigencurve.sparse.likelihood import POINTS, WEIGHTS, Design, Likelihood, Parameters
from eigencurve.sparse.moments import Lattice
from eigencurve.sparse.newton import Fit, Penalties, maximise

_MAX_RANK = 12
_FIRST_VISITS = 6000
_GROWTH = 12
_TOLERANCE = 0.05
#: What a rough part must gain in AIC beyond its degree of freedom: it stands in for many modes.
_ROUGH_COST = 1.0


def _shuffled(visits: SparseCurves) -> SparseCurves:
    """An order, fixed by the data alone, in which any leading run is a stratified sample."""
    keys = np.add.reduceat(visits.values + np.pi * visits.times, visits.starts[:-1])
    golden = np.arange(len(visits)) * (np.sqrt(5) - 1) / 2 % 1
    return visits.take(np.argsort(keys, kind="stable")[np.argsort(golden)])


def _moment_start(visits: SparseCurves, design: Design, most: int) -> Parameters:
    coarse, lattice = POINTS[::16], Lattice(visits.times, 48)
    mean = lattice.singles(visits.times, visits.values).smooth(coarse, 0.05, ridge=0.05)
    residuals = visits.values - np.interp(visits.times, coarse, mean)
    variance = lattice.singles(visits.times, residuals**2).smooth(coarse, 0.08, ridge=1e3)
    surface = lattice.pairs(visits.with_visits(visits.times, residuals)).smooth(coarse, 0.07, 0.1)
    bound = np.sqrt(np.outer(variance, variance))
    splines = design.splines[::16]
    project = np.linalg.solve(splines.T @ splines + np.diag(1e-3 * design.roughness), splines.T)
    values, vectors = np.linalg.eigh(project @ surface.clip(-bound, bound) @ project.T)
    total = max(float(np.mean(residuals**2)), 1e-8)
    rank = min(np.count_nonzero(values > 0.02 * values[-1]) + 1, most)
    factor = vectors[:, ::-1][:, :rank] * np.sqrt(np.maximum(values[::-1][:rank], 0.01 * total))
    noise = np.zeros(design.noise_shapes.shape[1])
    noise[0] = np.log(np.clip(total - np.sum(factor**2), 0.1 * total, total))
    return Parameters(project @ mean, factor, noise, None)


class _Search:
    def __init__(self, visits: SparseCurves, most: int) -> None:
        self.likelihood, self.most = Likelihood(visits), most
        self.tolerance = _TOLERANCE * max(len(visits.times) / 4000, 1) ** 0.5

    def cost(self, fit: Fit) -> float:
        return fit.aic + _surcharge(fit.parameters)

    def climb(self, near: Fit, parameters: Parameters, rival: bool = True) -> Fit:
        to_beat = self.cost(near) - _surcharge(parameters) if rival else np.inf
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
        if wider := self.wider(fit, least=2.5):
            yield wider
        shapes, sizes, _ = np.linalg.svd(parameters.factor, full_matrices=False)
        columns = shapes * sizes
        signal = columns[:, -1] @ fit.evaluation.expected @ columns[:, -1]
        weak = parameters.rank > 1 and signal**2 < 400 * self.likelihood.subjects
        if weak:
            yield replace(parameters, factor=columns[:, :-1])
        if parameters.rough is not None:
            if fit.covariance[-1, -1] > 0.03:
                yield replace(parameters, rough=None)
        elif not fit.design.periodic:
            # Among many visits, only a faint rough part can have escaped the earlier search.
            rough = parameters.noise[0] + np.log(
                0.3 * min(_FIRST_VISITS / self.likelihood.visits, 1)
            )
            yield replace(parameters, rough=rough)

    def improve(self, fit: Fit) -> Fit:
        tried = {_structure(fit.parameters)}
        while True:
            for parameters in self.neighbours(fit):
                if _structure(parameters) in tried:
                    continue
                tried.add(_structure(parameters))
                other = self.climb(fit, parameters)
                if self.cost(other) < self.cost(fit) and _structure(other.parameters) != _structure(
                    fit.parameters
                ):
                    fit = other
                    break
            else:
                return fit

    def rescaled(self, fit: Fit) -> Fit:
        """The better of this fit and one in units of its own spread, if that changes much."""
        design, old = fit.design, fit.parameters
        process, shapes = old.process(design), design.noise_shapes
        level = np.log(process.variance + process.noise) / 2
        coefficients = np.linalg.lstsq(shapes, level)[0]
        spread = np.exp(shapes @ coefficients)
        if spread.max() < 3 * spread.min():
            return fit
        factor = design.splines.T @ (process.factor * (WEIGHTS / spread)[:, None])
        start = Parameters(old.mean, factor, old.noise - 2 * coefficients, None)
        design, penalties = replace(design, spread=spread), Penalties(mean=fit.penalties.mean)
        other = self.improve(maximise(self.likelihood, design, start, penalties, self.tolerance))
        return min(fit, other, key=self.cost)


def _surcharge(parameters: Parameters) -> float:
    return _ROUGH_COST * (parameters.rough is not None)


def _structure(parameters: Parameters) -> tuple[int, bool]:
    return parameters.rank, parameters.rough is not None


def _sizes(visits: SparseCurves) -> Array:
    """Numbers of subjects that grow geometrically up to all of them."""
    first = max(int(np.searchsorted(visits.starts, _FIRST_VISITS)), 200)
    if len(visits) <= 2 * first:
        return np.array([len(visits)])
    steps = int(np.ceil(np.log(len(visits) / first) / np.log(_GROWTH)))
    return np.geomspace(first, len(visits), steps + 1).round().astype(int)


def best_fit(visits: SparseCurves, periodic: bool, least_rank: int) -> Fit:
    """Search on a few subjects, where steps are cheap, and revise on more and more of them."""
    distinct = len(np.unique(visits.times[:100_000]))
    size = max(
        min(20, 8 + round(len(visits.times) ** 0.25)), min(30, int(0.6 * np.median(visits.counts)))
    )
    design = Design.of(size, min(3, distinct), periodic)
    most = max(min(_MAX_RANK, size - 2, distinct - 1, len(visits) - 1), 1)
    visits, fit = _shuffled(visits), None
    for count in _sizes(visits):
        some = visits.take(np.arange(count))
        search = _Search(some, most)
        if fit is None:
            start = _moment_start(some, design, most)
            fit = maximise(search.likelihood, design, start, Penalties(), search.tolerance)
            fit = search.rescaled(search.improve(fit))
        else:
            fit = search.improve(search.climb(fit, fit.parameters, rival=False))
    assert fit is not None
    while fit.parameters.rough is None and fit.parameters.rank < least_rank:
        wider = search.wider(fit, least=0.1)
        other = fit if wider is None else search.climb(fit, wider, rival=False)
        if other.parameters.rank <= fit.parameters.rank:
            break
        fit = other
    return _unshrunk(fit, len(visits))


def _unshrunk(fit: Fit, subjects: int) -> Fit:
    """Keep the shapes that the penalty chose, but undo its pull on their variances.

    This is one EM step for the covariance of z, so it acts in full where scores are well known.
    """
    factor, at = fit.parameters.factor, fit.evaluation
    stretch = symmetric_root(
        np.eye(len(factor.T)) + factor.T @ (at.observed - at.expected) @ factor / subjects
    )
    return replace(fit, parameters=replace(fit.parameters, factor=factor @ stretch))
