"""The mean, the factor and their smoothness at a given rank, by variational EM."""

from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple, Self

import numpy as np

from eigencurve.families.latent.cells import Block
from eigencurve.families.latent.design import Design
from eigencurve.families.latent.detail import Detail
from eigencurve.families.latent.posterior import LONGEST_STEP, Loadings, Posterior, flat
from eigencurve.families.latent.response import Response
from eigencurve.numerics import Array
from eigencurve.numerics.eigen import positive_inverse, spectral, symmetric_root
from eigencurve.numerics.threads import parallel_map

_MAX_STEPS = 400
#: Prior deviations of a coefficient of the mean, and of the factor. They are far beyond what is
#: usual on a log scale, and only keep curves finite where the data has nothing but zeros or ones.
_MEAN_PRIOR, _FACTOR_PRIOR = 30.0, 3.0
_LEAST_PENALTY, _FIRST_PENALTY, _MOST_PENALTY = 1e-8, 1e-3, 1e8


class Sums(NamedTuple):
    """Over subjects, with l = (1, z): at each time, the slope of the expected log likelihood in
    the loadings, and the weighted moments of l, which are its curvature."""

    slopes: Array
    moments: Array
    response: Array
    bound: float


@dataclass(frozen=True, eq=False)
class State:
    design: Design
    response: Response
    #: A row for each spline; a column for the mean, and then for each score.
    coefficients: Array
    #: Of each column's roughness.
    penalties: Array
    #: One for each block.
    posteriors: list[Posterior]
    detail: Detail | None = None
    #: The lower bound on the log likelihood, and the effective number of parameters.
    bound: float = -np.inf
    freedom: float = 0.0
    #: Of the free coefficients, column after column, if the scores were known.
    covariance: Array | None = None
    #: The sum of a subject's weights, on average.
    information: float = 0.0
    steps: int = 0
    converged: bool = False

    @classmethod
    def first(cls, design: Design, response: Response, blocks: list[Block]) -> Self:
        """Of rank zero, with a mean that follows the crude values."""
        totals = np.sum([block.table(block.totals).sum(axis=0) for block in blocks], axis=0)
        exposures = np.sum([block.table(block.exposures).sum(axis=0) for block in blocks], axis=0)
        response = response.suited(float(totals.sum() / exposures.sum()))
        crude, weighted = response.crude(totals, exposures), design.basis.T * np.sqrt(exposures)
        normal = weighted @ design.basis + np.diag(
            _FIRST_PENALTY * design.roughness + _MEAN_PRIOR**-2
        )
        mean = np.linalg.solve(normal, weighted @ crude)
        posteriors = [Posterior.prior(block.shape[0], 0) for block in blocks]
        detail = Detail.unknown(len(design.lattice)) if design.has_detail else None
        return cls(design, response, mean[:, None], np.full(1, _FIRST_PENALTY), posteriors, detail)

    @property
    def rank(self) -> int:
        return self.coefficients.shape[1] - 1

    @property
    def loadings(self) -> Loadings:
        table = self.design.basis @ self.coefficients
        if self.detail is not None:
            table[:, 0] += self.detail.values
        return Loadings(self.response, table)

    def on(self, blocks: list[Block]) -> Self:
        """The same curves for other subjects."""
        roughly = partial(self.loadings.posterior, tolerance=0.05)
        return replace(self, posteriors=parallel_map(roughly, blocks), bound=-np.inf)


def solve(state: State, blocks: list[Block], tolerance: float) -> State:
    """Until two steps in a row change the bound by less than the tolerance."""
    quiet = 0
    for _ in range(_MAX_STEPS):
        before, state = state.bound, _step(state, blocks)
        quiet = quiet + 1 if abs(state.bound - before) < tolerance else 0
        if quiet == 2:
            break
    return replace(state, converged=quiet == 2)


def _step(state: State, blocks: list[Block]) -> State:
    task = partial(_expect, state.loadings)
    posteriors, parts = zip(*parallel_map(task, list(zip(blocks, state.posteriors))))
    sums = Sums(*(np.sum(each, axis=0) for each in zip(*parts)))
    state = replace(
        state,
        posteriors=list(posteriors),
        response=state.response.improved(sums.response),
        bound=float(sums.bound),
        information=sums.moments[:, 0, 0].sum() / sum(block.shape[0] for block in blocks),
        steps=state.steps + 1,
    )
    before, state = state.coefficients, _maximise(state, sums)
    if state.detail is not None:  # it takes up the slope that the splines' step has left
        change = state.design.basis @ (state.coefficients - before)
        slopes = sums.slopes[:, 0] - np.einsum("tk,tk->t", sums.moments[:, 0], change)
        state = replace(state, detail=state.detail.improved(slopes, sums.moments[:, 0, 0]))
    return _expand(state) if state.rank else state


