"""The method for binary and count curves: from a sample to its modes."""

from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Self

import numpy as np

from eigencurve.data import Axis, Curves, Domain, SparseCurves
from eigencurve.data.intake import Sample
from eigencurve.families.latent import rank, unusual
from eigencurve.families.latent.cells import Block, blocks_of
from eigencurve.families.latent.counts import Quadratic
from eigencurve.families.latent.curves import LatentCurves
from eigencurve.families.latent.design import Design
from eigencurve.families.latent.detail import is_missed
from eigencurve.families.latent.posterior import Loadings
from eigencurve.families.latent.response import Binomial, Response
from eigencurve.families.latent.scorer import LatentScorer
from eigencurve.families.latent.solver import State
from eigencurve.model import Estimate, Method, Model, Selection, assemble
from eigencurve.model.assembly import NO_VARIATION, ONE_VISIT_EACH
from eigencurve.model.reference import scattered
from eigencurve.model.view import View
from eigencurve.numerics import Array
from eigencurve.numerics.eigen import modes_of_factor
from eigencurve.numerics.threads import blas_threads
from eigencurve.sparse.result import design_notes

#: Each family starts from this response.
RESPONSES = {response.family: response for response in (Binomial(), Quadratic())}
#: These many draws of the coefficients give their part of a band's width to about a tenth.
_DRAWS = 40
#: The mean may have a term at each of up to these many times, if each has these many observations.
_MAX_DETAILED, _SHARED_BY = 10_000, 10
#: Whether it needs them is judged from about these many observations.
_CHECKED_CELLS = 500_000


class Gathered(NamedTuple):
    """A sample as the solver takes it, with its distinct times."""

    design: Design
    blocks: list[Block]
    times: Array
    observations: int

    @classmethod
    def of(cls, sample: Sample, axis: Axis, has_detail: bool) -> Self:
        if isinstance(sample, Curves):
            seen = len(sample) - sample.count_gaps()
            times, observations = np.sort(axis.points[seen > 0]), int(seen.sum())
        else:
            times, observations = sample.distinct_times, len(sample.times)
        if len(times) < 2:
            raise ValueError("Every value is at the same time, so there are no curves to fit.")
        design = Design.of(times, observations, axis, has_detail)
        return cls(design, blocks_of(sample, design.lattice), times, observations)

    def has_more_detail(self, curves: LatentCurves, sample: Sample) -> bool:
        """Than these curves' mean, at times that many subjects share."""
        if not _SHARED_BY * len(self.times) <= self.observations or len(self.times) > _MAX_DETAILED:
            return False
        count = max(_CHECKED_CELLS * len(sample) // self.observations, _SHARED_BY)
        blocks = blocks_of(sample.take(scattered(len(sample), count)), self.times)
        return is_missed(Loadings(curves.response, curves.table(self.times)), blocks)


@dataclass(frozen=True)
class Latent(Method):
    response: Response
    #: How many modes the latent process has. Without it, the likelihood chooses that and the
    #: kind of response.
    rank: int | None = None
    #: Whether the mean has a term at each time. That too is chosen, unless the rank is given.
    has_detail: bool = False

    name = "latent"
    options = ("periodic", "quadrature", "weights")
    nested = False

    @property
    def family(self) -> str:
        return self.response.family

    @property
    def title(self) -> str:
        return f"Functional PCA ({self.family})"

    @property
    def settings(self) -> dict[str, Any]:
        return {"family": self.family}

    @property
    def remarks(self) -> tuple[str, ...]:
        return (self.response.link.remark(),)

    @property
    def view(self) -> View:
        return self.response.link.viewed(View())

    def fit(self, sample: Sample, domain: Domain, selection: Selection) -> Model:
        axis = domain.curve_axis(f"family={self.family!r}, which smooths along time,")
        if selection.rule == "cv":
            raise ValueError(
                f"n_components='cv' does not apply to family={self.family!r}, whose rank is "
                "chosen by the fit."
            )
        self.response.check(sample)
        if isinstance(sample, Curves):
            sample = sample.with_values(sample.values, domain.axes)
        elif axis.period is not None:
            sample = sample.with_visits(axis.locate(sample.times), sample.values)
        gathered = Gathered.of(sample, axis, self.has_detail)
        _check_variation(gathered.blocks)
        with blas_threads(1):
            state, stands_out = rank.fit(
                gathered.design, self.response, gathered.blocks, selection.least, self.rank
            )
        curves, may_add_detail = _curves(state), self.rank is None and not self.has_detail
        if may_add_detail and gathered.has_more_detail(curves, sample):
            return replace(self, has_detail=True).fit(sample, domain, selection)
        estimate = _estimate(curves, state, domain, selection)._replace(stands_out=stands_out)
        if isinstance(sample, SparseCurves):
            estimate = estimate._replace(notes=estimate.notes + design_notes(sample, domain))
        return assemble(
            replace(self, response=state.response, rank=state.rank), estimate, sample, domain
        )


def _check_variation(blocks: list[Block]) -> None:
    if not any((block.table(block.exposures) > 0).sum(axis=1).max() > 1 for block in blocks):
        raise ValueError(ONE_VISIT_EACH)
    lowest, highest = np.full((2, blocks[0].shape[1]), np.nan)
    for block in blocks:
        seen = block.table(block.exposures) > 0
        means = np.where(seen, block.table(block.totals / block.exposures), np.nan)
        lowest = np.fmin(lowest, np.fmin.reduce(means))
        highest = np.fmax(highest, np.fmax.reduce(means))
        if (highest > lowest).any():
            return
    raise ValueError(NO_VARIATION)


def _moves(state: State) -> Array:
    assert state.covariance is not None
    free = state.design.free(state.rank).T
    normals = np.random.default_rng(0).standard_normal((_DRAWS, free.sum()))
    moves = np.zeros((_DRAWS, *free.shape))
    moves[:, free] = normals @ np.linalg.cholesky(state.covariance).T
    return moves.mT.copy()


def _curves(state: State) -> LatentCurves:
    design = state.design
    splines = design.lattice, design.points, design.functions
    return LatentCurves(state.response, *splines, state.coefficients, _moves(state), state.detail)


def _estimate(curves: LatentCurves, state: State, domain: Domain, selection: Selection) -> Estimate:
    table = curves.table(domain.compact().axes[0].points)
    deviations, basis = modes_of_factor(table[:, 1:].T, domain.weights)
    eigenvalues = np.square(deviations)
    total = float(eigenvalues.sum())
    count = selection.count_with_needed(eigenvalues, total, state.rank)
    stretches = unusual.stretch_count(state.information, curves.lattice)
    return Estimate(
        curves.response.link.of(domain),
        table[:, 0].copy(),
        basis[:count],
        eigenvalues,
        total,
        LatentScorer(curves, stretches),
        converged=state.converged,
        iterations=state.steps,
        notes=curves.response.notes,
    )