def _expect(loadings: Loadings, part: tuple[Block, Posterior]) -> tuple[Posterior, Sums]:
    block, posterior = part
    if rank := loadings.rank:
        posterior = loadings.refined(block, posterior)
    response, cells = loadings.response, loadings.cells(block, posterior)
    expected = response.expected(cells)
    weights, residuals = block.table(expected.weights), block.table(expected.residuals)
    lifted = posterior.lifted
    doubts = (weights.T @ flat(posterior.covariances)).reshape(block.shape[1], rank, rank)
    moments = weights.T @ flat(lifted[:, :, None] * lifted[:, None])
    moments = moments.reshape(-1, rank + 1, rank + 1)
    moments[:, 1:, 1:] += doubts
    slopes = residuals.T @ lifted
    slopes[:, 1:] -= np.einsum("tkl,tl->tk", doubts, loadings.factor)

    bound = response.log_likelihood(cells, expected) - posterior.divergence
    return posterior, Sums(slopes, moments, response.sums(cells, expected), bound)


def _maximise(state: State, sums: Sums) -> State:
    """One penalised Newton step, and Fellner and Schall's update of the penalties."""
    design, old = state.design, state.coefficients
    columns, splines = np.nonzero(design.free(state.rank).T)
    basis = design.basis[:, splines]
    information = np.vstack(
        [
            basis[:, columns == k].T @ (basis * sums.moments[:, k, columns])
            for k in range(state.rank + 1)
        ]
    )
    smoothing = design.roughness[splines] * state.penalties[columns]
    prior = smoothing + np.where(columns, _FACTOR_PRIOR, _MEAN_PRIOR) ** -2
    covariance = np.ascontiguousarray(positive_inverse(information + np.diag(prior)))
    slopes = (design.basis.T @ sums.slopes)[splines, columns] - prior * old[splines, columns]
    step = np.zeros_like(old)
    step[splines, columns] = covariance @ slopes
    new = old + step / max(np.abs(design.basis @ step).max() / LONGEST_STEP, 1)

    # The share of each coefficient that the data decides, and that its penalty could have.
    decided = 1 - covariance.diagonal() * prior
    used = np.bincount(columns, decided * smoothing / prior)
    penalties = used / (design.roughness @ new**2 + 1e-300)
    return replace(
        state,
        coefficients=new,
        penalties=penalties.clip(_LEAST_PENALTY, _MOST_PENALTY),
        freedom=float(decided.sum()),
        covariance=covariance,
    )


def _expand(state: State) -> State:
    """Move the scores' own mean and covariance into the loadings (Liu, Rubin and Wu 1998).

    Plain EM does that only slowly where the scores are well known.
    """
    means = np.concatenate([each.means for each in state.posteriors])
    shift, factor = means.mean(axis=0), state.coefficients[:, 1:]
    squares = (means - shift).T @ (means - shift)
    squares += sum(each.covariances.sum(axis=0) for each in state.posteriors)
    # The factor's prior resists its growth as further subjects with zero scores would.
    subjects = len(means) * np.eye(state.rank) + factor.T @ factor / _FACTOR_PRIOR**2
    scale = spectral(lambda values: values**-0.5, subjects)
    root = symmetric_root(scale @ squares @ scale)
    root = root @ _least_penalised(factor @ root, state)
    coefficients = np.column_stack([state.coefficients[:, 0] + factor @ shift, factor @ root])
    posteriors = [each.standardised(shift, root) for each in state.posteriors]
    return replace(state, coefficients=coefficients, posteriors=posteriors)


def _least_penalised(factor: Array, state: State) -> Array:
    """The likelihood is the same for any rotation of the factor. This one gives the smoothest
    direction to the column with the highest penalty, and so on; EM alone would circle around it."""
    directions = np.linalg.eigh(factor.T * state.design.roughness @ factor).eigenvectors
    turn = np.empty_like(directions)
    turn[:, np.argsort(-state.penalties[1:], kind="stable")] = directions
    return turn * np.where(turn.diagonal() < 0, -1, 1)
